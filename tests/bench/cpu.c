/* How much CPU time a tree gets past its limit. */
#include "bench.h"

#define LIMIT_NS (20 * MS)
#define TARGET_NS_PER_CORE (200 * US)
#define RUNS 200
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
static void add_isolate_spinner(struct command *isolate, const char *const *arguments)
{
	command_add(isolate, WORDS(text_of("--time=%f", LIMIT_NS / STINT_SEC),
				   text_of("--dir=/share=%s/share:rw", scratch_path), "--",
				   "/share/spinner", "/share/trace"));
	command_add(isolate, arguments);
}

static void sample_isolate(const struct command *command, struct samples *past)
{
	isolate_enter();
	command_finish(spinner_start(command));
	if (trace->first_ns == 0)
		command_explain(command);
	isolate_leave();
	samples_add(past, past_limit());
}

static void measure(const struct shape *shape, const struct command *isolate)
{
	const char *const *arguments =
		WORDS(shape->mode, text_of("%zu", shape->workers), "10000000000");
	struct command ours = in_stint(
		WORDS("-c", text_of("%.0fms", LIMIT_NS / MS), "-t", "10s", "--cores", shape->cores),
		arguments);
	struct command theirs = isolate ? *isolate : (struct command){0};
	struct samples our_past = {0}, their_past = {0}, exec = {0};
	double p99, target;
	size_t cores = 0;

	add_isolate_spinner(&theirs, arguments);
	for (int i = 0; i < RUNS; i++) {
		struct result result;

		command_finish(spinner_start(&ours));
		result = read_result(&ours, "cpu-time");
		cores = MIN(result.cpu_count, shape->workers);
		samples_add(&our_past, past_limit());
		/* The limit counts the exec, which the spinner cannot time. Both of these bound it.
		 */
		samples_add(&exec,
			    (double)MIN(trace->first_ns - result.started_ns, trace->cpu_before_ns));
		if (isolate && i % RUNS_PER_PEER_RUN == 0)
			sample_isolate(&theirs, &their_past);
	}
	p99 = percentile(&our_past, 99) + median(&exec);
	target = (double)cores * TARGET_NS_PER_CORE;
	print_row(&(struct row){
		text_of("%s on %zu core%s: p99", shape->name, cores, cores == 1 ? "" : "s"), RUNS,
		p99, "isolate", percentile(&their_past, 99), text_of("<= %.0f us", target / US),
		p99 <= target});
	print_row(&(struct row){"  median", RUNS, median(&our_past) + median(&exec), "isolate",
				median(&their_past), NULL, false});
}

SECTION(cpu)
{
	struct command isolate = {0};
	bool with_isolate;

	print_heading("cpu: the tree's CPU time past a limit of 20 ms",
		      "By the workers' own clocks, plus the median exec for stint. isolate is not "
		      "pinned, and runs 10 times.");
	with_isolate = isolate_prefix(&isolate);
	if (with_isolate)
		run_or_die(WORDS("install", spinner_path, "share/spinner"));
	for (size_t i = 0; i < LENGTH(shapes); i++)
		measure(&shapes[i], with_isolate ? &isolate : NULL);
}
