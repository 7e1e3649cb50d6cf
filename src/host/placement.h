/* The choice of cores and memory for a box. It makes no system call, and shares no state. */
#pragma once

#include <stint/spec.h>

#include "host/topology.h"

/* A core that could serve the box. */
struct placement_core {
	uint16_t id;
	uint16_t domain;   /* all cores of a choice come from one */
	uint16_t kind;     /* 0 is the fastest */
	uint16_t distance; /* from where the caller runs; 0 for its own core */
	uint16_t order;    /* in the topology */
	uint32_t load;     /* the cost of taking it, for the user of this interface to set */
};

struct placement {
	struct placement_core *cores;
	size_t core_count;
	size_t wanted;
	bool exclusive; /* a placement option was given */

	bool every_thread;
	int current_cpu;
	uint64_t memory_bytes;
	bool every_node;       /* --node names them */
	cpu_set_t cpus, nodes; /* what may be used */
};

/* Finds the cores that could serve, or refuses a placement that these CPUs and nodes cannot give.
 */
int placement_plan(const struct topology *topology, const struct stint_spec *spec,
		   const cpu_set_t *cpus, const cpu_set_t *nodes, int current_cpu,
		   struct placement *ret);
void placement_free(struct placement *placement);

/* Gives `wanted` cores with the least load, then the fastest, then the nearest. Reorders `cores`.
 */
const struct placement_core *placement_choose(struct placement *placement);

/*
 * What a box on those cores gets. Its memory comes from the nearest nodes that it may use, and from
 * further ones only where those are smaller than its limit.
 */
void placement_resolve(const struct topology *topology, const struct placement *placement,
		       const cpu_set_t *cores, cpu_set_t *ret_cpus, cpu_set_t *ret_nodes);
