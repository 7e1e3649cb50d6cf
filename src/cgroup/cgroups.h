/* Where this process may make cgroups, and what they can enforce there. */
#pragma once

#include <stint/report.h>

#include "base/cpus.h"

struct cgroups;

/* One thing that cgroups may or may not do here. */
struct cgroups_feature {
	enum stint_enforcer by; /* STINT_BY_CGROUP1, STINT_BY_CGROUP2 or STINT_BY_NOTHING */
	char why_not[400];      /* the cause and the exact fix, as sentences */
};

struct cgroups_support {
	/* Holding a tree, and counting its CPU time. With cgroup2 a box also has an id for BPF. */
	struct cgroups_feature tree;
	struct cgroups_feature memory, pids, cpus;
	/* The least of the machine's memory and of every limit above the caller. */
	uint64_t memory_bytes;
};

/*
 * Succeeds also where there are no cgroups to be had. On cgroup v2 it may move the calling process,
 * and no other, into a leaf or into a scope of its own: call it before making any child that stays.
 */
int cgroups_open(struct cgroups **ret);
/* Undoes that move where it can, which is after the last child has been reaped. */
void cgroups_close(struct cgroups *cgroups);

/* Finds out at the first call of this, of cgroups_sweep or of group_create. */
const struct cgroups_support *cgroups_support(struct cgroups *cgroups);

/* Kills and removes what supervisors of this user left behind when they died. */
void cgroups_sweep(struct cgroups *cgroups);
