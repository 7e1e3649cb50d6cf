/* The throwaway copy of a directory. */
#pragma once

#include "sandbox/identity.h"
#include "sandbox/view.h"

/*
 * Copies the share's tree into the scratch space, for the box to own, and gives the copy. It
 * leaves out special files, and what the view hides.
 */
int workdir_copy(const struct view *view, const struct share *share,
		 const struct identity *identity, int tree, int scratch);
