/* How many jobs run at a time, and what they may take together: of this host, or of a quota. */
#pragma once

#include <stint/spec.h>

#include "base/common.h"

struct portion {
	uint64_t memory_bytes, pids;
};

struct capacity {
	const char *service; /* stintd's socket, or NULL */
	uint32_t lanes;
	uint32_t memory_divisor;
	struct portion usual; /* for a job that names no limit */
	struct portion all, promised;
};

/* Takes --supervisor, and -j or 0. */
int capacity_init(struct capacity *capacity, const char *supervisor, uint32_t parallel,
		  uint32_t job_count);

/* Fills in the spec's defaults, and gives what its job may take. */
struct portion capacity_apportion(const struct capacity *capacity, struct stint_spec *spec);

/* The limits of the running jobs must fit together. One that fits beside none runs alone. */
bool capacity_has_room(const struct capacity *capacity, struct portion portion);
void capacity_take(struct capacity *capacity, struct portion portion);
void capacity_give_back(struct capacity *capacity, struct portion portion);

/* Whether this error of one job means that no other could be run either. May set the message. */
bool capacity_is_lost(const struct capacity *capacity, int error);
