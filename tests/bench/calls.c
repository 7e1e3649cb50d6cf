/* What a call to a warm worker costs, and how soon one that hangs is over. */
#include <stint.h>
#include <sys/mman.h>

#include "bench.h"

#define TIMEOUT STINT_SEC
#define SHORT_TIMEOUT (2 * STINT_MSEC)

struct rig {
	stint_supervisor *supervisor;
	stint_invoker *invoker;
	struct baseline baseline;
	void *input, *output;
};

/* It gives as many bytes as it gets and touches none, as the baseline's worker does. */
static int nothing(stint_call *call, void *data)
{
	size_t size;

	(void)data;
	stint_call_input(call, &size);
	return size > 0 && !stint_call_output(call, size);
}

static int hang(stint_call *call, void *data)
{
	size_t size;
	volatile uint64_t *last_instant =
		stint_call_input(call, &size) && size ? stint_call_output(call, size) : NULL;

	(void)data;
	while (last_instant)
		*last_instant = clock_now();
	return 0;
}

void calls_serve(int argc, char **argv)
{
	if (argc == 2 && streq(argv[1], BASELINE_ARGUMENT))
		baseline_serve();
	stint_register("nothing", nothing, NULL, NULL);
	stint_register("hang", hang, NULL, NULL);
	stint_worker_main(argc, argv);
}

static void call(struct rig *rig, const char *name, size_t size, uint64_t timeout_ns,
		 enum stint_verdict verdict)
{
	const struct stint_invocation invocation = STINT_INIT(
		stint_invocation, .name = name, .input = size ? rig->input : NULL,
		.input_size = size, .timeout_ns = timeout_ns, .output = size ? rig->output : NULL,
		.output_capacity = rig->output ? size : 0);
	struct stint_result result = STINT_INIT(stint_result);

	if (stint_invoke_with(rig->invoker, &invocation, &result) < 0)
		errx(1, "stint_invoke: %s", stint_last_error());
	if (result.verdict != verdict)
		errx(1, "stint_invoke: %s: %s", name, stint_verdict_name(result.verdict));
	stint_result_release(&result);
}

static void rig_open(struct rig *rig)
{
	*rig = (struct rig){0};
	if (stint_open(NULL, &rig->supervisor) < 0 ||
	    stint_invoker_new(rig->supervisor, NULL, &rig->invoker) < 0 ||
	    stint_shared_new(rig->invoker, MIB, false, &rig->input) < 0 ||
	    stint_shared_new(rig->invoker, MIB, true, &rig->output) < 0)
		errx(1, "%s", stint_last_error());
	call(rig, "nothing", MIB, TIMEOUT, STINT_OK);
	baseline_call(&rig->baseline, 0, TIMEOUT);
}

static void rig_close(struct rig *rig)
{
	baseline_stop(&rig->baseline);
	stint_invoker_free(rig->invoker);
	stint_close(rig->supervisor);
}

struct pace {
	const char *name;
	size_t size;
	int burst; /* of stint's calls; the baseline makes at most 50 */
	double pause_ns, ratio, most_ns;
};

static double time_burst(struct rig *rig, const struct pace *pace, bool ours)
{
	const int count = ours ? pace->burst : MIN(pace->burst, 50);
	uint64_t start;

	sleep_for(pace->pause_ns);
	start = clock_now();
	for (int i = 0; i < count; i++)
		if (ours)
			call(rig, "nothing", pace->size, TIMEOUT, STINT_OK);
		else if (!baseline_call(&rig->baseline, pace->size, TIMEOUT))
			errx(1, "the baseline failed");
	return (double)(clock_now() - start) / count;
}

static void measure_pace(struct rig *rig, const struct pace *pace)
{
	const int rounds = pace->burst > 1 ? 40 : 300;
	struct samples ours = {0}, theirs = {0};

	for (int i = 0; i < rounds; i++) {
		samples_add(&ours, time_burst(rig, pace, true));
		samples_add(&theirs, time_burst(rig, pace, false));
	}
	print_row(&(struct row){
		pace->name, (size_t)(rounds * pace->burst), median(&ours), "baseline",
		median(&theirs),
		text_of("ratio >= %g%s", pace->ratio, pace->most_ns > 0 ? ", 1 us" : ""),
		median(&theirs) >= pace->ratio * median(&ours) &&
			(pace->most_ns == 0 || median(&ours) <= pace->most_ns)});
}

