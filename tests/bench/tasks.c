/* What it costs to hand the turn from one task to another, beside few and many that wait. */
#include <stint/task.h>

#include "series.h"

#define FEW 10
#define MANY 10000
#define HAND_OVERS 30000
#define ROUNDS 5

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
	must(stint_tasks_run(NULL, organise, NULL));
	return (double)(relay.ended_ns - relay.started_ns) / HAND_OVERS;
}

static int nothing(stint_task *task, void *unused)
{
	(void)task;
	(void)unused;
	return 0;
}

/* Each key is asked for twice, and runs once. */
static int spawn_all(stint_task *task, void *count)
{
	int r = 0;

	for (uint64_t i = 0; r >= 0 && i < 2 * *(uint64_t *)count; i++) {
		stint_future *future;
		char key[32];

		snprintf(key, sizeof key, "%ju", (uintmax_t)i / 2);
		r = stint_task_spawn_once(task, key, nothing, NULL, &future);
	}
	return r;
}

static double time_spawns(uint64_t count)
{
	const uint64_t start = clock_now();

	must(stint_tasks_run(NULL, spawn_all, &count));
	return since(start);
}

SECTION(tasks)
{
	struct samples few = {.burst = HAND_OVERS}, many = few, all = few;

	for (int i = 0; i < ROUNDS; i++) {
		samples_add(&few, time_hand_over(FEW, 0));
		samples_add(&many, time_hand_over(FEW, MANY));
		samples_add(&all, time_hand_over(MANY, 0));
	}
	table_add((struct row){"a hand-over among 10 tasks, while 10,000 wait", C_API,
			       figure_of(&many), "none wait", figure_of(&few),
			       .target.slower = 1.1});
	table_add((struct row){"a hand-over among 10,000 tasks", C_API, figure_of(&all), "among 10",
			       figure_of(&few), .target.slower = 2});
	series_measure((struct series){"stint_task_spawn_once", "keys", .via = C_API},
		       (uint64_t[]){1, 10000, 100000}, time_spawns, NULL);
}
