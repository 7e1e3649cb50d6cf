/*
 * Counts the distinct stacks in a fixed room. When that is full it keeps a random half of the
 * samples, of those past and of those to come, so that every part of a run has its fair share.
 */
#pragma once

#include "recorder/spaces.h"

#define STACKS_BYTES (16 * MIB)

struct stack {
	uint64_t count;
	char thread[NAME_BYTES]; /* padded with NULs */
	bool in_kernel;
	uint8_t unused[3];
	uint16_t depth; /* the first places: the leaf, and what the frame pointers led to */
	uint16_t hints; /* the others: words at the top of the stack that point into code */
	struct place places[];
};

struct stacks {
	uint8_t *data;
	size_t size, capacity;
	uint32_t *index; /* 1 + an offset in `data`, or 0 */
	uint64_t seed, random;
	uint64_t stride; /* one sample in so many is kept */
};

/* The capacity is a power of two. */
int stacks_begin(struct stacks *stacks, size_t capacity);
void stacks_free(struct stacks *stacks);

/* Counts one sample. The stack's own count means nothing. */
void stacks_add(struct stacks *stacks, const struct stack *stack);

/* Start with NULL. Gives NULL at the end. */
const struct stack *stacks_next(const struct stacks *stacks, const struct stack *previous);
