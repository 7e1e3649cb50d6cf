/* The half of host/placement.h that picks from a plan. */
#include "host/placement.h"

/* Each field has room for its sum over all cores, so that costs add up without mixing. */
static uint64_t cost(const struct placement_core *core)
{
	return (uint64_t)core->load << 33 | (uint64_t)core->kind << 13 | core->distance;
}

static int compare_cores(const void *left, const void *right)
{
	const struct placement_core *a = left, *b = right;

	if (a->domain != b->domain)
		return a->domain - b->domain;
	if (cost(a) != cost(b))
		return cost(a) < cost(b) ? -1 : 1;
	return a->order - b->order;
}

const struct placement_core *placement_choose(struct placement *placement)
{
	const struct placement_core *cores = placement->cores, *best = cores;
	uint64_t least = UINT64_MAX;

	qsort(placement->cores, placement->core_count, sizeof *cores, compare_cores);
	for (size_t first = 0; first < placement->core_count; first++) {
		uint64_t sum = 0;

		if (first > 0 && cores[first].domain == cores[first - 1].domain)
			continue;
		for (size_t i = 0; i < placement->wanted; i++)
			sum += cost(&cores[first + i]);
		if (sum < least) {
			least = sum;
			best = &cores[first];
		}
	}
	return best;
}

/* The usable node that is nearest to nodes[from] and not among those left out; else NULL. */
static const struct topology_node *nearest_node(const struct topology *topology, size_t from,
						const cpu_set_t *usable, const cpu_set_t *left_out)
{
	const uint16_t *distances = &topology->distances[from * topology->node_count];
	const struct topology_node *nodes = topology->nodes, *best = NULL;

	for (size_t i = 0; i < topology->node_count; i++)
		if (nodes[i].memory_bytes > 0 && CPU_ISSET(nodes[i].id, usable) &&
		    !CPU_ISSET(nodes[i].id, left_out) &&
		    (!best || distances[i] < distances[best - nodes]))
			best = &nodes[i];
	return best;
}

static void choose_nodes(const struct topology *topology, const struct placement *placement,
			 const cpu_set_t *homes, cpu_set_t *ret)
{
	static const cpu_set_t none;
	const struct topology_node *node;
	uint64_t bytes = 0;
	size_t home = 0;

	CPU_ZERO(ret);
	for (size_t i = 0; i < topology->node_count; i++) {
		if (!CPU_ISSET(topology->nodes[i].id, homes))
			continue;
		home = i;
		node = nearest_node(topology, home, &placement->nodes, &none);
		if (node && !CPU_ISSET(node->id, ret)) {
			CPU_SET(node->id, ret);
			bytes += node->memory_bytes;
		}
	}
	/* Else the kernel would kill the box for a full node, before it reached its limit. */
	while (bytes < placement->memory_bytes &&
	       (node = nearest_node(topology, home, &placement->nodes, ret))) {
		CPU_SET(node->id, ret);
		bytes += node->memory_bytes;
	}
	/* No size is known where /sys and /proc hide them. */
	if (placement->every_node || bytes == 0)
		*ret = placement->nodes;
}

void placement_resolve(const struct topology *topology, const struct placement *placement,
		       const cpu_set_t *cores, cpu_set_t *ret_cpus, cpu_set_t *ret_nodes)
{
	const struct topology_cpu *taken = NULL;
	cpu_set_t homes;

	CPU_ZERO(&homes);
	CPU_ZERO(ret_cpus);
	for (size_t i = 0; i < topology->cpu_count; i++) {
		const struct topology_cpu *cpu = &topology->cpus[i];

		if (!CPU_ISSET(cpu->core, cores) || !CPU_ISSET(cpu->id, &placement->cpus))
			continue;
		if (taken && taken->core == cpu->core && !placement->every_thread) {
			/* A default box takes the caller's own thread, which needs no waking. */
			if (placement->exclusive || cpu->id != placement->current_cpu)
				continue;
			CPU_CLR(taken->id, ret_cpus);
		}
		taken = cpu;
		CPU_SET(cpu->id, ret_cpus);
		CPU_SET(cpu->node, &homes);
	}
	choose_nodes(topology, placement, &homes, ret_nodes);
}
