/* Numbers, to be taken out smallest first. */
#pragma once

#include "base/common.h"

struct minheap {
	uint64_t *items; /* with room for all that it will ever hold */
	size_t count;
};

static inline void minheap_push(struct minheap *heap, uint64_t item)
{
	size_t at = heap->count++;

	for (; at > 0 && heap->items[(at - 1) / 2] > item; at = (at - 1) / 2)
		heap->items[at] = heap->items[(at - 1) / 2];
	heap->items[at] = item;
}

static inline uint64_t minheap_pop(struct minheap *heap)
{
	const uint64_t least = heap->items[0], last = heap->items[--heap->count];
	size_t at = 0;

	for (size_t child = 1; child < heap->count; at = child, child = 2 * at + 1) {
		child += child + 1 < heap->count && heap->items[child + 1] < heap->items[child];
		if (heap->items[child] >= last)
			break;
		heap->items[at] = heap->items[child];
	}
	heap->items[at] = last;
	return least;
}
