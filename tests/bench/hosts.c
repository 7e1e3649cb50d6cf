/* What a large host costs: many mounts, and many CPUs. */
#include <sys/mount.h>
#include <sys/stat.h>

#include "base/error.h"
#include "host/discover.h"
#include "host/placement.h"
#include "trials.h"

static void mount_up_to(uint64_t count)
{
	static uint64_t mounted;

	for (; mounted < count; mounted++) {
		const char *path = text_of("%s/mount-%ju", scratch_path, (uintmax_t)mounted);

		if (mkdir(path, 0755) < 0 || mount("bench", path, "tmpfs", 0, NULL) < 0)
			err(1, "cannot mount %s", path);
	}
}

SECTION(mounts)
{
	static const struct trial trial = {"stint run -- true",   "more mounts on the host",
					   AT(0, 2000, 20000),    "stint run -- true",
					   "bubblewrap",          "$BWRAP true",
					   .prepare = mount_up_to};

	if (geteuid() == 0)
		trials_run(&trial, 1);
	else
		table_skip("many mounts", "it needs root");
}

static void pretend_threads(uint64_t count)
{
	setenv("HWLOC_SYNTHETIC",
	       text_of("pack:2 [numa(memory=68719476736)] l3:%ju core:8 pu:2",
		       (uintmax_t)count / 32),
	       1);
	setenv("HWLOC_THISSYSTEM", "1", 1);
}

static struct topology topology;
static uint32_t cores_wanted;

static void check_internal(int result)
{
	if (result < 0)
		errx(1, "%s", error_message());
}

static void load_topology(uint64_t threads)
{
	struct buffer bytes = {0};

	pretend_threads(threads);
	check_internal(discover_machine(&bytes));
	check_internal(topology_parse(&bytes, &topology));
}

/* A run may use only the CPUs that exist, so the choice among all is timed by itself. */
static double time_choice(uint64_t threads)
{
	const struct stint_spec spec = STINT_INIT(stint_spec, .cores = cores_wanted);
	const uint64_t start = clock_now();
	cpu_set_t all, cores = {0}, cpus, nodes;
	const struct placement_core *chosen;
	struct placement placement;

	(void)threads;
	memset(&all, 0xff, sizeof all);
	check_internal(placement_plan(&topology, &spec, &all, &all, 0, &placement));
	chosen = placement_choose(&placement);
	for (size_t i = 0; i < placement.wanted; i++)
		CPU_SET(chosen[i].id, &cores);
	placement_resolve(&topology, &placement, &cores, &cpus, &nodes);
	placement_free(&placement);
	return since(start);
}

static void measure_choice(const char *what, uint32_t cores)
{
	static const uint64_t sizes[] = {32, 128, 384, 1024};
	struct series series = {what, "CPUs", .via = C_API};

	cores_wanted = cores;
	for (size_t i = 0; i < LENGTH(sizes); i++) {
		load_topology(sizes[i]);
		series_add(&series, sizes[i], repeat(time_choice, sizes[i]), (struct figure){0});
		topology_free(&topology);
	}
}

/* stint-helper reads the topology, and gets no environment. So a script stands in its place. */
#define PRETEND                                                                                              \
	"rm -rf $STINT_LIBEXEC_DIR $STINT_RUNTIME_DIR/topology-* ../../tenants/*/topology-*; "               \
	"cp -rs $REAL $STINT_LIBEXEC_DIR; cd $STINT_LIBEXEC_DIR; rm stint-helper; "                          \
	"(echo '#!/bin/sh'; export -p | grep HWLOC_; echo exec $REAL/stint-helper '\"$@\"') >stint-helper; " \
	"chmod 755 stint-helper; stint host 2>&1 | grep -e \" $N online\" -e 'at most 1024'"

SECTION(topology)
{
	static const struct trial trials[] = {
		{"stint run --cores 1", "CPUs", AT(32, 128, 384), "stint run --cores 1 -- true",
		 .setup = PRETEND, pretend_threads, .limited = true, .flat = true},
		{"stint host", "CPUs", AT(32, 128, 384), "stint host", "lstopo",
		 "lstopo-no-graphics --no-io", PRETEND, pretend_threads, .limited = true},
	};

	/* So that the other sections' cache stays true. Its BPF goes with the trials' mounts. */
	setenv("STINT_RUNTIME_DIR", text_of("%s/pretence", scratch_path), 1);
	setenv("STINT_LIBEXEC_DIR", text_of("%s/libexec", scratch_path), 1);
	setenv("REAL", text_of("%s/libexec/stint", build_path), 1);
	trials_run(trials, LENGTH(trials));
	measure_choice("the choice of 1 core", 1);
	measure_choice("the choice of 12 cores", 12);
	measure_choice("the choice of all cores", STINT_CORES_ALL);
}
