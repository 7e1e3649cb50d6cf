/*
 * The part of a view that no box can change: the root with the system's files, and the places for
 * everything else. Building it is a sixth of what a box costs, and more with each mount of the
 * host. So a box that has ended passes it on to the next one of its plan, which works in a copy.
 */
#pragma once

#include "base/common.h"

struct frame {
	int namespace; /* -1 for none */
	uint64_t made_ns;
	dev_t root;
};

#define FRAME_NONE ((struct frame){.namespace = -1})

static inline struct frame frame_take(struct frame *frame)
{
	const struct frame taken = *frame;

	*frame = FRAME_NONE;
	return taken;
}

/* The rest is for init. `proc` is the supervisor's. */

/* Closes one so old that the host's files may have been replaced since. Takes NULL. */
bool frame_still_serves(struct frame *frame);

/*
 * A box with a used frame takes its shares from the host's mounts, and any other from a copy of
 * them. Gives whether the two are alike. Call it before making that copy.
 */
bool frame_suits_shares(int proc);

/* Makes this process's mounts the frame, if another can enter them, and goes on in a copy. */
int frame_keep(struct frame *frame, int proc);

/* Moves into a copy of a used frame. Its root is then the working directory too. */
int frame_enter(const struct frame *frame);
