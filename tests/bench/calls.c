/* What a call to a warm worker costs, and how soon one that hangs is over. */
#include <sys/mman.h>

#include "tenants.h"

#define TIMEOUT STINT_SEC
#define SHORT_TIMEOUT (2 * STINT_MSEC)

struct rig {
	const char *caller;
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

	must(stint_invoke_with(rig->invoker, &invocation, &result));
	if (result.verdict != verdict)
		errx(1, "stint_invoke: %s: %s", name, stint_verdict_name(result.verdict));
	stint_result_release(&result);
}

static void rig_open(struct rig *rig, const char *caller)
{
	*rig = (struct rig){.caller = caller, .supervisor = supervisor_open(NULL)};
	must(stint_invoker_new(rig->supervisor, NULL, &rig->invoker));
	must(stint_shared_new(rig->invoker, MIB, false, &rig->input));
	must(stint_shared_new(rig->invoker, MIB, true, &rig->output));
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
	size_t burst; /* of stint's calls; the baseline makes at most 50 */
	double pause_ns;
	struct target target;
};

static void time_burst(struct rig *rig, const struct pace *pace, bool ours, struct samples *times)
{
	uint64_t start;

	sleep_for(pace->pause_ns);
	start = clock_now();
	for (size_t i = 0; i < times->burst; i++)
		if (ours)
			call(rig, "nothing", pace->size, TIMEOUT, STINT_OK);
		else if (!baseline_call(&rig->baseline, pace->size, TIMEOUT))
			errx(1, "the baseline failed");
	samples_add(times, since(start) / (double)times->burst);
}

static void report(const struct rig *rig, const char *what, struct samples *ours,
		   struct samples *theirs, struct target target)
{
	table_add((struct row){text_of("%s; caller of %s", what, rig->caller), C_API,
			       figure_of(ours), theirs->count ? "socket, watchdog" : NULL,
			       figure_of(theirs), .target = target});
}

static void measure_pace(struct rig *rig, const struct pace *pace)
{
	struct samples ours = {.burst = pace->burst}, theirs = {.burst = MIN(pace->burst, 50)};

	for (int i = 0; i < (pace->burst > 1 ? 40 : 300); i++) {
		time_burst(rig, pace, true, &ours);
		time_burst(rig, pace, false, &theirs);
	}
	report(rig, pace->name, &ours, &theirs, pace->target);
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
	return since(*ret_deadline);
}

/* With its output in a shared buffer, a call returns only when its worker can write no more. */
static void measure_deadlines(struct rig *rig)
{
	struct samples late = {0}, plain = {0}, shared = {0}, theirs = {0};
	struct rig unshared = *rig;

	unshared.output = NULL;
	for (int i = 0; i < 150; i++) {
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
			samples_add(&theirs, since(deadline));
		}
	}
	report(rig, "deadline to the next result", &plain, &theirs,
	       (struct target){.median = 500 * US});
	report(rig, "the same with shared output", &shared, &theirs,
	       (struct target){.median = 500 * US});
	report(rig, "last instant past the deadline", &late, &(struct samples){0},
	       (struct target){.p99 = 50 * US});
}

static void measure_on_one_cpu(const char *caller)
{
	cpu_set_t all;
	struct rig rig;

	sched_getaffinity(0, sizeof all, &all);
	keep_to_cpu(sched_getcpu());
	rig_open(&rig, caller);
	measure_pace(&rig, &(struct pace){"empty call, on one CPU", 0, 500, 0, {.faster = 3}});
	rig_close(&rig);
	sched_setaffinity(0, sizeof all, &all);
}

static void measure_with(size_t resident, const char *caller)
{
	static const struct pace paces[] = {
		{"empty call, back to back", 0, 20000, 0, {.faster = 50, .median = US}},
		{"empty call, 2 ms apart", 0, 1, 2 * MS, {.faster = 3}},
		{"1 MiB each way, shared", MIB, 20000, 0, {.faster = 20}},
	};
	struct rig rig;
	void *ballast;

	if (!memory_allows(resident, text_of("a caller of %s", caller)))
		return;
	ballast = mmap(NULL, resident, PROT_READ | PROT_WRITE,
		       MAP_PRIVATE | MAP_ANONYMOUS | MAP_POPULATE, -1, 0);
	if (ballast == MAP_FAILED)
		err(1, "cannot grow to %zu bytes", resident);
	rig_open(&rig, caller);
	for (size_t i = 0; i < LENGTH(paces); i++)
		measure_pace(&rig, &paces[i]);
	measure_deadlines(&rig);
	rig_close(&rig);
	measure_on_one_cpu(caller);
	munmap(ballast, resident);
}

SECTION(calls)
{
	measure_with(10 * MIB, "10 MB");
	measure_with(4 * GIB, "4 GB");
}

static void time_warm_calls(const char *supervisor, struct samples *times)
{
	struct rig rig = {.supervisor = supervisor_open(supervisor)};

	must(stint_invoker_new(rig.supervisor, NULL, &rig.invoker));
	for (int round = 0; round < 10; round++)
		time_burst(&rig, &(struct pace){0}, true, times);
	stint_invoker_free(rig.invoker);
	stint_close(rig.supervisor);
}

static void compare_supervisors(void)
{
	struct samples shared = {.burst = 5000}, private = shared;

	for (int i = 0; i < 10; i++) {
		time_warm_calls(NULL, &shared);
		time_warm_calls("private", &private);
	}
	table_add((struct row){"empty call, back to back", STINTD, figure_of(&shared), "private",
			       figure_of(&private), .target.slower = 1.1});
}

SECTION(tenant_calls)
{
	as_tenant("", compare_supervisors);
}
