/* The limits that a cgroup and its ancestors put on a process. */
#pragma once

#include "base/cpus.h"

#define US_PER_SECOND UINT64_C(1000000)

struct place;

/* UINT64_MAX, or an empty set, where there is no limit. */
struct inherited {
	uint64_t memory_max, memory_high, swap_max, pids;
	uint64_t cpu_us_per_second;
	cpu_set_t cpus, nodes;
};

/* Of a cgroup2 directory. */
void inherited_read(const struct place *place, struct inherited *ret);

/* Whether the directory adds a limit to those of its parent. */
bool inherited_set_by(int dir);

/* The rest takes either version, and gives UINT64_MAX where there is no limit. */
uint64_t inherited_memory_limit(const struct place *place, bool v1);

/* For the calling process, without libcgroup. A cgroup that cannot be seen has no limits. */
struct inherited_memory {
	uint64_t limit, available;
};

struct inherited_memory inherited_own_memory(void);
uint64_t inherited_own_cpu_us_per_second(void);
