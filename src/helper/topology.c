#include "helper/tasks.h"
#include "host/discover.h"

/* The input only keys the cache. */
int task_topology(const struct buffer *input, struct buffer *output)
{
	(void)input;
	return discover_machine(output);
}
