/* The rest of what workers do, as payloads, pools and fields of candidates grow. */
#include <dlfcn.h>
#include <fcntl.h>
#include <sys/mman.h>

#include "series.h"
#include "tenants.h"

#define TIMEOUT (60 * STINT_SEC)

static enum interface via = C_API;
static stint_supervisor *supervisor;
static stint_invoker *invoker;
static struct stint_invocation invocation =
	STINT_INIT(stint_invocation, .name = "nothing", .timeout_ns = TIMEOUT);
static struct baseline baseline;

static double finish_call(uint64_t start, struct stint_result *result)
{
	if (result->verdict != STINT_OK)
		errx(1, "a call failed: %s", result->message);
	stint_result_release(result);
	return since(start);
}

static double time_call(uint64_t size)
{
	struct stint_result result = STINT_INIT(stint_result);
	const uint64_t start = clock_now();

	invocation.input_size = size;
	return stint_invoke_with(invoker, &invocation, &result) < 0 ? NAN
								    : finish_call(start, &result);
}

static double time_pending_call(uint64_t size)
{
	struct stint_result result = STINT_INIT(stint_result);
	const uint64_t start = clock_now();
	stint_pending *pending;

	invocation.input_size = size;
	must(stint_invoke_start(invoker, &invocation, &pending));
	must(stint_pending_wait(pending, STINT_FOREVER, &result));
	stint_pending_free(pending);
	return finish_call(start, &result);
}

static double time_baseline(uint64_t size)
{
	const uint64_t start = clock_now();

	return baseline_call(&baseline, size, TIMEOUT) ? since(start) : NAN;
}

static void measure_copies(void)
{
	static const uint64_t sizes[] = {0, 100 * MIB, GIB}, small[] = {4 * KIB, MIB};
	struct series copies = {"stint_invoke, copied each way", .via = via,
				.peer = "socket, watchdog"};
	struct series pending = {"stint_invoke_start, copied each way", .via = via,
				 .peer = copies.peer};
	/* Only what a call may copy is backed by memory. */
	char *input = mmap(NULL, 10 * GIB, PROT_READ | PROT_WRITE,
			   MAP_PRIVATE | MAP_ANONYMOUS | MAP_NORESERVE, -1, 0);

	if (input == MAP_FAILED)
		err(1, "mmap");
	time_baseline(0);
	invocation.input = memset(input, 1, GIB);
	for (size_t i = 0; i < LENGTH(small); i++)
		table_add((struct row){series_label(&copies, small[i]), via,
				       repeat(time_call, small[i]), copies.peer,
				       .theirs = repeat(time_baseline, small[i])});
	series_measure(copies, sizes, time_call, time_baseline);
	series_refuse(&copies, 10 * GIB, time_call);
	series_measure(pending, (uint64_t[]){0, 10 * MIB, 100 * MIB}, time_pending_call,
		       time_baseline);
	invocation.figures = true;
	table_add((struct row){"stint_invoke, with CPU and scheduler figures", via,
			       repeat(time_call, 0), copies.peer,
			       .theirs = repeat(time_baseline, 0)});
	invocation.figures = false;
	munmap(input, 10 * GIB);
	baseline_stop(&baseline);
}

/* One buffer serves both ways, since all of it is in memory from the start. */
static void measure_shared(uint64_t most)
{
	if (!memory_allows(most, "a large shared buffer"))
		return;
	must(stint_shared_new(invoker, most, true, &invocation.output));
	invocation.input = invocation.output;
	invocation.output_capacity = most;
	/* The worker maps it now. */
	time_call(1);
	series_measure(
		(struct series){"stint_invoke, shared and untouched", .via = via, .flat = true},
		(uint64_t[]){1, most / 10, most}, time_call, NULL);
	invocation.output = NULL;
	invocation.output_capacity = 0;
}

static void measure_payloads(void)
{
	supervisor = supervisor_open(NULL);
	must(stint_invoker_new(supervisor, NULL, &invoker));
	if (memory_allows(6 * GIB, "payloads of 1 GiB"))
		measure_copies();
	stint_invoker_kill(invoker);
	measure_shared(via == STINTD ? 1000 * MIB : 10 * GIB);
	stint_invoker_free(invoker);
	stint_close(supervisor);
}

SECTION(payloads)
{
	measure_payloads();
	via = STINTD;
	as_tenant("", measure_payloads);
}

static double time_pool(uint64_t workers)
{
	const struct stint_invoker_options options =
		STINT_INIT(stint_invoker_options, .workers = (uint32_t)workers);
	const uint64_t start = clock_now();
	stint_invoker *pool;

	must(stint_invoker_new_with(supervisor, NULL, &options, &pool));
	stint_invoker_free(pool);
	return since(start);
}

/* libm stands for any shared object, and fegetround for a function that gives 0. */
static double time_loads(uint64_t count)
{
	const uint64_t start = clock_now();
	AUTO_CLOSE int fd = -1;
	Dl_info library;

	if (!dladdr(dlsym(RTLD_NEXT, "fegetround"), &library) ||
	    (fd = open(library.dli_fname, O_RDONLY | O_CLOEXEC)) < 0)
		errx(1, "cannot find libm");
	for (uint64_t i = 0; i < count; i++) {
		invocation.name = text_of("loaded %ju", (uintmax_t)i);
		must(stint_invoker_load(invoker, invocation.name, fd, "fegetround"));
		if (isnan(time_call(0)))
			errx(1, "%s", stint_last_error());
	}
	for (uint64_t i = 0; i < count; i++)
		must(stint_invoker_unload(invoker, text_of("loaded %ju", (uintmax_t)i)));
	return since(start);
}

static struct stint_candidate candidates[10 * STINT_CANDIDATES_MAX];

static double try_tuning(uint64_t count)
{
	const struct stint_tune_options options =
		STINT_INIT(stint_tune_options, .min_runs = 10, .max_runs = 10);
	CLEANUP(stint_ranking_release) struct stint_ranking ranking = STINT_INIT(stint_ranking);
	const uint64_t start = clock_now();

	return stint_tune(invoker, candidates, count, &options, &ranking) < 0 ? NAN : since(start);
}

static void measure_workers(void)
{
	const struct series tuning = {"stint_tune, 10 runs each", "candidates", .via = via};

	supervisor = supervisor_open(NULL);
	/* stintd runs 8 boxes on a core. */
	series_measure((struct series){"stint_invoker_new and free", "workers", .via = via},
		       via == STINTD ? (uint64_t[]){1, 2, 8} : (uint64_t[]){1, 10, 100}, time_pool,
		       NULL);
	must(stint_invoker_new(supervisor, NULL, &invoker));
	series_measure(tuning, (uint64_t[]){2, 1000, STINT_CANDIDATES_MAX}, try_tuning, NULL);
	series_refuse(&tuning, LENGTH(candidates), try_tuning);
	series_measure((struct series){"stint_invoker_load, call, unload", "objects", .via = via},
		       (uint64_t[]){1, 20, 200}, time_loads, NULL);
	stint_invoker_free(invoker);
	stint_close(supervisor);
}

SECTION(workers)
{
	for (size_t i = 0; i < LENGTH(candidates); i++)
		candidates[i] = (struct stint_candidate)STINT_INIT(
			stint_candidate, .name = text_of("%zu", i), .function = "nothing");
	measure_workers();
	via = STINTD;
	as_tenant("", measure_workers);
}
