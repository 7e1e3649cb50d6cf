/* What a trace and a profile add to a run, from its launch until the file is written. */
#include "bench.h"

#define ROUNDS 5

/* perf needs tracefs, and the host's mounts stay as they are. */
#define WITH_TRACEFS                                                                               \
	"unshare", "-m", "sh", "-c", "mount -t tracefs none /sys/kernel/tracing; exec \"$@\"", "sh"
/* Without these, perf spends most of a second on things that this run has no use for. */
#define PERF_OPTIONS "--no-bpf-event", "--no-buildid", "--no-buildid-cache", "-o", "perf.data"

static double time_in_stint(const char *const *options, const char *work)
{
	const struct command box = in_stint(options, WORDS(work));
	const double took = command_time(&box);

	read_result(&box, "ok");
	return took;
}

static double time_under(const char *const *tool, const char *work)
{
	struct command command = {0};

	command_add(&command, WORDS(WITH_TRACEFS));
	command_add(&command, tool);
	command_add(&command, WORDS(spinner_path, trace_path, work));
	unlink("perf.data");
	return command_try(&command, 0);
}

static void compare(const char *const *options, const char *work, const char *peer,
		    const char *const *perf)
{
	const char *const nothing[] = {NULL};
	struct samples ours = {0}, theirs = {0};

	for (int i = 0; i < ROUNDS; i++) {
		const double boxed = time_in_stint(nothing, work);
		const double added = time_under(perf, work) - time_under(nothing, work);

		samples_add(&ours, time_in_stint(options, work) - boxed);
		if (!isnan(added))
			samples_add(&theirs, added);
	}
	table_add((struct row){text_of("time that %s adds, %s", options[0], work), CLI,
			       figure_of(&ours), peer, figure_of(&theirs), .target.faster = 2});
}

SECTION(recording)
{
	for (const char *const *work = WORDS("compute", "ping-pong"); *work; work++) {
		compare(WORDS("--trace", "trace.json"), *work, "perf sched record",
			WORDS("perf", "sched", "record", PERF_OPTIONS));
		/* At stint's rate, a quarter of perf's default. */
		compare(WORDS("--profile", "profile.svg"), *work, "perf record -g",
			WORDS("perf", "record", "-g", "-F", "997", PERF_OPTIONS));
	}
}
