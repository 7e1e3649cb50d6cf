/* How much CPU time a tree gets past its limit. */
#include "bench.h"

#define LIMIT_NS (20 * MS)
#define TARGET_NS_PER_CORE (200 * US)
#define RUNS 160
/* isolate looks at its clocks ten times a second, so its runs are long. */
#define RUNS_PER_PEER_RUN 20

static const struct shape {
	const char *name, *mode;
	size_t workers;
	const char *cores;
} shapes[] = {
	{"1 thread", "threads", 1, "1"},        {"8 threads", "threads", 8, "1"},
	{"8 processes", "processes", 8, "1"},   {"8 threads", "threads", 8, "all"},
	{"8 processes", "processes", 8, "all"},
};

static double past_limit(void)
{
	int64_t used = 0;

	for (size_t i = 0; i < WORKERS_MAX; i++)
		used += trace->workers[i].cpu_ns;
	return (double)used - LIMIT_NS;
}

/* isolate shows directories only, and its uid may have no way into the build folder. */
static struct command in_isolate(const struct command *isolate, const char *const *arguments)
{
	struct command command = {.in_isolate_view = true};

	if (isolate->count == 0)
		return command;
	run_or_die(WORDS("install", spinner_path, "share/spinner"));
	command_add(&command, isolate->words);
	command_add(&command, WORDS(text_of("--time=%f", LIMIT_NS / STINT_SEC),
				    text_of("--dir=/share=%s/share:rw", scratch_path), "--",
				    "/share/spinner", "/share/trace"));
	command_add(&command, arguments);
	return command;
}

static void sample_isolate(const struct command *command, struct samples *past)
{
	memset(trace, 0, sizeof *trace);
	if (isnan(command_try(command, 1)) || trace->first_ns == 0)
		command_explain(command);
	samples_add(past, past_limit());
}

static void measure(const struct shape *shape, const struct command *isolate)
{
	const char *const *arguments =
		WORDS(shape->mode, text_of("%zu", shape->workers), "10000000000");
	const struct command ours = in_stint(
		WORDS("-c", text_of("%.0fms", LIMIT_NS / MS), "-t", "10s", "--cores", shape->cores),
		arguments);
	const struct command theirs = in_isolate(isolate, arguments);
	struct samples our_past = {0}, their_past = {0}, exec = {0};
	size_t cores = 0;

	for (int i = 0; i < RUNS; i++) {
		struct result result;

		command_finish(spinner_start(&ours));
		result = read_result(&ours, "cpu-time");
		cores = MIN(result.cpu_count, shape->workers);
		samples_add(&our_past, past_limit());
		/* The limit counts the exec, which the spinner cannot time. Both bound it. */
		samples_add(&exec,
			    (double)MIN(trace->first_ns - result.started_ns, trace->cpu_before_ns));
		if (theirs.count && i % RUNS_PER_PEER_RUN == 0)
			sample_isolate(&theirs, &their_past);
	}
	table_add((struct row){text_of("past a limit of 20 ms, %s on %zu core%s", shape->name,
				       cores, cores == 1 ? "" : "s"),
			       CLI, figure_mapped(figure_of(&our_past), 1, median(&exec)),
			       "isolate", figure_of(&their_past),
			       .target.p99 = (double)cores * TARGET_NS_PER_CORE});
}

SECTION(cpu)
{
	const struct command isolate = isolate_command("--run", true);

	for (size_t i = 0; i < LENGTH(shapes); i++)
		measure(&shapes[i], &isolate);
}
