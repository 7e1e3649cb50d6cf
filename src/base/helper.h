/*
 * Calls into stint-helper. hwloc, libbpf and libseccomp are slow to load and rarely needed, so
 * only that program links them. src/helper/tasks.h lists its tasks.
 */
#pragma once

#include "base/buffer.h"

/* The output must start empty. The task's errno and message become the caller's. */
int helper_call(const char *task, const struct buffer *input, struct buffer *output);

/* Through base/memo.h. */
int helper_call_cached(const char *task, const struct buffer *input, struct buffer *output);
