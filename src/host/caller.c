#include "host/caller.h"

#include <linux/mempolicy.h>
#include <sys/syscall.h>

#include "base/error.h"
#include "base/io.h"

static bool get_nodes(int *mode, cpu_set_t *nodes, unsigned long flags)
{
	return syscall(SYS_get_mempolicy, mode, nodes, (unsigned long)CPU_SETSIZE, NULL, flags) ==
	       0;
}

/* Container runtimes deny get_mempolicy. A kernel without NUMA or cpusets has only node 0. */
static int nodes_from_status(cpu_set_t *ret)
{
	static const char key[] = "\nMems_allowed_list:\t";
	AUTO_BUFFER struct buffer status = {0};
	char *list = NULL;

	if (io_read_file(AT_FDCWD, "/proc/thread-self/status", MIB, &status) >= 0)
		list = strstr((char *)status.data, key);
	if (!list)
		return cpus_parse("0", ret);
	list += strlen(key);
	return cpus_parse(strsep(&list, "\n"), ret);
}

static int allowed_nodes(cpu_set_t *ret)
{
	cpu_set_t bound;
	int mode;

	if (!get_nodes(NULL, ret, MPOL_F_MEMS_ALLOWED))
		return nodes_from_status(ret);
	/* As under `numactl --membind`. Relative numbers are not those of nodes. */
	if (CPU_COUNT(ret) > 1 && get_nodes(&mode, &bound, 0) &&
	    (mode & ~MPOL_MODE_FLAGS) == MPOL_BIND && !(mode & MPOL_F_RELATIVE_NODES)) {
		CPU_AND(&bound, &bound, ret);
		if (CPU_COUNT(&bound) > 0)
			*ret = bound;
	}
	return 0;
}

int caller_get_cpus(cpu_set_t *ret)
{
	if (sched_getaffinity(0, sizeof *ret, ret) < 0)
		return error_errno("cannot read the CPU affinity (stint handles at most %d CPUs)",
				   CPU_SETSIZE);
	return 0;
}

int caller_get(struct caller *ret)
{
	struct caller caller = {.current_cpu = sched_getcpu()};
	int r = caller_get_cpus(&caller.cpus);

	if (r >= 0)
		r = allowed_nodes(&caller.nodes);
	if (r >= 0)
		*ret = caller;
	return r;
}
