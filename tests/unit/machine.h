/* Made-up machines, for the tests of placement. */
#pragma once

#include "host/discover.h"
#include "host/topology.h"
#include "refusal.h"

/* Two packages of one node each. A node has two L3 caches, of two cores with two threads. */
#define TWO_SOCKETS "pack:2 [numa(memory=1073741824)] l3:2 core:2 pu:2"

/* Takes a loaded machine, and destroys it. */
static inline struct topology machine_flatten(hwloc_topology_t machine)
{
	AUTO_BUFFER struct buffer bytes = {0};
	struct topology topology = {0};

	assert_int_equal(discover_pack(machine, &bytes), 0);
	assert_int_equal(topology_parse(&bytes, &topology), 0);
	hwloc_topology_destroy(machine);
	return topology;
}

/* Takes hwloc's synthetic form. */
static inline hwloc_topology_t machine_load(const char *description)
{
	hwloc_topology_t machine;

	assert_int_equal(hwloc_topology_init(&machine), 0);
	assert_int_equal(hwloc_topology_set_synthetic(machine, description), 0);
	assert_int_equal(discover_load(machine), 0);
	return machine;
}

static inline struct topology machine_of(const char *description)
{
	return machine_flatten(machine_load(description));
}

/* Kinds with a higher rank are faster. */
static inline void machine_add_kind(hwloc_topology_t machine, const char *cpus, int rank)
{
	hwloc_bitmap_t set = hwloc_bitmap_alloc();

	assert_int_equal(hwloc_bitmap_list_sscanf(set, cpus), 0);
	assert_int_equal(hwloc_cpukinds_register(machine, set, rank, 0, NULL, 0), 0);
	hwloc_bitmap_free(set);
}

static inline cpu_set_t set_of(const char *list)
{
	cpu_set_t set;

	CPU_ZERO(&set);
	assert_int_equal(cpus_parse(list, &set), 0);
	return set;
}

#define assert_set(set, list) assert_string_equal(cpus_format(set, (char[CPUS_TEXT_MAX]){0}), list)
