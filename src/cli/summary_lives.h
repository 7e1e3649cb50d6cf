/* The full summary's table of processes and threads, and its histogram of waits. */
#pragma once

#include <stint/report.h>

#include "base/buffer.h"

/* Each line starts with a newline. Appends nothing where they were not measured. */
void summary_put_lives(struct buffer *to, const struct stint_report *report);
