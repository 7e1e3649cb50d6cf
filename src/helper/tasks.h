/* The tasks of stint-helper. Each appends its answer, or fails with a message. */
#pragma once

#include "base/buffer.h"

int task_bpf(const struct buffer *input, struct buffer *output);
int task_policy(const struct buffer *input, struct buffer *output);
int task_scope(const struct buffer *input, struct buffer *output);
int task_topology(const struct buffer *input, struct buffer *output);
