/*
 * Which item is in which slot. Its owner's lock guards it.
 *
 * A position counts slots for ever, and stands for the slot at its remainder:
 * released <= delivered <= ready <= tail <= released + capacity.
 */
#pragma once

#include "lib/pipeline/item.h"

struct slot {
	enum slot_state {
		SLOT_HOLE, /* its item has been left out, and a later one is to move here */
		SLOT_QUEUED,
		SLOT_RUNNING,
		SLOT_DONE,
	} state;
	struct item *item;
};

struct ring {
	unsigned char *memory;
	size_t item_size, batch_size, batch_stride, capacity;
	struct slot *slots;

	uint64_t released;  /* those below are free */
	uint64_t delivered; /* the consumer has had those below */
	uint64_t ready;     /* those below are done */
	uint64_t tail;
	uint64_t first_queued, first_hole; /* there is none below */
	size_t queued, holes;
	size_t input_bytes, input_fds; /* of the items that are not done */

	struct items left_out; /* of which the consumer has not heard */
	size_t left_out_count;
};

static inline struct slot *ring_slot(const struct ring *ring, uint64_t position)
{
	return &ring->slots[position % ring->capacity];
}

void *ring_address(const struct ring *ring, uint64_t position);

bool ring_has_room(const struct ring *ring);
/* Queues it in the first hole, or else at the tail, and gives that position. */
uint64_t ring_append(struct ring *ring, struct item *item);
/* The lowest position that is queued. There must be one. */
uint64_t ring_first_queued(struct ring *ring);
/* With SLOT_HOLE the item is left out: with its result, or else as cancelled. */
void ring_mark(struct ring *ring, uint64_t position, enum slot_state state);

/* Leaves out all from this position on; one that is running, when it is next marked. */
void ring_cut(struct ring *ring, uint64_t position);
/* Leaves out an item that has no slot. */
void ring_leave_out(struct ring *ring, struct item *item);

/* After changes: moves the newest items into the holes, and advances `ready`. */
void ring_settle(struct ring *ring);
