/* What the default figures cost the program that they measure. */
#include "bench.h"

#define ROUNDS 21

/* The spinner times itself, so that the launch is left out. */
static double time_work(const char *work)
{
	struct command box = in_stint(WORDS("-t", "60s"), WORDS(work));

	command_finish(spinner_start(&box));
	read_result(&box, "ok");
	return (double)trace->last_ns;
}

static void compare(const char *name, const char *work, double most)
{
	struct samples bare = {0}, ratios = {0};

	for (int i = 0; i < ROUNDS; i++) {
		double base;

		run_or_die(WORDS(stint_path, "host", "--unload"));
		/* The kernel detaches a moment later. */
		sleep_for(100 * MS);
		setenv("STINT_BPF", "off", 1);
		samples_add(&bare, base = time_work(work));
		unsetenv("STINT_BPF");
		samples_add(&ratios, time_work(work) / base);
	}
	print_row(&(struct row){text_of("%s: %+.1f%%", name, 100 * (median(&ratios) - 1)), ROUNDS,
				median(&ratios) * median(&bare), "no BPF", median(&bare),
				text_of("<= +%g%%", most), median(&ratios) <= 1 + most / 100});
}

SECTION(overhead)
{
	print_heading("overhead: a program's own time, in a box with the default figures",
		      "The peer is the same box with BPF unloaded.");
	compare("compute loop", "compute", 0.5);
	compare("pipe round trip", "ping-pong", 5);
}
