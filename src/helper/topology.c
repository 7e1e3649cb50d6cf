#include "base/error.h"
#include "helper/tasks.h"
#include "host/discover.h"

/* The input only keys the cache. */
int task_topology(const struct buffer *input, struct buffer *output)
{
	hwloc_topology_t machine;
	int r;

	(void)input;
	if (hwloc_topology_init(&machine) < 0)
		return error_errno("hwloc failed");
	r = discover_load(machine);
	if (r >= 0)
		r = discover_pack(machine, output);
	hwloc_topology_destroy(machine);
	return r;
}
