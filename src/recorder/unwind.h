/* From a stack as it was sampled to the calls that it can be trusted to show. */
#pragma once

#include "recorder/symbols.h"

#define NAME_OF_KERNEL "[kernel]"
#define NAME_OF_GAP "[missing frames]"

struct unwound {
	const char *names[2 * STACK_MAX + STACK_TOP_WORDS + 2]; /* the leaf first */
	size_t depth;
	uint16_t frameless_file; /* that hid some callers, or MAPPED_NOWHERE */
};

void unwind(const struct symbols *symbols, const struct stack *stack, struct unwound *ret);
