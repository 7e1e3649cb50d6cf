/* SPDX-License-Identifier: MIT */
/* How a second value for a key meets the first, in the cache and in futures. See stint_join(3). */
#ifndef STINT_JOIN_H
#define STINT_JOIN_H

#include <stint/core.h>

#ifdef __cplusplus
extern "C" {
#endif

/* The bytes are aligned for any type. */
struct stint_value {
	void *data;
	size_t size;
};

/*
 * Makes `kept` the join of both, in place or with stint_value_set. Returns 1 if that changed it, 0
 * if not, or a negative errno to refuse the offer. Only with 1 is the change kept.
 */
typedef int stint_join(struct stint_value *kept, const void *offered, size_t size, void *data);

/* For a rule: replaces the kept value with a copy of these bytes, and returns 1. */
STINT_API int stint_value_set(struct stint_value *kept, const void *bytes, size_t size);

#ifdef __cplusplus
}
#endif

#endif
