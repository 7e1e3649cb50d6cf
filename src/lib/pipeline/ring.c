#include "lib/pipeline/ring.h"

#include "lib/invoke/invoker.h"

void *ring_address(const struct ring *ring, uint64_t position)
{
	const size_t index = position % ring->capacity;

	return ring->memory + index / ring->batch_size * ring->batch_stride +
	       index % ring->batch_size * ring->item_size;
}

bool ring_has_room(const struct ring *ring)
{
	return ring->tail - ring->released - ring->holes < ring->capacity;
}

static void set_state(struct ring *ring, uint64_t position, enum slot_state state)
{
	struct slot *slot = ring_slot(ring, position);

	ring->queued += (size_t)(state == SLOT_QUEUED) - (slot->state == SLOT_QUEUED);
	ring->holes += (size_t)(state == SLOT_HOLE) - (slot->state == SLOT_HOLE);
	slot->state = state;
	if (state == SLOT_QUEUED)
		ring->first_queued = MIN(ring->first_queued, position);
	if (state == SLOT_HOLE)
		ring->first_hole = MIN(ring->first_hole, position);
}

/* Below `ready` a slot may be in use for a later position. */
static uint64_t find_first(struct ring *ring, uint64_t *none_below, enum slot_state state)
{
	*none_below = MAX(*none_below, ring->ready);
	while (ring_slot(ring, *none_below)->state != state)
		++*none_below;
	return *none_below;
}

uint64_t ring_first_queued(struct ring *ring)
{
	return find_first(ring, &ring->first_queued, SLOT_QUEUED);
}

uint64_t ring_append(struct ring *ring, struct item *item)
{
	uint64_t position;

	if (ring->holes == 0) {
		ring_slot(ring, ring->tail++)->state = SLOT_HOLE;
		ring->first_hole = ring->tail - 1;
		ring->holes++;
	}
	position = find_first(ring, &ring->first_hole, SLOT_HOLE);
	ring_slot(ring, position)->item = item;
	set_state(ring, position, SLOT_QUEUED);
	ring->input_bytes += item->input_size;
	ring->input_fds += item->has_fd;
	return position;
}

void ring_leave_out(struct ring *ring, struct item *item)
{
	item_drop_input(item);
	if (!item->failed)
		result_decide(&item->result, STINT_CANCELLED, "the pipeline has stopped");
	STAILQ_INSERT_TAIL(&ring->left_out, item, link);
	ring->left_out_count++;
}

void ring_mark(struct ring *ring, uint64_t position, enum slot_state state)
{
	struct slot *slot = ring_slot(ring, position);
	const bool was_cut = position >= ring->tail;

	if (was_cut || state == SLOT_DONE || state == SLOT_HOLE) {
		ring->input_bytes -= slot->item->input_size;
		ring->input_fds -= slot->item->has_fd;
		item_drop_input(slot->item);
	}
	if (was_cut || state == SLOT_HOLE)
		ring_leave_out(ring, pointer_take(&slot->item));
	if (!was_cut)
		set_state(ring, position, state);
}

static void trim_hole(struct ring *ring)
{
	ring->tail--;
	ring->holes--;
}

void ring_cut(struct ring *ring, uint64_t position)
{
	for (uint64_t at = position; at < ring->tail; at++) {
		const enum slot_state state = ring_slot(ring, at)->state;

		if (state == SLOT_RUNNING)
			set_state(ring, at, SLOT_HOLE);
		else if (state != SLOT_HOLE)
			ring_mark(ring, at, SLOT_HOLE);
	}
	while (ring->tail > position)
		trim_hole(ring);
	ring->ready = MIN(ring->ready, ring->tail);
}

static bool can_move(const struct slot *slot)
{
	return slot->state == SLOT_QUEUED || slot->state == SLOT_DONE;
}

/* Gives whether there was an item to move. */
static bool fill_first_hole(struct ring *ring)
{
	const uint64_t hole = find_first(ring, &ring->first_hole, SLOT_HOLE);
	uint64_t newest = ring->tail - 1;
	struct slot *from;

	while (newest > hole && !can_move(ring_slot(ring, newest)))
		newest--;
	if (newest == hole)
		return false;
	from = ring_slot(ring, newest);
	if (from->state == SLOT_DONE)
		memcpy(ring_address(ring, hole), ring_address(ring, newest), ring->item_size);
	ring_slot(ring, hole)->item = pointer_take(&from->item);
	set_state(ring, hole, from->state);
	set_state(ring, newest, SLOT_HOLE);
	return true;
}

void ring_settle(struct ring *ring)
{
	do
		while (ring->holes > 0 && ring_slot(ring, ring->tail - 1)->state == SLOT_HOLE)
			trim_hole(ring);
	while (ring->holes > 0 && fill_first_hole(ring));
	while (ring->ready < ring->tail && ring_slot(ring, ring->ready)->state == SLOT_DONE)
		ring->ready++;
}
