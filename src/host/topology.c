#include "host/topology.h"

#include "base/error.h"
#include "base/helper.h"
#include "base/io.h"

int topology_load(struct topology *ret)
{
	AUTO_BUFFER struct buffer key = {0};
	AUTO_BUFFER struct buffer bytes = {0};
	char online[CPUS_TEXT_MAX];
	int r;

	/* Without /sys the text is empty, and hwloc makes do with the number of CPUs. */
	io_read_text_at(AT_FDCWD, "/sys/devices/system/cpu/online", online, sizeof online);
	buffer_put_string(&key, online);
	r = helper_call_cached("topology", &key, &bytes);
	if (r >= 0)
		r = topology_parse(&bytes, ret);
	return r < 0 ? error_wrap(r, "cannot learn the machine's topology") : 0;
}

static bool numbers_fit_sets(const struct topology *topology)
{
	uint64_t highest = 0;

	for (size_t i = 0; i < topology->cpu_count; i++) {
		const struct topology_cpu *cpu = &topology->cpus[i];

		highest |= cpu->id | cpu->core | cpu->l3 | cpu->package | cpu->node | cpu->kind;
	}
	for (size_t i = 0; i < topology->node_count; i++)
		highest |= topology->nodes[i].id;
	return highest < CPU_SETSIZE;
}

int topology_parse(struct buffer *bytes, struct topology *ret)
{
	struct reader from = reader_of(bytes);
	size_t cpus = reader_u64(&from);
	size_t nodes = reader_u64(&from);
	struct topology parsed = {.cpu_count = cpus, .node_count = nodes, .bytes = *bytes};

	/* In order of alignment, so that each array can be used where it lies. */
	parsed.nodes = reader_bytes(&from, nodes * sizeof *parsed.nodes);
	parsed.cpus = reader_bytes(&from, cpus * sizeof *parsed.cpus);
	parsed.distances = reader_bytes(&from, nodes * nodes * sizeof *parsed.distances);
	parsed.model = reader_string(&from);
	if (reader_finish(&from) < 0 || !parsed.model || cpus > CPU_SETSIZE ||
	    nodes > CPU_SETSIZE || !numbers_fit_sets(&parsed))
		return error_set(EBADMSG, "the table of CPUs is damaged");
	*bytes = (struct buffer){0};
	*ret = parsed;
	return 0;
}

void topology_free(struct topology *topology)
{
	buffer_free(&topology->bytes);
	*topology = (struct topology){0};
}

const struct topology_cpu *topology_find(const struct topology *topology, int cpu)
{
	for (size_t i = 0; i < topology->cpu_count; i++)
		if (topology->cpus[i].id == cpu)
			return &topology->cpus[i];
	return NULL;
}

int topology_threads_per_core(const struct topology *topology)
{
	int most = 1, run = 1;

	for (size_t i = 1; i < topology->cpu_count; i++) {
		run = topology->cpus[i].core == topology->cpus[i - 1].core ? run + 1 : 1;
		most = MAX(most, run);
	}
	return most;
}
