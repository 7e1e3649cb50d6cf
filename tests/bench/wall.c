/* How long a program outlives its wall limit. */
#include <sys/wait.h>

#include "bench.h"

#define TARGET_NS (50 * US)
#define RUNS_PER_PEER_RUN 3

enum condition {
	IDLE,
	BUSY,
	STOPPED
};

static const char *const condition_names[] = {"idle", "every core busy", "supervisor stopped"};

static const struct limit {
	double ns;
	int runs;
} limits[] = {{1 * MS, 300}, {10 * MS, 150}, {100 * MS, 20}, {1000 * MS, 3}};

struct tally {
	size_t runs, early;
};

/* Gives the time by which it had been stopped. */
static int64_t stop_for(pid_t pid, double ns)
{
	int64_t stopped_ns;

	spinner_await(pid);
	kill(pid, SIGSTOP);
	stopped_ns = (int64_t)clock_now();
	sleep_for(ns);
	kill(pid, SIGCONT);
	return stopped_ns;
}

/* A spinner that was off its CPU at the limit gives less than 0, and one that never ran nothing. */
static void sample_stint(const struct command *command, double limit_ns, enum condition condition,
			 struct samples *past, struct tally *tally)
{
	pid_t pid = spinner_start(command);
	int64_t stopped_ns = condition == STOPPED ? stop_for(pid, limit_ns + 3 * MS) : 0;
	struct outcome outcome = command_finish(pid);
	struct result result = read_result(command, "time");
	int64_t deadline = result.started_ns + (int64_t)limit_ns;

	tally->runs++;
	tally->early += result.wall_ns < (int64_t)limit_ns || outcome.ended_ns < deadline;
	if (trace->last_ns != 0 && stopped_ns < deadline)
		samples_add(past, (double)(trace->last_ns - deadline));
}

/* Its limit is counted from main, in its favour. */
static void sample_timeout(const struct command *command, double limit_ns, enum condition condition,
			   struct samples *past)
{
	pid_t pid = spinner_start(command);

	if (condition == STOPPED)
		stop_for(pid, limit_ns + 3 * MS);
	command_finish(pid);
	if (trace->last_ns != 0)
		samples_add(past, (double)(trace->last_ns - trace->first_ns) - limit_ns);
}

static void measure(const struct limit *limit, enum condition condition, struct tally *tally)
{
	struct command ours =
		in_stint(WORDS("-t", text_of("%.0fms", limit->ns / MS)), WORDS("wall"));
	struct command theirs = in_timeout(limit->ns, WORDS("wall"));
	struct samples our_past = {0}, their_past = {0};

	for (int i = 0; i < limit->runs; i++) {
		sample_stint(&ours, limit->ns, condition, &our_past, tally);
		if (i % RUNS_PER_PEER_RUN == 0)
			sample_timeout(&theirs, limit->ns, condition, &their_past);
	}
	table_add((struct row){
		text_of("past a limit of %.0f ms, %s", limit->ns / MS, condition_names[condition]),
		CLI, figure_of(&our_past), "timeout", figure_of(&their_past),
		.target.p99 = TARGET_NS});
}

static size_t start_load(pid_t *pids)
{
	size_t count = 0;
	cpu_set_t cpus;

	sched_getaffinity(0, sizeof cpus, &cpus);
	for (int cpu = 0; cpu < CPU_SETSIZE; cpu++)
		if (CPU_ISSET(cpu, &cpus) && (pids[count++] = fork_on(cpu)) == 0)
			for (;;)
				clock_now();
	return count;
}

SECTION(wall)
{
	struct tally tally = {0};
	pid_t load[CPU_SETSIZE];

	for (enum condition condition = IDLE; condition <= STOPPED; condition++) {
		size_t loaded = condition == BUSY ? start_load(load) : 0;

		for (size_t i = 0; i < LENGTH(limits); i++)
			measure(&limits[i], condition, &tally);
		for (size_t i = 0; i < loaded; i++) {
			kill(load[i], SIGKILL);
			waitpid(load[i], NULL, 0);
		}
	}
	table_add((struct row){
		"runs ended early", CLI, figure_once((double)tally.early, tally.runs),
		.target = {.condition = "none", .broken = tally.early > 0}, .unit = NUMBER});
}
