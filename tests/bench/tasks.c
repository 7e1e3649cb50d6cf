/* What it costs to hand the turn from one task to another, beside few and many that wait. */
#include <stint/task.h>

#include "bench.h"

#define FEW 10
#define MANY 10000
#define HAND_OVERS 40000
#define ROUNDS 7

/* The runners pass the turn round a ring. The others wait until that is over. */
static struct relay {
	size_t runners, idlers, joined;
	stint_future *legs[HAND_OVERS + 2 * MANY + 1];
	uint64_t started_ns, ended_ns;
} relay;

/* The first lap starts the threads, and the last ends them. Neither is timed. */
static int run_legs(stint_task *task, void *unused)
{
	const size_t first = relay.runners, last = first + HAND_OVERS;
	int r = 0;

	(void)unused;
	for (size_t leg = relay.joined++; r >= 0 && leg < last + relay.runners;
	     leg += relay.runners) {
		r = stint_await(task, relay.legs[leg], NULL, NULL);
		if (leg == first)
			relay.started_ns = clock_now();
		if (leg == last)
			relay.ended_ns = clock_now();
		if (r >= 0)
			r = stint_future_set(task, relay.legs[leg + 1], NULL, 0);
	}
	return r;
}

static int idle(stint_task *task, void *end)
{
	return stint_await(task, end, NULL, NULL);
}

static int organise(stint_task *task, void *unused)
{
	const size_t end = HAND_OVERS + 2 * relay.runners;
	int r = 0;

	for (size_t i = 0; r >= 0 && i <= end; i++)
		r = stint_future_new(task, NULL, NULL, NULL, &relay.legs[i]);
	for (size_t i = 0; r >= 0 && i < relay.idlers; i++)
		r = stint_task_spawn(task, NULL, idle, relay.legs[end], NULL);
	for (size_t i = 0; r >= 0 && i < relay.runners; i++)
		r = stint_task_spawn(task, NULL, run_legs, unused, NULL);
	return r < 0 ? r : stint_future_set(task, relay.legs[0], NULL, 0);
}

static double time_hand_over(size_t runners, size_t idlers)
{
	relay.runners = runners;
	relay.idlers = idlers;
	relay.joined = 0;
	if (stint_tasks_run(NULL, organise, NULL) < 0)
		errx(1, "stint_tasks_run: %s", stint_last_error());
	return (double)(relay.ended_ns - relay.started_ns) / HAND_OVERS;
}

SECTION(tasks)
{
	static struct samples few, many, all;

	print_heading(
		"tasks: the median cost of a hand-over, with 10,000 tasks and with 10",
		"Ten tasks pass the turn round, while the others wait; then all do, with cold caches.");
	for (int i = 0; i < ROUNDS; i++) {
		samples_add(&few, time_hand_over(FEW, 0));
		samples_add(&many, time_hand_over(FEW, MANY));
		samples_add(&all, time_hand_over(MANY, 0));
	}
	print_row(&(struct row){"10,000 wait", ROUNDS, median(&many), "10 tasks", median(&few),
				"ratio >= 0.9", median(&few) >= 0.9 * median(&many)});
	print_row(&(struct row){"10,000 take turns", ROUNDS, median(&all), "10 tasks", median(&few),
				NULL, false});
}
