/* The limits that a cgroup2 directory and its ancestors put on a process. */
#pragma once

#include "base/cpus.h"

struct place;

/* UINT64_MAX, or an empty set, where there is no limit. */
struct inherited {
	uint64_t memory_max, memory_high, swap_max, pids;
	uint64_t cpu_us_per_second;
	cpu_set_t cpus, nodes;
};

/* The least value of one file. */
uint64_t inherited_limit(const struct place *place, const char *file);
void inherited_read(const struct place *place, struct inherited *ret);

/* Whether the directory adds a limit to those of its parent. */
bool inherited_set_by(int dir);
