/* `stint bench` beside hyperfine: how soon it finds a winner, and how often it is right. */
#include <jansson.h>
#include <libgen.h>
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
	const uint64_t started = clock_now();
	struct answer answer;
	json_t *all, *result;
	double least = INFINITY;
	size_t index;

	command_add(&command, tool);
	command_add(&command, WORDS("-N", "--export-json", RESULTS_FILE));
	command_add(&command, commands);
	run_or_die(command.words);
	answer = (struct answer){.elapsed_ns = (double)(clock_now() - started)};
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
	return text_of("%s/work %.0f", dirname((char *)text_of("%s", spinner_path)), steps);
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
	struct command command = {{"hyperfine", "--version"}, 2};

	if (command_succeeds(&command))
		return true;
	puts("  hyperfine is not installed");
	return false;
}

/* hyperfine runs each command alone, so its time does not depend on their order. */
SECTION(field)
{
	static const struct {
		const char *name;
		size_t start, stride;
	} orders[] = {
		{"fastest first", 0, 1}, {"slowest first", FIELD - 1, FIELD - 1}, {"mixed", 12, 7}};
	const char *sorted[FIELD + 1] = {0}, *commands[FIELD + 1] = {0};
	struct answer theirs;

	print_heading("Ranking a wide field",
		      "The time to rank 20 commands of 1 ms to 1 s, with each tool's defaults.");
	if (!has_hyperfine())
		return;
	for (size_t i = 0; i < FIELD; i++)
		sorted[i] = work_for(MS * pow(1000, (double)i / (FIELD - 1)));
	theirs = ask(WORDS("hyperfine"), sorted);
	for (size_t order = 0; order < LENGTH(orders); order++) {
		struct answer ours;
		bool same;

		for (size_t i = 0; i < FIELD; i++)
			commands[i] =
				sorted[(orders[order].start + i * orders[order].stride) % FIELD];
		ours = ask(STINT(), commands);
		same = ours.clear && commands[ours.fastest] == sorted[theirs.fastest];
		print_row(&(struct row){
			text_of("%s, %s winner", orders[order].name, same ? "same" : "ANOTHER"), 1,
			ours.elapsed_ns, "hyperfine", theirs.elapsed_ns, "ratio >= 10",
			same && 10 * ours.elapsed_ns <= theirs.elapsed_ns});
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

	print_heading(
		"Ranking beside a rival",
		"The error in the figure that each tool shows for a command of 10 ms, while a rival takes\nhalf of its core in bursts.");
	if (!has_hyperfine())
		return;
	for (size_t i = 0; i < LENGTH(bursts_ns); i++) {
		const double our_quiet = ask(ours, command).median_ns;
		const double their_quiet = ask(theirs, command).mean_ns;
		const pid_t rival = start_rival(cpu, bursts_ns[i]);
		const double our_error = fabs(ask(ours, command).median_ns - our_quiet);
		const double their_error = fabs(ask(theirs, command).mean_ns - their_quiet);

		kill(rival, SIGKILL);
		waitpid(rival, NULL, 0);
		print_row(&(struct row){text_of("bursts of about %.0f ms", bursts_ns[i] / MS), 1,
					our_error, "hyperfine", their_error, "ratio >= 2",
					2 * our_error <= their_error});
	}
}

/* Counts the trials with a clear winner: any, if the two are the same, and else the right one. */
static void try_pair(const char *const *tool, const char *fast, const char *slow)
{
	struct samples times = {0};
	int found = 0;

	for (size_t trial = 0; trial < TRIALS; trial++) {
		const size_t place = trial % 2;
		const struct answer answer =
			ask(tool, WORDS(place ? slow : fast, place ? fast : slow));

		found += answer.clear && (fast == slow || answer.fastest == place);
		samples_add(&times, answer.elapsed_ns);
	}
	print_row(&(struct row){text_of(fast == slow ? "called different: %d" : "found: %d", found),
				TRIALS, median(&times), "", NAN,
				fast == slow ? "at most 5" : "at least 95",
				fast == slow ? found <= 5 : found >= 95});
}

SECTION(equals)
{
	const char *command = work_for(COMMAND_NS);

	print_heading(
		"Ranking equals",
		"One command of 10 ms, twice, and the median time for a trial. The budget is 500 ms.");
	try_pair(STINT("--budget", "500ms"), command, command);
}

SECTION(gap)
{
	print_heading("Ranking a close pair",
		      "Commands of 10 and 10.3 ms, and the median time for a trial.");
	try_pair(STINT(), work_for(COMMAND_NS), work_for(1.03 * COMMAND_NS));
}
