/* A cgroup that holds no process, only other groups, and limits them together. */
#pragma once

#include "cgroup/group.h"

/* All zeros while it is closed. */
struct nest {
	struct cgroups *outside, *inside;
	struct group group;
};

/* Nobody but its owner can look into it. */
int nest_open(struct cgroups *outside, struct nest *ret);
int nest_limit(struct nest *nest, uint64_t memory_bytes, uint32_t pids);
/* Confines it to these CPUs. Gives 1 if the kernel also keeps all other processes off them. */
int nest_reserve(struct nest *nest, const cpu_set_t *cpus);
/* When nothing is left inside. */
void nest_close(struct nest *nest);
