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
};

#define FRAME_NONE ((struct frame){.namespace = -1})

/* In init. Closes one so old that the host's files may have been replaced since. Takes NULL. */
bool frame_still_serves(struct frame *frame);

/* Makes this process's mounts the frame. `proc` is the supervisor's. */
int frame_keep(struct frame *frame, int proc);

/* Gives the root of the copy, which is then this process's root and working directory too. */
int frame_enter_copy(const struct frame *frame);
