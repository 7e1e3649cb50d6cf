#include "lib/cache/fingerprint.h"

#include <glob.h>
#include <inttypes.h>
#include <stdio.h>
#include <sys/utsname.h>

#include "base/clock.h"
#include "base/error.h"
#include "base/io.h"
#include "base/strv.h"
#include "host/caller.h"
#include "host/gpus.h"
#include "host/placement.h"
#include "lib/cache/digest.h"
#include "lib/host.h"
#include "model/policy.h"

#define NVIDIA "/proc/driver/nvidia"
/* A quota can change, but asking costs more than the rest of a call. */
#define PROVISION_LIFE STINT_SEC

void fingerprinter_free(struct fingerprinter *known)
{
	buffer_free(&known->machine);
	buffer_free(&known->gpu);
	free(pointer_take(&known->supervisor));
}

int fingerprinter_consult(struct fingerprinter *known, const char *supervisor)
{
	const char *name = supervisor ?: secure_getenv("STINT_SUPERVISOR") ?: "";
	const uint64_t now = clock_now();
	int r;

	if (known->supervisor && streq(known->supervisor, name) &&
	    now - known->consulted_ns < PROVISION_LIFE)
		return 0;
	free(pointer_take(&known->supervisor));
	r = provision_get(supervisor, &known->provision);
	if (r < 0)
		return error_wrap(r, "cannot tell which cores a box gets");
	known->supervisor = strdup(name);
	known->consulted_ns = now;
	return 0;
}

static void put_digest(struct buffer *to, const char *name, struct sha256_ctx *digest)
{
	char text[STINT_CODE_SIZE];

	digest_finish(digest, text);
	buffer_printf(to, "%s: %.32s\n", name, text);
}

/* A hypervisor gives many processors one name. These lines of the first CPU tell them apart. */
static int put_features(struct buffer *to)
{
	static const char *const lasting[] = {"vendor_id", "cpu family", "model", "stepping",
					      "microcode", "cache size", "flags", "Features",
					      "CPU ",      "revision",   "isa",   "uarch",
					      NULL};
	struct sha256_ctx digest = digest_begin();
	FILE *file = fopen("/proc/cpuinfo", "re");
	AUTO_FREE char *line = NULL;
	size_t capacity = 0;

	if (!file)
		return error_errno("cannot open /proc/cpuinfo");
	while (getline(&line, &capacity, file) > 1)
		FOR_EACH_STRING (name, lasting)
			if (after_prefix(line, *name))
				digest_add_text(&digest, line);
	fclose(file);
	put_digest(to, "features", &digest);
	return 0;
}

static int describe_machine(const struct topology *topology, struct buffer *to)
{
	struct utsname system;
	int r;

	uname(&system);
	buffer_printf(to, "cpu: %s\n", *topology->model ? topology->model : system.machine);
	r = put_features(to);
	buffer_printf(to, "topology: cpus=%zu threads-per-core=%d nodes=%zu l3-kib=%" PRIu32 "\n",
		      topology->cpu_count, topology_threads_per_core(topology),
		      topology->node_count, topology->cpus[0].l3_kib);
	buffer_printf(to, "kernel: %s %s %s\n", system.release, system.version, system.machine);
	return r < 0 ? r : buffer_check(to);
}

static void put_named_set(struct buffer *to, const char *name, const char *list)
{
	char text[CPUS_TEXT_MAX];
	cpu_set_t set;

	if (list && cpus_parse(list, &set) >= 0)
		buffer_printf(to, " %s=%s", name, cpus_format(&set, text));
}

static int plan_cores(const struct topology *topology, const struct provision *provision,
		      struct stint_spec spec, struct placement *ret)
{
	struct caller caller;
	int r = caller_get(&caller);

	if (provision->shared) {
		caller.cpus = provision->cpus;
		for (size_t i = 0; i < topology->node_count; i++)
			CPU_SET(topology->nodes[i].id, &caller.nodes);
	}
	if (r >= 0)
		r = placement_plan(topology, &spec, &caller.cpus, &caller.nodes, -1, ret);
	if (r < 0 || spec.cores != STINT_CORES_ALL || ret->wanted <= provision->cores)
		return r;
	placement_free(ret);
	spec.cores = provision->cores;
	return placement_plan(topology, &spec, &caller.cpus, &caller.nodes, -1, ret);
}

/* Which of several equal cores a box gets is chance, so only their number and kind count. */
static int put_placement(const struct topology *topology, const struct provision *provision,
			 const struct stint_spec *spec, struct buffer *to)
{
	CLEANUP(placement_free) struct placement plan = {0};
	char text[CPUS_TEXT_MAX];
	cpu_set_t kinds;
	int r = plan_cores(topology, provision, *spec, &plan);

	if (r < 0)
		return r;
	CPU_ZERO(&kinds);
	for (size_t i = 0; i < plan.core_count; i++)
		CPU_SET(plan.cores[i].kind, &kinds);
	buffer_printf(to, "placement: cores=%zu kinds=%s%s", plan.wanted, cpus_format(&kinds, text),
		      spec->smt ? " smt" : "");
	put_named_set(to, "cpuset", spec->cpuset);
	put_named_set(to, "node", spec->node);
	buffer_printf(to, "\n");
	return 0;
}

