/* Reckoning with the scheduler's figures. */
#pragma once

#include <stint/figures.h>

#include "base/common.h"

extern const struct stint_sched sched_unknown;

/* Whether others took enough of such a time to matter. */
bool sched_disturbed(const struct stint_sched *sched, int64_t wall_ns);

/* What happened between two readings that were so far apart. */
struct stint_sched sched_between(const struct stint_sched *from, const struct stint_sched *to,
				 int64_t wall_ns);

void account_add(struct stint_account *sum, const struct stint_account *part);
/* How many of the latency buckets remain without the empty ones at the end. */
size_t account_buckets(const struct stint_account *account);
