/* What stint itself prints. */
#pragma once

#include "base/buffer.h"

/* What each line starts with. */
extern const char *output_program;

/* The exit status for bad input, and for a failure of stint or the host. */
#define EXIT_STINT 125

/* Appends "stint: TEXT" as one line that is safe on a terminal. */
void output_put_line(struct buffer *to, const char *text);

/* Prints the current error's message on stderr, and gives EXIT_STINT. */
int output_failure(void);

/* A stream remembers a failure but not its cause, so call this before errno can change. */
int output_flush(void);

/* Prints text on stdout from the given column, wrapped at spaces and indented to that column. */
void output_wrapped(const char *text, int column);
