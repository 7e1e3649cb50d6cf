/* `stint bench` beside hyperfine: how soon it finds a winner, and how often it is right. */
#include <jansson.h>
#include <sys/wait.h>

#include "bench.h"

#define RESULTS_FILE "results.json"
#define FIELD 20
#define TRIALS 100
#define COMMAND_NS (10 * MS)

struct answer {
	double elapsed_ns;
	double mean_ns, median_ns; /* of the first command */
	size_t fastest;
	bool clear;
};

static struct answer ask(const char *const *tool, const char *const *commands)
{
	struct command command = {0};
	struct answer answer;
	json_t *all, *result;
	double least = INFINITY;
	size_t index;

	command_add(&command, tool);
	command_add(&command, WORDS("-N", "--export-json", RESULTS_FILE));
	command_add(&command, commands);
	answer = (struct answer){.elapsed_ns = command_time(&command)};
	all = json_load_file(RESULTS_FILE, 0, NULL);
	answer.clear = json_is_integer(json_object_get(all, "winner"));
	json_array_foreach(json_object_get(all, "results"), index, result)
	{
		const json_t *median = json_object_get(result, "median");

		if (index == 0) {
			answer.mean_ns = 1e9 * json_number_value(json_object_get(result, "mean"));
			answer.median_ns = 1e9 * json_number_value(median);
		}
		if (json_is_number(median) && json_number_value(median) < least) {
			least = json_number_value(median);
			answer.fastest = index;
		}
	}
	json_decref(all);
	return answer;
}

#define STINT(...) WORDS(stint_path, "bench", ##__VA_ARGS__)

static const char *work_of(double steps)
{
	return text_of("%s %.0f", work_path, steps);
}

/* A command that takes this long in all. */
static const char *work_for(double ns)
{
	static const double steps = 1e7;
	static double idle_ns, step_ns;

	if (step_ns == 0) {
		idle_ns = ask(STINT("-r", "30"), WORDS(work_of(0))).median_ns;
		step_ns =
			(ask(STINT("-r", "30"), WORDS(work_of(steps))).median_ns - idle_ns) / steps;
	}
	return work_of(fmax(ns - idle_ns, 0) / step_ns);
}

static bool has_hyperfine(void)
{
	if (succeeds(WORDS("hyperfine", "--version")))
		return true;
	table_skip("hyperfine", "it is not on PATH");
	return false;
}

/*
 * hyperfine runs each command alone, so its time does not depend on their order. It gets its own
 * least number of runs, where by default it would give each command 3 s.
 */
SECTION(field)
{
	static const struct {
		const char *name;
		size_t start, stride;
	} orders[] = {
		{"fastest first", 0, 1}, {"slowest first", FIELD - 1, FIELD - 1}, {"mixed", 12, 7}};
	const char *sorted[FIELD + 1] = {0}, *commands[FIELD + 1] = {0};
	struct answer theirs;

	if (!has_hyperfine())
		return;
	for (size_t i = 0; i < FIELD; i++)
		sorted[i] = work_for(MS * pow(1000, (double)i / (FIELD - 1)));
	theirs = ask(WORDS("hyperfine", "--runs", "10"), sorted);
	for (size_t order = 0; order < LENGTH(orders); order++) {
		struct answer ours;
		bool same;

		for (size_t i = 0; i < FIELD; i++)
			commands[i] =
				sorted[(orders[order].start + i * orders[order].stride) % FIELD];
		ours = ask(STINT(), commands);
		same = ours.clear && commands[ours.fastest] == sorted[theirs.fastest];
		table_add((struct row){
			text_of("ranking 20 commands of 1 ms to 1 s, %s", orders[order].name), CLI,
			figure_once(ours.elapsed_ns, 1), "hyperfine -r 10",
			figure_once(theirs.elapsed_ns, 1),
			.target = {.faster = 10, .condition = "same winner", .broken = !same}});
	}
}

static pid_t start_rival(int cpu, double burst_ns)
{
	const pid_t pid = fork_on(cpu);

	if (pid != 0)
		return pid;
	for (;;) {
		const uint64_t end = clock_now() + (uint64_t)(2 * burst_ns * drand48());

		while (clock_now() < end)
			;
		sleep_for(2 * burst_ns * drand48());
	}
}

/* Each tool is held against its own figure on the quiet core. */
SECTION(rival)
{
	static const double bursts_ns[] = {2 * MS, 20 * MS, 200 * MS};
	const int cpu = sched_getcpu();
	const char *const *ours = STINT("--cpuset", text_of("%d", cpu));
	const char *const *theirs = WORDS("taskset", "-c", text_of("%d", cpu), "hyperfine");
	const char *const *command = WORDS(work_for(COMMAND_NS));
	double our_quiet, their_quiet;

	if (!has_hyperfine())
		return;
	our_quiet = ask(ours, command).median_ns;
	their_quiet = ask(theirs, command).mean_ns;
	for (size_t i = 0; i < LENGTH(bursts_ns); i++) {
		const pid_t rival = start_rival(cpu, bursts_ns[i]);
		const double our_error = fabs(ask(ours, command).median_ns - our_quiet);
		const double their_error = fabs(ask(theirs, command).mean_ns - their_quiet);

		kill(rival, SIGKILL);
		waitpid(rival, NULL, 0);
		table_add((struct row){
			text_of("error for 10 ms, beside bursts of %.0f ms", bursts_ns[i] / MS),
			CLI, figure_once(our_error, 1), "hyperfine", figure_once(their_error, 1),
			.target.faster = 2});
	}
}

/* Counts the trials with a clear winner: any, if the two are the same, and else the right one. */
static int count_winners(const char *const *tool, const char *fast, const char *slow)
{
	int found = 0;

	for (size_t trial = 0; trial < TRIALS; trial++) {
		const size_t place = trial % 2;
		const struct answer answer =
			ask(tool, WORDS(place ? slow : fast, place ? fast : slow));

		found += answer.clear && (fast == slow || answer.fastest == place);
	}
	return found;
}

SECTION(equals)
{
	const char *command = work_for(2 * MS);
	const int found = count_winners(STINT("--budget", "250ms"), command, command);

	table_add((struct row){"equal commands of 2 ms called different, --budget 250ms", CLI,
			       figure_once(found, TRIALS), .target.median = 5, .unit = NUMBER});
}

SECTION(gap)
{
	const int found = count_winners(STINT(), work_for(COMMAND_NS), work_for(1.03 * COMMAND_NS));

	table_add((struct row){
		"commands of 10 and 10.3 ms told apart", CLI, figure_once(found, TRIALS),
		.target = {.condition = ">= 95", .broken = found < 95}, .unit = NUMBER});
}
