/* One cost at several sizes, so that a cost which grows faster than its work misses a target. */
#pragma once

#include "bench.h"

#define SIZES 3

struct series {
	const char *what;
	const char *noun; /* what a size counts; NULL for bytes, and "" if there is no size */
	enum interface via;
	bool flat; /* it should not grow at all */
	const char *peer;
	enum unit unit;

	/* The first two sizes, from which the cost of the later ones is predicted. */
	size_t count;
	uint64_t sizes[2];
	struct figure costs[2];
};

/* Gives the time that something of this size took, or NAN if it cannot be done. */
typedef double timed(uint64_t size);

/* For an eighth of a second, after a warm-up. Where that takes seconds, it is the only sample. */
struct figure repeat(timed *once, uint64_t size);

const char *series_label(const struct series *series, uint64_t size);
/* In ascending order of size. The peer's figure may be empty. */
void series_add(struct series *series, uint64_t size, struct figure ours, struct figure theirs);
/* For a size beyond a stated limit, where `attempt` should give NAN at once. */
void series_refuse(const struct series *series, uint64_t size, timed *attempt);
/* All the sizes. `theirs` may be NULL. */
void series_measure(struct series series, const uint64_t sizes[SIZES], timed *ours, timed *theirs);
