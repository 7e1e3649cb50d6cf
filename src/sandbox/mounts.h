/* Building a view, in a box's init. */
#pragma once

#include "sandbox/identity.h"
#include "sandbox/view.h"

/* Makes the view this process's root. Gives a descriptor of the scratch file system. */
int mounts_build(const struct view *view, const struct identity *identity);

int mounts_size_scratch(int scratch, uint64_t bytes);
