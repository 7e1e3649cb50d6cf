stint_host(3)

# NAME

stint_host_name, stint_host_cpus, stint_host_schedulable_cpus,
stint_host_current_cpu, stint_host_threads_per_core, stint_host_nodes,
stint_host_frequency, stint_host_memory, stint_host_colour,
stint_thread_get_name, stint_thread_set_name, stint_thread_get_cpus,
stint_thread_set_cpus, stint_thread_get_node, stint_thread_set_node,
stint_memory_alloc, stint_memory_free,
stint_memory_node - describe the machine, and place threads and memory on it

# SYNOPSIS

```
#include <stint.h>

int stint_host_name(char *name, size_t size);
int stint_host_cpus(void);
int stint_host_schedulable_cpus(void);
int stint_host_current_cpu(void);
int stint_host_threads_per_core(void);
int stint_host_nodes(void);
int stint_host_frequency(uint64_t *ret_hz);
int stint_host_memory(uint64_t *ret_total, uint64_t *ret_available);
bool stint_host_colour(int fd);

int stint_thread_get_name(char *name, size_t size);
int stint_thread_set_name(const char *name);
int stint_thread_get_cpus(int *cpus, size_t capacity);
int stint_thread_set_cpus(const int *cpus, size_t count);
int stint_thread_get_node(int *ret);
int stint_thread_set_node(int node);

int stint_memory_alloc(size_t size, size_t alignment, int node,
                       void **ret);
void stint_memory_free(void *memory);
int stint_memory_node(const void *address);
```

# DESCRIPTION

These calls need no supervisor. CPUs and NUMA nodes go by the kernel's numbers,
which may have gaps. *stint-host*(1) prints the same facts, and lists both.

The first call that needs the topology loads it with hwloc, in a short-lived
thread, and it is kept for the life of the process. Affinity, cgroup limits and
memory are read afresh at each call.

## The machine

*stint_host_name*()
	Stores the host name. *STINT_HOST_NAME_SIZE* bytes hold any.

*stint_host_cpus*(), *stint_host_nodes*()
	The number of online CPUs and of NUMA nodes, whoever may use them.

*stint_host_schedulable_cpus*()
	How many threads the caller can keep running: the CPUs in the calling
	thread's affinity or, if it is less, the tightest quota of its cgroup and
	those above, rounded up. A quota of 1.5 CPUs gives 2.

*stint_host_current_cpu*()
	The CPU that the calling thread runs on.

*stint_host_threads_per_core*()
	The most hardware threads that any core has.

*stint_host_frequency*()
	Stores the nominal frequency of the fastest kind of core. It comes from
	cpufreq, ACPI or the processor's name or, where the kernel does not scale
	the clock, from _/proc/cpuinfo_.

*stint_host_memory*()
	Stores bytes, through each pointer that is not NULL. The total is the least
	of the machine's memory and of every cgroup limit above the caller. What is
	available is the least of the kernel's *MemAvailable* and of the room under
	each of those limits. Cached files count as room; swap does not.

*stint_host_colour*()
	Whether to write colour to a descriptor. Never if *NO_COLOR* is set and not
	empty. Otherwise always if *FORCE_COLOR* or *CLICOLOR_FORCE* is set, and neither
	empty nor 0. Otherwise only on a terminal whose *TERM* is set and not "dumb".

## The calling thread

*stint_thread_get_name*(), *stint_thread_set_name*()
	The name that *top*(1) and debuggers show. *STINT_THREAD_NAME_SIZE* bytes hold
	any. One of more than 15 bytes is cut short, between UTF-8 characters.

*stint_thread_get_cpus*()
	Stores up to _capacity_ of the thread's CPUs in ascending order, and returns
	how many it has in all.

*stint_thread_set_cpus*()
	Binds the thread to exactly these CPUs. It fails if any is offline or outside
	the caller's cpuset.

*stint_thread_get_node*()
	Stores the node that holds all the thread's CPUs, or *STINT_ANY_NODE* if they
	lie on several.

*stint_thread_set_node*()
	Binds the thread to a node's CPUs, and takes the pages that it touches from
	then on from that node, if the node has memory. Only CPUs that the thread has
	now, or that the process had when it loaded the library, are chosen, so the
	call stays within *taskset*(1). *STINT_ANY_NODE* gives the thread all of those
	CPUs, and the default memory policy.

A call that fails leaves the thread as it was. New threads and processes inherit
both bindings.

## Memory

*stint_memory_alloc*()
	Allocates _size_ uninitialised bytes at a multiple of _alignment_, which is a
	power of two, or 0 for 64. Unless _node_ is *STINT_ANY_NODE*, the pages come
	from that node only, whichever thread touches them. Each such block is a
	mapping of its own, so make them few and large.

*stint_memory_free*()
	Frees such a block, which *free*(3) cannot. It takes NULL.

*stint_memory_node*()
	The node that holds the page at any address of the process. A page that has
	been read but never written may be the kernel's shared page of zeros.

# RETURN VALUE

A count, a number or 0; or a negative *errno* value with a message in
*stint_last_error*(3), and then the outputs are untouched.

*-EINVAL*
	A CPU or node does not exist or may not be used, or the alignment is not a
	power of two.

*-ERANGE*
	The buffer is too small for the name.

*-ENODATA*
	The machine does not state its nominal frequency.

*-ENOENT*, *-EFAULT*
	The page at the address is not in memory; nothing is mapped there.

*-ENOTSUP*
	*HWLOC_XMLFILE* or a similar variable describes another machine. If it
	describes this one, set *HWLOC_THISSYSTEM=1*.

# NOTES

A box is not shown _/sys/devices/system/node_. Inside one, *stint_host_nodes*() gives
1, *stint_thread_set_node*() knows only node 0, and *stint_thread_get_node*() gives
the node that the thread runs on. The memory calls work as they do outside.

Where the kernel's NUMA calls are missing or denied, as in many containers, the
calls still succeed for a caller that has only one node.

# EXAMPLES

Keep a thread and its buffer on one node:

```
void *buffer;

if (stint_thread_set_node(node) < 0 ||
    stint_memory_alloc(size, 4096, node, &buffer) < 0) {
	fprintf(stderr, "%s\\n", stint_last_error());
	exit(1);
}
```

# SEE ALSO

*lstopo*(1), *stint-host*(1), *stint*(3), *numa*(7)
