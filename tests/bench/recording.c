/* What a trace and a profile add to a run, from its launch until the file is written. */
#include "bench.h"

#define ROUNDS 7

/* perf needs tracefs, and the host's mounts stay as they are. */
#define WITH_TRACEFS                                                                               \
	"unshare", "-m", "sh", "-c", "mount -t tracefs none /sys/kernel/tracing; exec \"$@\"", "sh"
#define PERF_OUTPUT "--no-buildid-cache", "-o", "perf.data"
/* Without these, perf spends most of a second on things that this run has no use for. */
#define PERF_TRIMMED "--no-bpf-event", "--no-buildid"

static double time_command(const struct command *command)
{
	const int64_t start = (int64_t)clock_now();
	const struct outcome outcome = command_finish(command_start(command));

	return outcome.status == 0 ? (double)(outcome.ended_ns - start) : NAN;
}

static double time_in_stint(const char *const *options, const char *work)
{
	const struct command box = in_stint(options, WORDS(work));
	const double took = time_command(&box);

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
	return time_command(&command);
}

static void print_against(const char *name, struct samples *ours, const char *peer,
			  struct samples *theirs, const char *target)
{
	print_row(&(struct row){name, ROUNDS, median(ours), peer, median(theirs),
				theirs->count ? target : NULL, median(ours) <= median(theirs) / 2});
}

static void add_if_known(struct samples *samples, double value)
{
	if (!isnan(value))
		samples_add(samples, value);
}

static void compare(const char *const *options, const char *work, const char *const *perf,
		    const char *const *trimmed)
{
	const char *const nothing[] = {NULL};
	struct samples ours = {0}, theirs = {0}, theirs_trimmed = {0};

	for (int i = 0; i < ROUNDS; i++) {
		const double boxed = time_in_stint(nothing, work), bare = time_under(nothing, work);

		samples_add(&ours, time_in_stint(options, work) - boxed);
		add_if_known(&theirs, time_under(perf, work) - bare);
		add_if_known(&theirs_trimmed, time_under(trimmed, work) - bare);
	}
	print_against(text_of("%s, %s", options[0], work), &ours, "perf", &theirs, "ratio >= 2");
	print_against("", &ours, "perf, trimmed", &theirs_trimmed, NULL);
}

SECTION(recording)
{
	print_heading(
		"recording: the time that a trace or a profile adds, end to end",
		"perf is `perf sched record` or `perf record -g`, which still needs a report. "
		"Trimmed, it has --no-bpf-event --no-buildid, and stint's rate.");
	for (const char *const *work = WORDS("compute", "ping-pong"); *work; work++) {
		compare(WORDS("--trace", "trace.json"), *work,
			WORDS("perf", "sched", "record", PERF_OUTPUT),
			WORDS("perf", "sched", "record", PERF_OUTPUT, PERF_TRIMMED));
		compare(WORDS("--profile", "profile.svg"), *work,
			WORDS("perf", "record", "-g", PERF_OUTPUT),
			WORDS("perf", "record", "-g", "-F", "997", PERF_OUTPUT, PERF_TRIMMED));
	}
}
