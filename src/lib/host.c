/* stint/host.h: facts about the machine. */
#include "lib/host.h"

#include <stint/host.h>

#include "base/error.h"
#include "host/allowance.h"
#include "host/colour.h"
#include "host/frequency.h"

int stint_host_name(char *name, size_t size)
{
	char whole[STINT_HOST_NAME_SIZE];

	if (gethostname(whole, sizeof whole) < 0)
		return error_errno("cannot read the host name");
	return host_copy_name(whole, name, size);
}

int host_copy_name(const char *name, char *to, size_t size)
{
	size_t needed = strlen(name) + 1;

	if (size < needed)
		return error_set(ERANGE, "the name needs %zu bytes, and the buffer has %zu", needed,
				 size);
	memcpy(to, name, needed);
	return 0;
}

int stint_host_cpus(void)
{
	const struct topology *topology;
	int r = host_topology(&topology);

	return r < 0 ? r : (int)topology->cpu_count;
}

int stint_host_schedulable_cpus(void)
{
	return allowance_cpus();
}

int stint_host_current_cpu(void)
{
	int cpu = sched_getcpu();

	return cpu < 0 ? error_errno("cannot learn the current CPU") : cpu;
}

int stint_host_threads_per_core(void)
{
	const struct topology *topology;
	int r = host_topology(&topology);

	return r < 0 ? r : topology_threads_per_core(topology);
}

int stint_host_nodes(void)
{
	const struct topology *topology;
	int r = host_topology(&topology);

	return r < 0 ? r : (int)topology->node_count;
}

int stint_host_frequency(uint64_t *ret_hz)
{
	const struct topology *topology;
	int r = host_topology(&topology);
	uint64_t hz;

	if (r < 0)
		return r;
	hz = frequency_nominal(topology);
	if (!hz)
		return error_set(ENODATA, "this machine does not state its nominal frequency");
	*ret_hz = hz;
	return 0;
}

int stint_host_memory(uint64_t *ret_total, uint64_t *ret_available)
{
	struct allowance_memory memory;
	int r = allowance_memory(&memory);

	if (r < 0)
		return r;
	if (ret_total)
		*ret_total = memory.total_bytes;
	if (ret_available)
		*ret_available = memory.available_bytes;
	return 0;
}

bool stint_host_colour(int fd)
{
	return colour_wanted(fd);
}
