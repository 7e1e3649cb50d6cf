/* Runs the pages' fragments of C, each among the variables that it takes for granted. */
#include <pthread.h>

#include "support/functions.h"

TEST(stint_init_sets_the_size_and_the_named_fields)
{
#include "manual/stint.3-1"

	expect_true(spec.size == sizeof spec && spec.time_ns == 2 * STINT_SEC && !spec.pids);
}

TEST(the_spec_lets_a_box_write_to_build)
{
#include "manual/stint_spec.3-1"

	need_cgroup("memory");
	shell_ok("mkdir -m 777 build");
	expect_ending(library_run(supervisor_open(), WORDS("touch", "made"), &spec), STINT_OK);
	expect_true(file_exists("build/made"));
}

TEST(progress_is_shown_until_a_job_ends)
{
	const char *const *command = WORDS("sleep", "0.5");
	struct stint_spec spec = STINT_INIT(stint_spec);
	struct stint_report report = STINT_INIT(stint_report);
	stint_supervisor *supervisor = supervisor_open();
	int shown = 0;

#define show_progress() (shown++)
#include "manual/stint_run.3-1"

	expect_ending(&report, STINT_OK);
	expect_at_least(shown, 1);
	stint_report_release(&report);
}

static const struct stint_cache_options cache_options =
	STINT_INIT(stint_cache_options, .directory = "cache");

/* Gives 1 if it measured, and 0 if the cache knew. */
static int measure_once(stint_supervisor *supervisor, stint_cache *cache)
{
	const char *const *command = WORDS("./tiled");
	struct stint_spec spec = STINT_INIT(stint_spec);
	struct stint_report report = STINT_INIT(stint_report);
	int r;

#include "manual/stint_cache.3-1"

	expect_success(r);
	r = report.verdict == STINT_OK;
	stint_report_release(&report);
	return r;
}

TEST(a_claimed_measurement_is_taken_once)
{
	stint_supervisor *supervisor = supervisor_open();
	stint_cache *cache;

	shell_ok("cp /bin/true tiled");
	expect_success(stint_cache_open(&cache_options, &cache));
	assert_int_equal(measure_once(supervisor, cache), 1);
	assert_int_equal(measure_once(supervisor, cache), 0);
	stint_cache_close(cache);
}

#include "manual/stint_join.3-1"

TEST(the_rule_keeps_the_least_time)
{
	struct stint_cache_key key =
		STINT_INIT(stint_cache_key, .key = "k", .name = "n", .join = least);
	struct stint_cache_entry entry = STINT_INIT(stint_cache_entry);
	const uint64_t times[] = {5, 3, 4};
	stint_cache *cache;

	expect_success(stint_cache_open(&cache_options, &cache));
	for (size_t i = 0; i < LENGTH(times); i++)
		expect_success(
			stint_cache_put(cache, &key,
					&(struct stint_cache_entry)STINT_INIT(
						stint_cache_entry, .verdict = STINT_OK,
						.data = &times[i], .data_size = sizeof *times)));
	assert_int_equal(stint_cache_get(cache, &key, &entry), 1);
	assert_int_equal(*(const uint64_t *)entry.data, 3);
	stint_cache_entry_release(&entry);
	stint_cache_close(cache);
}

struct cache {
	pthread_mutex_t mutex;
};

#include "manual/stint_fork.3-1"

TEST(a_cache_is_registered_while_it_lives)
{
	struct cache *cache = calloc(1, sizeof *cache);

	assert_non_null(cache);
#define stint_fork_register(...) expect_success(stint_fork_register(__VA_ARGS__))
#define stint_fork_unregister(...) expect_success(stint_fork_unregister(__VA_ARGS__))
#include "manual/stint_fork.3-2"
}

TEST(a_thread_and_its_buffer_are_on_one_node)
{
	const size_t size = 4096;
	const int node = stint_memory_node(&size);

#include "manual/stint_host.3-1"

	memset(buffer, 1, size);
	assert_int_equal(stint_memory_node(buffer), node);
	stint_memory_free(buffer);
	expect_success(stint_thread_set_node(STINT_ANY_NODE));
}

static int double_int(stint_call *call, void *data)
{
	(void)data;
	*(int *)stint_call_output(call, sizeof(int)) =
		2 * *(const int *)stint_call_input(call, NULL);
	return 0;
}

static int dawdle(stint_call *call, void *data)
{
	sleep_ns(slow_ms(20));
	return double_int(call, data);
}

TEST(the_readme_calls_a_function)
{
	stint_invoker *invoker = invoker_open(NULL, NULL);
	struct stint_result result = STINT_INIT(stint_result);
	const int x = 21;

	/* A loaded machine may miss the example's limit. */
	for (int tries = 0; tries < 100 && !result.data; tries++) {
		stint_result_release(&result);
#include "manual/README.md-c-1"
	}
	expect_result(&result, STINT_OK);
	assert_int_equal(*(const int *)result.data, 42);
	stint_result_release(&result);
}

TEST(the_faster_sort_is_named)
{
	stint_invoker *invoker = invoker_open(NULL, NULL);
	const int numbers[] = {3, 1, 2};
	const char *printed = "";

#undef printf
#define printf(...) (printed = format(__VA_ARGS__))
#include "manual/stint_tune.3-1"

	expect_contains(printed, "radix sort");
}

int main(int argc, char **argv)
{
	stint_register("twice", double_int, NULL, NULL);
	stint_register("radix sort", double_int, NULL, NULL);
	stint_register("quicksort", dawdle, NULL, NULL);
	stint_worker_main(argc, argv);
	return tests_main();
}
