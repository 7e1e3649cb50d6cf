/* Boxes that are prepared ahead, for plans that come again and again. Each is used once. */
#pragma once

#include "box/box.h"
#include "supervisor/plan.h"

struct pool;

int pool_new(struct yard *yard, struct pool **ret);
/* Takes NULL. */
void pool_free(struct pool *pool);

/* A populated box, or NULL. The key is what plan_pack gives. */
struct box *pool_take(struct pool *pool, const struct buffer *key);

/*
 * After a run: prepares boxes for its plan on these CPUs, unless that was the plan's first. May
 * take the frame that the run's box has left.
 */
void pool_refill(struct pool *pool, const struct buffer *key, const struct plan *plan,
		 struct frame *frame, const cpu_set_t *cpus);

/* Discards what has been idle too long, and gives the instant at which to call it again. */
uint64_t pool_expire(struct pool *pool);
