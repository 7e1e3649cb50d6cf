/* Mounting a view's shares, in a box's init. `trees` has a place for each. */
#pragma once

#include "sandbox/identity.h"
#include "sandbox/view.h"

/* While the host's files are in sight. */
int shares_open(const struct view *view, const struct identity *identity, int *trees);

/* In the new root, where no link can lead out. Closes the trees. */
int shares_attach(const struct view *view, const struct identity *identity, const int *trees,
		  int scratch, int proc);
