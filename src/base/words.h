/* From a command line to its words, and back. */
#pragma once

#include "base/buffer.h"

/* Takes quotes and backslashes as a shell does, and expands nothing. Refuses an empty line. */
int words_split(const char *line, char ***ret);

/* Fills an empty buffer with a line that a shell would read so. Gives it, or "" without memory. */
const char *words_join(const char *const *words, struct buffer *to);
