/* How far the reported CPU time is from the program's own clocks. */
#include "bench.h"

static const struct load {
	const char *name, *mode;
	int workers;
	double ns;
	int runs;
} loads[] = {
	{"1 thread", "threads", 1, 1 * MS, 100},       {"1 thread", "threads", 1, 10 * MS, 50},
	{"1 thread", "threads", 1, 100 * MS, 15},      {"8 threads", "threads", 8, 100 * MS, 15},
	{"8 processes", "processes", 8, 100 * MS, 15},
};

/* A program with work and one without, and by how much each one's report exceeds its clocks. */
struct pair {
	struct command commands[2];
	struct samples excess[2];
};

static void sample(struct pair *pair, bool by_report)
{
	for (size_t i = 0; i < LENGTH(pair->commands); i++) {
		const struct command *command = &pair->commands[i];
		struct outcome outcome = command_finish(spinner_start(command));
		int64_t reported = by_report ? read_result(command, "ok").cpu_ns : outcome.cpu_ns;

		if (outcome.status != 0)
			command_explain(command);
		samples_add(&pair->excess[i], (double)(reported - trace->cpu_total_ns));
	}
}

/* The empty program's excess is its exec and its exit. */
static struct figure error_of(struct pair *pair)
{
	const double exec_and_exit = median(&pair->excess[1]);
	struct samples errors = {0};

	for (size_t i = 0; i < pair->excess[0].count; i++)
		samples_add(&errors, fabs(pair->excess[0].values[i] - exec_and_exit));
	return figure_of(&errors);
}

static void measure(const struct load *load)
{
	const char *const *work = WORDS(load->mode, text_of("%d", load->workers),
					text_of("%.0f", load->ns / load->workers));
	const char *const *none = WORDS("threads", "1", "0");
	const char *const *options = WORDS("-t", "10s", "--cores", load->workers > 1 ? "all" : "1");
	struct pair ours = {.commands = {in_stint(options, work), in_stint(options, none)}};
	struct pair theirs = {.commands = {in_timeout(1e4 * MS, work), in_timeout(1e4 * MS, none)}};

	for (int i = 0; i < load->runs; i++) {
		sample(&ours, true);
		sample(&theirs, false);
	}
	table_add((struct row){
		text_of("error of the CPU time, %.0f ms in %s", load->ns / MS, load->name), CLI,
		error_of(&ours), "wait4", error_of(&theirs),
		.target.median = MAX(load->ns / 100, 100 * US)});
}

SECTION(accuracy)
{
	for (size_t i = 0; i < LENGTH(loads); i++)
		measure(&loads[i]);
}
