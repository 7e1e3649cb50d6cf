/* Comparing output with an answer. Any run of white space, and a BOM at the start, is a break. */
#pragma once

#include "base/buffer.h"

/* Takes regular files. Gives 1 if they are equal; else 0, and appends the first difference. */
int tokens_compare(int output, int answer, struct buffer *difference);

/* Refuses an answer that no output could be meant to equal. */
int tokens_check_answer(int answer);
