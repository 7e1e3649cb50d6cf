/* The track on which commands race: boxes, hooks, the progress bar and Ctrl-C. */
#pragma once

#include <signal.h>

#include "cli/bench/lineup.h"
#include "cli/progress.h"

/* What the shell costs when it has nothing to do. */
struct overhead {
	int64_t wall_ns, user_ns, system_ns;
};

struct runner {
	const struct settings *settings;
	const struct lineup *lineup;
	stint_supervisor *supervisor;
	uint64_t limit_ns; /* for one run: the caller's, within its quota; may be 0 */
	struct overhead shell;
	bool recording;
	bool untidy;    /* a clean-up failed */
	bool unwatched; /* a run had no figures from the scheduler */

	int signals;
	int signal; /* the one that ended the measuring, or 0 */
	sigset_t old_mask;

	struct progress progress;
	const struct race *race; /* NULL while the shell is measured */
	uint64_t runs;
	const char *activity;
};

/* Also measures the shell. runner_close follows a failure too. */
int runner_open(struct runner *runner, const struct settings *settings,
		const struct lineup *lineup);
struct track runner_track(struct runner *runner, const struct race *race);
/* One more run of that command, for --trace and --profile. */
int runner_record(struct runner *runner, size_t index);
void runner_close(struct runner *runner);

/* Call it last. If a signal ended the measuring, dies of it, as a shell expects. */
void runner_finish(const struct runner *runner);
