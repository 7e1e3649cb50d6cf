/* Building a view, in a box's init. */
#pragma once

#include "sandbox/frame.h"
#include "sandbox/identity.h"
#include "sandbox/view.h"

/* A view that is half built. */
struct mounts {
	int root;
	int *trees;
	bool framed;
};

/*
 * Opens the shares, and makes a root: an empty one, or with a frame, which may be missing yet, a
 * copy of that. `proc` is the supervisor's. After a failure, the process can only exit.
 */
int mounts_begin(const struct view *view, const struct identity *identity, struct frame *frame,
		 int proc, struct mounts *ret);

/* Fills the root, moves into it and to the starting directory, and gives the scratch space. */
int mounts_finish(struct mounts *mounts, const struct view *view, const struct identity *identity,
		  uint64_t scratch_bytes, int proc);

/* That last step alone. */
int mounts_enter_start(const struct view *view);
