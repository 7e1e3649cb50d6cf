/* Building a view, in a box's init. */
#pragma once

#include "sandbox/identity.h"
#include "sandbox/view.h"

/* A view that is half built. */
struct mounts {
	int root;
	int *trees;
};

/* Opens the shares, and makes an empty root. After a failure, the process can only exit. */
int mounts_begin(const struct view *view, const struct identity *identity, struct mounts *ret);

/*
 * Fills the root, makes it this process's, and enters the starting directory. `proc` is the
 * supervisor's. Gives the scratch space.
 */
int mounts_finish(struct mounts *mounts, const struct view *view, const struct identity *identity,
		  uint64_t scratch_bytes, int proc);

/* That last step alone. */
int mounts_enter_start(const struct view *view);
