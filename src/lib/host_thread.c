/* stint/host.h: the calling thread. */
#include <pthread.h>
#include <stint/host.h>

#include "base/error.h"
#include "host/caller.h"
#include "lib/host.h"

/* What taskset or a scheduler gave the process. A choice of node stays within it. */
static cpu_set_t initial_cpus;

__attribute__((constructor(101))) static void remember_cpus(void)
{
	sched_getaffinity(0, sizeof initial_cpus, &initial_cpus);
}

int stint_thread_get_name(char *name, size_t size)
{
	char whole[STINT_THREAD_NAME_SIZE];

	errno = pthread_getname_np(pthread_self(), whole, sizeof whole);
	return errno ? error_errno("cannot read the thread's name")
		     : host_copy_name(whole, name, size);
}

int stint_thread_set_name(const char *name)
{
	char cut[STINT_THREAD_NAME_SIZE] = "";
	size_t length;

	if (!name)
		return error_set(EINVAL, "the thread's name is NULL");
	length = strnlen(name, sizeof cut - 1);
	/* Not in the middle of a UTF-8 character. */
	while (length > 0 && (name[length] & 0xc0) == 0x80)
		length--;
	memcpy(cut, name, length);
	errno = pthread_setname_np(pthread_self(), cut);
	return errno ? error_errno("cannot name the thread") : 0;
}

int stint_thread_get_cpus(int *cpus, size_t capacity)
{
	size_t count = 0;
	cpu_set_t set;
	int r = caller_get_cpus(&set);

	if (r < 0)
		return r;
	FOR_EACH_CPU (cpu, &set)
		if (count++ < capacity)
			cpus[count - 1] = cpu;
	return (int)count;
}

static int bind_cpus(const cpu_set_t *set)
{
	char list[CPUS_TEXT_MAX];

	if (sched_setaffinity(0, sizeof *set, set) == 0)
		return 0;
	if (errno != EINVAL)
		return error_errno("cannot bind the thread to CPUs");
	return error_set(EINVAL, "CPUs %s are offline or outside the caller's cpuset",
			 cpus_format(set, list));
}

int stint_thread_set_cpus(const int *cpus, size_t count)
{
	char wanted_list[CPUS_TEXT_MAX], given_list[CPUS_TEXT_MAX];
	cpu_set_t wanted, before, given;
	int r;

	if (count == 0)
		return error_set(EINVAL, "a thread needs at least one CPU");
	CPU_ZERO(&wanted);
	for (size_t i = 0; i < count; i++) {
		if (cpus[i] < 0 || cpus[i] >= CPU_SETSIZE)
			return error_set(EINVAL, "there is no CPU %d", cpus[i]);
		CPU_SET(cpus[i], &wanted);
	}
	if ((r = caller_get_cpus(&before)) < 0 || (r = bind_cpus(&wanted)) < 0 ||
	    (r = caller_get_cpus(&given)) < 0)
		return r;
	/* The kernel leaves out, without a word, those that it cannot give. */
	if (CPU_EQUAL(&wanted, &given))
		return 0;
	bind_cpus(&before);
	return error_set(EINVAL, "of CPUs %s, only %s are online and in the caller's cpuset",
			 cpus_format(&wanted, wanted_list), cpus_format(&given, given_list));
}

int stint_thread_get_node(int *ret)
{
	const struct topology *topology;
	cpu_set_t cpus, nodes;
	unsigned node;
	int r;

	if ((r = host_topology(&topology)) < 0 || (r = caller_get_cpus(&cpus)) < 0)
		return r;
	CPU_ZERO(&nodes);
	for (size_t i = 0; i < topology->cpu_count; i++)
		if (CPU_ISSET(topology->cpus[i].id, &cpus))
			CPU_SET(topology->cpus[i].node, &nodes);
	/* The number comes from the kernel: where /sys hides the nodes, hwloc knows only node 0. */
	if (getcpu(NULL, &node) < 0)
		return error_errno("cannot learn the current node");
	*ret = CPU_COUNT(&nodes) == 1 ? (int)node : STINT_ANY_NODE;
	return 0;
}

static const struct topology_node *find_node(const struct topology *topology, int id)
{
	for (size_t i = 0; i < topology->node_count; i++)
		if (topology->nodes[i].id == (uint64_t)id)
			return &topology->nodes[i];
	return NULL;
}

/* Narrows the CPUs to a node's. A node without memory leaves the choice of that to the kernel. */
static int narrow_to_node(int id, cpu_set_t *cpus, int *ret_memory_node)
{
	const struct topology *topology;
	const struct topology_node *node;
	int r = host_topology(&topology);
	cpu_set_t own;

	if (r < 0)
		return r;
	node = find_node(topology, id);
	if (!node)
		return error_set(EINVAL, "there is no node %d: \"stint host\" lists them", id);
	CPU_ZERO(&own);
	for (size_t i = 0; i < topology->cpu_count; i++)
		if (topology->cpus[i].node == id)
			CPU_SET(topology->cpus[i].id, &own);
	CPU_AND(cpus, cpus, &own);
	if (CPU_COUNT(cpus) == 0)
		return error_set(EINVAL, "node %d has none of the CPUs that this process was given",
				 id);
	*ret_memory_node = node->memory_bytes ? id : STINT_ANY_NODE;
	return 0;
}

int stint_thread_set_node(int node)
{
	int memory_node = STINT_ANY_NODE;
	cpu_set_t before, cpus;
	int r = caller_get_cpus(&before);

	if (r < 0)
		return r;
	CPU_OR(&cpus, &before, &initial_cpus);
	if (node != STINT_ANY_NODE)
		r = narrow_to_node(node, &cpus, &memory_node);
	if (r < 0 || (r = bind_cpus(&cpus)) < 0)
		return r;
	r = host_bind_new_memory(memory_node);
	if (r < 0)
		sched_setaffinity(0, sizeof before, &before);
	return r;
}
