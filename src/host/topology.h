/* The machine's online CPUs and its NUMA nodes, whatever part of them the caller may use. */
#pragma once

#include "base/buffer.h"
#include "base/cpus.h"

/* All numbers are the kernel's. A core, an L3 cache and a package go by their lowest CPU. */
struct topology_cpu {
	uint16_t id;
	uint16_t core;
	uint16_t l3; /* the package, where there is no L3 */
	uint16_t package;
	uint16_t node;
	uint16_t kind;   /* 0 is the fastest */
	uint32_t l3_kib; /* 0 where there is no L3 */
};

struct topology_node {
	uint64_t id;
	uint64_t memory_bytes; /* 0 for a node that has only CPUs */
};

struct topology {
	/* Neighbours in the machine are neighbours here: a core's CPUs follow each other. */
	const struct topology_cpu *cpus;
	size_t cpu_count;
	const struct topology_node *nodes;
	size_t node_count;
	/* From nodes[i] to nodes[j] at [i * node_count + j]. Lower is nearer. */
	const uint16_t *distances;
	const char *model;   /* of the processor; may be empty */
	struct buffer bytes; /* what the rest points into */
};

/* From the cache, or else from the helper. */
int topology_load(struct topology *ret);

/* Takes over the bytes, which come from discover_pack. */
int topology_parse(struct buffer *bytes, struct topology *ret);

void topology_free(struct topology *topology);
#define AUTO_TOPOLOGY CLEANUP(topology_free)

/* NULL for a CPU that is not online. */
const struct topology_cpu *topology_find(const struct topology *topology, int cpu);

/* The most that any core has. */
int topology_threads_per_core(const struct topology *topology);
