/* What stint's BPF programs cost the program that they watch, and one that they do not. */
#include "bench.h"

#define ROUNDS 21

static void unload_bpf(void)
{
	run_or_die(WORDS(stint_path, "host", "--unload"));
	/* The kernel detaches a moment later. */
	sleep_for(100 * MS);
}

/* The spinner times itself, so that the launch is left out. */
static double time_work(const struct command *spinner)
{
	command_time(spinner);
	return (double)trace->last_ns;
}

/* The machine drifts, so each time is compared only with the one of its own round. */
static void report(const char *what, struct samples *ratios, struct samples *unloaded, double most)
{
	table_add((struct row){what, CLI, figure_mapped(figure_of(ratios), median(unloaded), 0),
			       "BPF unloaded", figure_of(unloaded), .target.slower = most});
}

static void measure_in_box(const char *what, const char *work, double most)
{
	const struct command box = in_stint(WORDS("-t", "60s"), WORDS(work));
	struct samples unloaded = {0}, ratios = {0};

	for (int i = 0; i < ROUNDS; i++) {
		double base;

		unload_bpf();
		setenv("STINT_BPF", "off", 1);
		samples_add(&unloaded, base = time_work(&box));
		unsetenv("STINT_BPF");
		samples_add(&ratios, time_work(&box) / base);
	}
	report(what, &ratios, &unloaded, most);
}

SECTION(overhead)
{
	measure_in_box("a compute loop in a box", "compute", 1.005);
	measure_in_box("a round trip over pipes in a box", "ping-pong", 1.05);
}

/* On one CPU a round trip is two switches and little else, which is the worst case. */
SECTION(bystander)
{
	const struct command box = in_stint(WORDS("-t", "60s", "-c", "60s"), WORDS("sleep"));
	const struct command outside =
		command_of(WORDS("taskset", "-c", text_of("%d", sched_getcpu()), spinner_path,
				 trace_path, "ping-pong"));
	struct samples unloaded = {0}, live = {0}, idle = {0};

	for (int i = 0; i < ROUNDS; i++) {
		double base;
		pid_t pid;

		unload_bpf();
		samples_add(&unloaded, base = time_work(&outside));

		pid = spinner_start(&box);
		spinner_await(pid);
		samples_add(&live, time_work(&outside) / base);
		kill(pid, SIGTERM);
		command_finish(pid);
		read_result(&box, "cancelled");
		samples_add(&idle, time_work(&outside) / base);
	}
	report("a round trip over pipes, beside a live box", &live, &unloaded, 1.03);
	report("a round trip over pipes, with no box", &idle, &unloaded, 1.03);
}
