/* From the name of a policy to its filter. */
#pragma once

#include "model/filter.h"

/*
 * Takes a built-in name, a file, or NULL for the default. Gives what filter_parse reads, from the
 * cache or else from the helper. The flags are enum filter_flags.
 */
int policy_load(const char *policy, unsigned flags, struct buffer *ret);
