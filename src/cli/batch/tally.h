/* Counting verdicts, for the progress bar and the closing table. */
#pragma once

#include <stint/report.h>

#include "cli/progress.h"

#define TALLY_VERDICTS (STINT_SKIPPED + 1)

struct tally {
	struct progress progress;
	uint64_t started_ns;
	uint32_t total, ended;
	uint32_t earlier; /* of those that have ended */
	uint32_t counts[TALLY_VERDICTS];
	struct tally_example {
		const char *id;
		char *message, *hint;
	} examples[TALLY_VERDICTS];
};

/* The id must outlive the tally. The message and the hint may be NULL. */
void tally_count(struct tally *tally, enum stint_verdict verdict, const char *id,
		 const char *message, const char *hint);
void tally_free(struct tally *tally);

/* What has been counted by now is from an earlier run. */
void tally_start(struct tally *tally, bool show_progress);
void tally_show_progress(struct tally *tally, uint32_t running);
void tally_print(const struct tally *tally);
