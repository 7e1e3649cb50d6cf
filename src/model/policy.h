/* From the name of a policy to its filter. */
#pragma once

#include <stint/spec.h>

#include "model/filter.h"

/* Beside enum filter_flags in a question to the helper: answer with warnings, not the filter. */
#define POLICY_ASK_WARNINGS (UINT64_C(1) << 32)

/* A built-in policy that is not listed. It allows every call, and has each one recorded. */
#define POLICY_LEARNING "(learning)"

/* The text of a built-in policy, or NULL. */
const char *policy_builtin(const char *name);

/*
 * Gives what filter_parse reads for the spec's policy, from the cache or else from the
 * helper. The flags are enum filter_flags.
 */
int policy_load(const struct stint_spec *spec, unsigned flags, struct buffer *ret);

/* Appends the text of a built-in policy or a file, whether it is valid or not. */
int policy_read(const char *policy, struct buffer *to);

/* Compiles a policy's text, and gives a line for each part of it that has no effect. */
int policy_check(const char *name, const struct buffer *text, struct buffer *ret_warnings);
