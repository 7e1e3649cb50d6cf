/* What stint_run costs. */
#include <stint.h>

#include "bench.h"

static const char *const command[] = {"/bin/true", NULL};
static stint_supervisor *supervisor;

/* A pause lets the supervisor prepare boxes. A long burst uses up far more than it keeps. */
static const struct pace {
	const char *name;
	int rounds, burst;
	double pause_ns, target;
} paces[] = {{"a prepared box is ready", 200, 1, 20 * MS, 2}, {"sustained", 7, 300, 100 * MS, 4}};

static void run_in_box(void)
{
	struct stint_spec spec =
		STINT_INIT(stint_spec, .time_ns = 10 * STINT_SEC, .cpu_time_ns = 10 * STINT_SEC,
			   .memory_bytes = 256 * MIB);
	struct stint_report report = STINT_INIT(stint_report);

	if (stint_run(supervisor, command, &spec, &report) < 0)
		errx(1, "stint_run: %s", stint_last_error());
	if (report.verdict != STINT_OK)
		errx(1, "stint_run: %s", report.message);
	stint_report_release(&report);
}

static void run_bare(void)
{
	pid_t pid = fork();

	if (pid == 0) {
		execv(command[0], (char *const *)command);
		_exit(127);
	}
	if (command_finish(pid).status != 0)
		errx(1, "cannot run %s", command[0]);
}

static double time_burst(void (*run)(void), const struct pace *pace)
{
	uint64_t start;

	sleep_for(pace->pause_ns);
	start = clock_now();
	for (int i = 0; i < pace->burst; i++)
		run();
	return (double)(clock_now() - start) / pace->burst;
}

static void measure(const struct pace *pace)
{
	struct samples ours = {0}, bare = {0};

	for (int i = 0; i < pace->rounds; i++) {
		samples_add(&ours, time_burst(run_in_box, pace));
		samples_add(&bare, time_burst(run_bare, pace));
	}
	print_row(&(struct row){pace->name, (size_t)(pace->rounds * pace->burst), median(&ours),
				"fork, exec", median(&bare),
				text_of("ratio >= %g", 1 / pace->target),
				median(&ours) <= pace->target * median(&bare)});
}

SECTION(library)
{
	print_heading("library: the median time of stint_run on /bin/true",
		      "With the same limits, 20 ms apart; and the mean within bursts of 300.");
	if (stint_open(NULL, &supervisor) < 0)
		errx(1, "stint_open: %s", stint_last_error());
	run_in_box();
	for (size_t i = 0; i < LENGTH(paces); i++)
		measure(&paces[i]);
	stint_close(supervisor);
}
