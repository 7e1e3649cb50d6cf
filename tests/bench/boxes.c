/* What many live boxes cost their supervisor, and the next run. */
#include <fcntl.h>
#include <poll.h>
#include <sys/resource.h>

#include "series.h"
#include "tenants.h"

#define MANY 1000

static const uint64_t sizes[SIZES] = {1, MANY / 10, MANY};
static const struct figure none;
static stint_supervisor *supervisor;
static stint_job *jobs[MANY];
static int running[2], silent[2];
static const struct stint_spec spec =
	STINT_INIT(stint_spec, .time_ns = 600 * STINT_SEC, .memory_bytes = 4 * MIB, .pids = 4);

static double time_library(uint64_t live)
{
	(void)live;
	return time_run(supervisor, WORDS("/bin/true"), &spec);
}

static double time_command(uint64_t live)
{
	(void)live;
	return run_or_die(WORDS(stint_path, "run", "-m", "4M", "--pids", "4", "--", "/bin/true"));
}

static double time_status(uint64_t live)
{
	(void)live;
	return run_or_die(WORDS(stint_path, "status"));
}

/* Each says with a line that it runs, and then sleeps on a pipe. */
static double start_boxes(size_t count, void (*await)(size_t count))
{
	const uint64_t start = clock_now();
	struct stint_spec sleeper = spec;

	sleeper.stdin_fd = silent[0];
	sleeper.stdout_fd = running[1];
	for (size_t i = 0; i < count; i++)
		must(stint_start(supervisor, WORDS("/bin/sh", "-c", "echo; read line"), &sleeper,
				 &jobs[i]));
	await(count);
	return since(start);
}

static void await_running(size_t count)
{
	for (size_t i = 0; i < count; i++)
		if (poll(&(struct pollfd){running[0], POLLIN, 0}, 1, 30000) != 1 ||
		    read(running[0], &(char){0}, 1) != 1)
			errx(1, "only %zu boxes of %zu started", i, count);
}

static void await_listed(size_t count)
{
	run_or_die(WORDS("timeout", "--foreground", "30", "sh", "-c",
			 "until [ $($0 status | grep -c 'read line') = $1 ]; do :; done",
			 stint_path, text_of("%zu", count)));
}

static double cancel_boxes(size_t count)
{
	const uint64_t start = clock_now();

	for (size_t i = 0; i < count; i++)
		must(stint_cancel(jobs[i]));
	for (size_t i = 0; i < count; i++) {
		CLEANUP(stint_report_release) struct stint_report report = STINT_INIT(stint_report);

		must(stint_wait(jobs[i], STINT_FOREVER, &report));
		if (report.verdict != STINT_CANCELLED)
			errx(1, "a box ended by itself: %s", report.message);
		stint_job_free(jobs[i]);
	}
	return since(start);
}

static double attempt_batch(uint64_t parallel)
{
	const struct command batch = command_of(
		WORDS(stint_path, "batch", "-j", text_of("%ju", (uintmax_t)parallel), "/dev/null"));

	return command_attempt(&batch);
}

static void measure_live(void)
{
	struct series starts = {"stint_start", "boxes", .via = C_API};
	struct series cancels = {"stint_cancel", "boxes", .via = C_API};
	struct series runs = {"stint_run", "live boxes", C_API, .flat = true};
	struct series commands = {"stint run", "live boxes", CLI, .flat = true};

	supervisor = supervisor_open(NULL);
	time_library(0);
	for (const uint64_t *size = sizes; size < sizes + SIZES; size++) {
		series_add(&starts, *size, figure_once(start_boxes(*size, await_running), 1), none);
		series_add(&runs, *size, repeat(time_library, *size), none);
		series_add(&commands, *size, repeat(time_command, *size), none);
		series_add(&cancels, *size, figure_once(cancel_boxes(*size), 1), none);
	}
	stint_close(supervisor);
}

/* stintd runs only a few boxes on a core, so most of these wait. */
static void measure_queued(void)
{
	struct series starts = {"stint_start", "jobs running or queued", .via = STINTD};
	struct series status = starts, cancels = starts;

	status.what = "stint status";
	cancels.what = "stint_cancel";
	supervisor = supervisor_open(NULL);
	time_library(0);
	for (const uint64_t *size = sizes; size < sizes + SIZES; size++) {
		series_add(&starts, *size, figure_once(start_boxes(*size, await_listed), 1), none);
		series_add(&status, *size, repeat(time_status, *size), none);
		series_add(&cancels, *size, figure_once(cancel_boxes(*size), 1), none);
	}
	stint_close(supervisor);
}

SECTION(boxes)
{
	struct rlimit files;

	getrlimit(RLIMIT_NOFILE, &files);
	files.rlim_cur = files.rlim_max;
	setrlimit(RLIMIT_NOFILE, &files);
	if (pipe2(running, O_CLOEXEC) < 0 || pipe2(silent, O_CLOEXEC) < 0)
		err(1, "pipe");
	if (memory_allows(MANY * (4 * MIB), "1,000 live boxes"))
		measure_live();
	as_tenant("", measure_queued);
	series_refuse(&(struct series){"stint batch -j", "live boxes", .via = CLI},
		      (uint64_t)10 * MANY, attempt_batch);
	table_skip("10,000 live boxes of the library", "more than the 2,048 that BPF can watch");
}
