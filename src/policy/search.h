/* The comparisons that lead from a call's number to its fate. */
#pragma once

#include "policy/diagram.h"

/* From its first number up to that of the next span, calls lead to this node. */
struct span {
	uint32_t first;
	int node;
};

/* The spans are in order, from 0 on. Gives the search that the kernel installs fastest, or fails.
 */
int search_build(struct diagram *diagram, const struct span *spans, size_t count);