/* The rest of the line that has this label. */
static void put_labelled(struct buffer *to, const char *text, const char *label)
{
	const char *rest = strstr(text, label);

	rest = rest ? rest + strlen(label) : "";
	rest += strspn(rest, " \t");
	buffer_printf(to, " %.*s", (int)strcspn(rest, "\n"), rest);
}

static int describe_gpu(long number, struct buffer *to)
{
	const int64_t minor = gpu_find_node(number, (char[GPU_NODE_SIZE]){0});
	CLEANUP(globfree) glob_t cards = {0};
	char card[4 * KIB], driver[4 * KIB];

	if (minor < 0 || io_read_text_at(AT_FDCWD, NVIDIA "/version", driver, sizeof driver) < 0 ||
	    glob(NVIDIA "/gpus/*/information", 0, NULL, &cards) != 0)
		return -ENODEV;
	FOR_EACH_STRING (path, cards.gl_pathv)
		if (io_read_text_at(AT_FDCWD, *path, card, sizeof card) >= 0 &&
		    io_keyed_number(card, "Device Minor") == minor) {
			buffer_printf(to, "gpu:");
			put_labelled(to, card, "Model:");
			put_labelled(to, card, "Video BIOS:");
			buffer_printf(to, "\ndriver:");
			put_labelled(to, driver, "NVRM version:");
			buffer_printf(to, "\n");
			return buffer_check(to);
		}
	return -ENODEV;
}

static int put_gpu(struct fingerprinter *known, const char *gpu, const char *device,
		   struct buffer *to)
{
	const long number = strtol(gpu, NULL, 10);
	int r = 0;

	if (known->gpu.size == 0 || known->gpu.failed || known->gpu_number != number) {
		buffer_free(&known->gpu);
		known->gpu_number = number;
		r = describe_gpu(number, &known->gpu);
	}
	if (r == -ENODEV && !(device && *device))
		return error_set(ENODEV,
				 NVIDIA " does not describe GPU %s. If there is one, put its model "
					"and its driver's version in the key's device",
				 gpu);
	buffer_put(to, known->gpu.data, known->gpu.size);
	return r == -ENODEV ? 0 : r;
}

/* The time limits are left out: an entry says under which one it failed. */
static void put_limits(const struct stint_spec *spec, struct buffer *to)
{
	const struct {
		const char *name;
		uint64_t value;
	} limits[] = {
		{"memory", spec->memory_bytes},         {"pids", spec->pids},
		{"max-output", spec->max_output_bytes}, {"disk", spec->disk_bytes},
		{"stack", spec->stack_bytes},
	};

	for (size_t i = 0; i < LENGTH(limits); i++)
		if (limits[i].value)
			buffer_printf(to, "%s: %" PRIu64 "\n", limits[i].name, limits[i].value);
}

/* As a digest, since the environment may hold secrets. */
static int put_surroundings(const struct stint_spec *spec, struct buffer *to)
{
	const uint8_t switches[] = {spec->net, spec->keep_env, spec->no_sandbox};
	struct sha256_ctx digest = digest_begin();
	AUTO_BUFFER struct buffer policy = {0};
	int r = spec->policy ? policy_read(spec->policy, &policy) : 0;

	if (r < 0)
		return r;
	sha256_update(&digest, sizeof switches, switches);
	digest_add_text(&digest, (const char *)policy.data);
	digest_add_text(&digest, spec->root);
	FOR_EACH_STRING (path, spec->device)
		digest_add_text(&digest, *path);
	FOR_EACH_STRING (variable, spec->env) {
		digest_add_text(&digest, *variable);
		digest_add_text(&digest, strchr(*variable, '=') ? NULL : getenv(*variable));
	}
	put_digest(to, "box", &digest);
	return 0;
}

int fingerprint_make(struct fingerprinter *known, const struct stint_spec *spec, const char *device,
		     struct buffer *to)
{
	const struct topology *topology;
	int r = host_topology(&topology);

	if (r < 0)
		return r;
	if (known->machine.size == 0 && (r = describe_machine(topology, &known->machine)) < 0) {
		buffer_free(&known->machine);
		return r;
	}
	buffer_put(to, known->machine.data, known->machine.size);
	if ((r = put_placement(topology, &known->provision, spec, to)) < 0 ||
	    (spec->gpu && (r = put_gpu(known, spec->gpu, device, to)) < 0))
		return r;
	put_limits(spec, to);
	r = put_surroundings(spec, to);
	/* Last, so that no text of the caller's can pass for another line. */
	if (device && *device)
		buffer_printf(to, "device: %s\n", device);
	return r < 0 ? r : buffer_check(to);
}
