/* What stint's BPF programs cost a program that has nothing to do with stint. */
#include "bench.h"

#define ROUNDS 41
#define BATCHES 40
#define TRIPS_PER_BATCH 250
#define TARGET 1.03

static void pass_byte(int to, int from)
{
	char byte = 0;

	if (write(to, &byte, 1) != 1 || read(from, &byte, 1) != 1)
		_exit(1);
}

/* On one CPU a round trip is two switches and little else, which is the worst case. */
static double round_trip_ns(int cpu)
{
	struct samples batches = {0};
	int there[2], back[2];
	cpu_set_t before, one;
	pid_t partner;

	if (pipe(there) < 0 || pipe(back) < 0)
		err(1, "pipe");
	partner = fork_on(cpu);
	if (partner == 0)
		for (;;)
			pass_byte(back[1], there[0]);
	CPU_ZERO(&one);
	CPU_SET(cpu, &one);
	if (sched_getaffinity(0, sizeof before, &before) < 0 ||
	    sched_setaffinity(0, sizeof one, &one) < 0)
		err(1, "cannot move to CPU %d", cpu);

	/* The partner speaks first, so that only one byte is ever under way. */
	if (read(back[0], &(char){0}, 1) != 1)
		err(1, "read");
	for (int batch = 0; batch < BATCHES; batch++) {
		uint64_t start = clock_now();

		for (int i = 0; i < TRIPS_PER_BATCH; i++)
			pass_byte(there[1], back[0]);
		samples_add(&batches, (double)(clock_now() - start) / TRIPS_PER_BATCH);
	}

	sched_setaffinity(0, sizeof before, &before);
	kill(partner, SIGKILL);
	command_finish(partner);
	for (int i = 0; i < 2; i++) {
		close(there[i]);
		close(back[i]);
	}
	return median(&batches);
}

/* The machine drifts, so each time is compared only with the one of its own round. */
static void print_cost(const char *name, struct samples *ratios, struct samples *unloaded)
{
	print_row(&(struct row){text_of("%s: %+.1f%%", name, 100 * (median(ratios) - 1)), ROUNDS,
				median(ratios) * median(unloaded), "unloaded", median(unloaded),
				"<= +3%", median(ratios) <= TARGET});
}

SECTION(bystander)
{
	struct command box = in_stint(WORDS("-t", "60s", "-c", "60s"), WORDS("sleep"));
	struct samples unloaded = {0}, live = {0}, idle = {0};
	int cpu = sched_getcpu();

	print_heading(
		"bystander: a round trip over pipes, between two processes on one CPU",
		"Unloaded is after `stint host --unload`. Run that yourself first, if you use "
		"stint here.");
	for (int i = 0; i < ROUNDS; i++) {
		double base;
		pid_t pid;

		run_or_die(WORDS(stint_path, "host", "--unload"));
		/* The kernel detaches a moment later. */
		sleep_for(100 * MS);
		base = round_trip_ns(cpu);
		samples_add(&unloaded, base);

		pid = spinner_start(&box);
		spinner_await(pid);
		samples_add(&live, round_trip_ns(cpu) / base);
		kill(pid, SIGTERM);
		command_finish(pid);
		read_result(&box, "cancelled");
		samples_add(&idle, round_trip_ns(cpu) / base);
	}
	print_cost("beside a live box", &live, &unloaded);
	print_cost("with no box", &idle, &unloaded);
}
