/* Applying a join rule, for the cache and for futures. */
#pragma once

#include <stint/join.h>

#include "base/common.h"

/*
 * Gives 1 with the join of both, whose bytes the caller frees, or 0 if the kept value stands. The
 * rule works on a copy. Without a rule, the offer replaces what is kept.
 */
int join_values(stint_join *rule, void *data, const struct stint_value *kept, const void *offered,
		size_t size, struct stint_value *ret);