/* From just before the call, which is a little earlier than its deadline counts from. */
static double time_recovery(struct rig *rig, uint64_t *ret_deadline)
{
	sleep_for(20 * MS);
	/* A worker finds a function at its first call, which must not count here. */
	call(rig, "hang", 0, TIMEOUT, STINT_OK);
	call(rig, "nothing", MIB, TIMEOUT, STINT_OK);
	*ret_deadline = clock_now() + SHORT_TIMEOUT;
	call(rig, "hang", sizeof(uint64_t), SHORT_TIMEOUT, STINT_TIME);
	call(rig, "nothing", 0, TIMEOUT, STINT_OK);
	return (double)(clock_now() - *ret_deadline);
}

static void print_recovery(const char *name, struct samples *ours, struct samples *theirs)
{
	print_row(&(struct row){name, ours->count, median(ours), "baseline", median(theirs),
				"<= 500 us", median(ours) <= 500 * US});
}

/* With its output in a shared buffer, a call returns only when its worker can write no more. */
static void measure_deadlines(struct rig *rig)
{
	struct samples late = {0}, plain = {0}, shared = {0}, theirs = {0};
	struct rig unshared = *rig;

	unshared.output = NULL;
	for (int i = 0; i < 300; i++) {
		uint64_t deadline;

		samples_add(&plain, time_recovery(&unshared, &deadline));
		samples_add(&shared, time_recovery(rig, &deadline));
		sleep_for(MS);
		samples_add(&late, (double)(int64_t)(*(volatile uint64_t *)rig->output - deadline));
		if (i % 10 == 0) {
			sleep_for(20 * MS);
			deadline = clock_now() + SHORT_TIMEOUT;
			baseline_call(&rig->baseline, SIZE_MAX, SHORT_TIMEOUT);
			baseline_call(&rig->baseline, 0, TIMEOUT);
			samples_add(&theirs, (double)(clock_now() - deadline));
		}
	}
	print_recovery("deadline to the next result", &plain, &theirs);
	print_recovery("the same, with shared output", &shared, &theirs);
	print_row(&(struct row){"last instant past it, p99", late.count, percentile(&late, 99), "",
				NAN, "<= 50 us", percentile(&late, 99) <= 50 * US});
}

static void measure_on_one_cpu(void)
{
	cpu_set_t all, one;
	struct rig rig;

	CPU_ZERO(&one);
	CPU_SET(sched_getcpu(), &one);
	if (sched_getaffinity(0, sizeof all, &all) < 0 ||
	    sched_setaffinity(0, sizeof one, &one) < 0)
		err(1, "cannot keep to one CPU");
	rig_open(&rig);
	measure_pace(&rig, &(struct pace){"empty, on one CPU", 0, 500, 0, 3, 0});
	rig_close(&rig);
	sched_setaffinity(0, sizeof all, &all);
}

static void measure_with(size_t resident, const char *title)
{
	static const struct pace paces[] = {
		{"empty, back to back", 0, 20000, 0, 50, US},
		{"empty, 2 ms apart", 0, 1, 2 * MS, 3, 0},
		{"1 MiB each way, shared", MIB, 20000, 0, 20, 0},
	};
	void *ballast = mmap(NULL, resident, PROT_READ | PROT_WRITE,
			     MAP_PRIVATE | MAP_ANONYMOUS | MAP_POPULATE, -1, 0);
	struct rig rig;

	if (ballast == MAP_FAILED)
		err(1, "cannot grow to %zu bytes", resident);
	print_heading(
		title,
		"The baseline has a socket and a watchdog thread a call, and forks and executes its worker.");
	rig_open(&rig);
	for (size_t i = 0; i < LENGTH(paces); i++)
		measure_pace(&rig, &paces[i]);
	measure_deadlines(&rig);
	rig_close(&rig);
	measure_on_one_cpu();
	munmap(ballast, resident);
}

SECTION(calls)
{
	measure_with(
		10 * MIB,
		"calls: the median time of stint_invoke with a timeout, from a caller of 10 MB");
	if ((uint64_t)sysconf(_SC_AVPHYS_PAGES) * (uint64_t)sysconf(_SC_PAGESIZE) > 5 * GIB)
		measure_with(4 * GIB, "calls: the same from a caller of 4 GB");
	else
		puts("Not measured from a caller of 4 GB, since less than 5 GB are free.");
}
