/* What stint_run costs. */
#include "bench.h"

static const char *const command[] = {"/bin/true", NULL};
static stint_supervisor *supervisor;

/* A pause lets the supervisor prepare boxes. A long burst uses up far more than it keeps. */
static const struct pace {
	const char *name;
	int rounds, burst;
	double pause_ns, target;
} paces[] = {{"with a prepared box", 200, 1, 20 * MS, 2}, {"sustained", 7, 300, 100 * MS, 4}};

static void run_in_box(void)
{
	const struct stint_spec spec =
		STINT_INIT(stint_spec, .time_ns = 10 * STINT_SEC, .cpu_time_ns = 10 * STINT_SEC,
			   .memory_bytes = 256 * MIB);

	time_run(supervisor, command, &spec);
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
	return since(start) / pace->burst;
}

static void measure(const struct pace *pace)
{
	struct samples ours = {.burst = pace->burst}, bare = ours;

	for (int i = 0; i < pace->rounds; i++) {
		samples_add(&ours, time_burst(run_in_box, pace));
		samples_add(&bare, time_burst(run_bare, pace));
	}
	table_add((struct row){text_of("stint_run of /bin/true, %s", pace->name), C_API,
			       figure_of(&ours), "fork, exec", figure_of(&bare),
			       .target.slower = pace->target});
}

SECTION(library)
{
	supervisor = supervisor_open(NULL);
	run_in_box();
	for (size_t i = 0; i < LENGTH(paces); i++)
		measure(&paces[i]);
	stint_close(supervisor);
}
