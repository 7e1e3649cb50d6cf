/* Answers that are slow to work out, kept in the runtime directory. */
#pragma once

#include "base/buffer.h"

typedef int memo_work(const char *task, const struct buffer *input, struct buffer *output);

/*
 * For a task whose output depends only on its input, this build and this boot. The output must
 * start empty. A failure is not kept.
 */
int memo_call(memo_work *work, const char *task, const struct buffer *input, struct buffer *output);
