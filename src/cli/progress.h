/* A progress bar on one line of stderr. It shows only on a terminal, in the foreground. */
#pragma once

#include "base/common.h"

struct progress {
	bool enabled;
	bool shown;
	uint64_t started;
	uint64_t drawn;
};

void progress_start(struct progress *progress, bool wanted);

/*
 * Draws "[####    ] 12/40 ETA 0:07  NOTE", at most ten times a second. A total of 0 is unknown, and
 * leaves only the count. The note may be NULL, or hold any bytes.
 */
void progress_update(struct progress *progress, uint64_t done, uint64_t total, const char *note);

/* Call it before other output, and at the end. The next update draws at once. */
void progress_clear(struct progress *progress);
