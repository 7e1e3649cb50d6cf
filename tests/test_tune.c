/* stint_tune, with real workers and a real cache. */
#include <pthread.h>
#include <stint/tune.h>
#include <sys/stat.h>

#include "support/support.h"

/* What a candidate is to do. */
struct part {
	int64_t sleep_ns;
	int64_t first_sleep_ns; /* more, the first time in each worker */
	int64_t stated_ns;
	enum {
		ANSWERS,
		HANGS,
		CRASHES,
		FAILS,
		ERRS,
		IS_SILENT
	} manner;
	int padding;
};

static int act(stint_call *call, void *data)
{
	const struct part *part = stint_call_input(call, NULL);
	int *answer = stint_call_output(call, sizeof *answer);
	static bool warm;

	(void)data;
	if (part->sleep_ns || part->first_sleep_ns)
		sleep_ns(part->sleep_ns + (warm ? 0 : part->first_sleep_ns));
	warm |= part->first_sleep_ns > 0;
	while (part->manner == HANGS)
		*(volatile int *)answer = -1;
	if (part->manner == CRASHES)
		raise(SIGKILL);
	if (part->stated_ns)
		stint_call_state_time(call, (uint64_t)part->stated_ns);
	if (part->manner != IS_SILENT)
		*answer = part->manner == ERRS ? 41 : 42;
	return part->manner == FAILS ? stint_call_fail(call, "no such tile") : 0;
}

#define ACTOR(label, ...)                                                                          \
	STINT_INIT(stint_candidate, .name = (label), .function = "act",                            \
		   .input = &(struct part){__VA_ARGS__}, .input_size = sizeof(struct part))
#define OPTIONS(...)                                                                               \
	((struct stint_tune_options){.size = sizeof(struct stint_tune_options), __VA_ARGS__})

static _Atomic int calls[8];

static bool is_42(size_t candidate, const struct stint_result *result, void *data)
{
	(void)data;
	calls[candidate]++;
	return *(const int *)result->data == 42;
}

static void free_invoker(void *invoker)
{
	stint_invoker_free(invoker);
}

static stint_invoker *invoker_of(enum stint_worker_kind kind, const struct stint_spec *spec)
{
	const struct stint_invoker_options options =
		STINT_INIT(stint_invoker_options, .kind = kind);
	stint_invoker *invoker;

	expect_success(stint_invoker_new_with(supervisor_open(), spec, &options, &invoker));
	defer(free_invoker, invoker);
	return invoker;
}

static void close_cache(void *cache)
{
	stint_cache_close(cache);
}

static struct stint_tune_options with_cache(void)
{
	const struct stint_cache_options place =
		STINT_INIT(stint_cache_options, .directory = "cache");
	struct stint_tune_options options =
		OPTIONS(.key = "problem", .cold_ns = MS(50), .max_runs = 10);

	expect_success(stint_cache_open(&place, &options.cache));
	defer(close_cache, options.cache);
	return options;
}

static void release_ranking(void *ranking)
{
	stint_ranking_release(ranking);
}

static struct stint_ranking *tune(stint_invoker *invoker, const struct stint_candidate *candidates,
				  size_t count, struct stint_tune_options options)
{
	struct stint_ranking *ranking = keep(calloc(1, sizeof *ranking));

	ranking->size = sizeof *ranking;
	defer(release_ranking, ranking);
	expect_success(stint_tune(invoker, candidates, count, &options, ranking));
	expect_success(ranking->cache_error);
	return ranking;
}

/* "name:verdict", in the order of the ranking, with a star for what came from the cache. */
static const char *outline(const struct stint_ranking *ranking)
{
	const char *all = "";

	for (size_t i = 0; i < ranking->count; i++) {
		const struct stint_score *score = ranking->scores[i];

		all = format("%s%s%s:%s%s", all, i ? " " : "", score->name,
			     score->standing == STINT_CUT_OFF ? "cut"
							      : stint_verdict_name(score->verdict),
			     score->cached ? "*" : "");
	}
	return all;
}

TEST(each_way_to_lose_is_shown_as_what_it_is)
{
	const struct stint_candidate candidates[] = {
		ACTOR("hangs", .manner = HANGS),      ACTOR("quick", .manner = ANSWERS),
		ACTOR("silent", .manner = IS_SILENT), ACTOR("crashes", .manner = CRASHES),
		ACTOR("fails", .manner = FAILS),      ACTOR("errs", .manner = ERRS),
	};
	stint_invoker *invoker = invoker_of(STINT_WORKER_SELF, NULL);
	struct stint_tune_options options =
		OPTIONS(.check = is_42, .output_capacity = sizeof(int), .max_runs = 10);
	const struct stint_ranking *ranking;

	expect_success(stint_shared_new(invoker, sizeof(int), true, &options.output));
	ranking = tune(invoker, candidates, LENGTH(candidates), options);
	expect_equal(outline(ranking),
		     "quick:ok hangs:cut silent:wrong crashes:signal fails:failed errs:wrong");
	expect_true(ranking->clear && ranking->fastest->candidate == 1);
	expect_between(ranking->fastest->median_ns, ranking->fastest->low_ns,
		       ranking->fastest->high_ns);
	expect_equal(ranking->scores[4]->message, "no such tile");
}

TEST(a_winner_that_is_cold_in_each_new_worker_survives_the_cuts_of_others)
{
	const struct stint_candidate candidates[] = {ACTOR("steady", .sleep_ns = slow_ms(20)),
						     ACTOR("hangs", .manner = HANGS),
						     ACTOR("lazy", .first_sleep_ns = slow_ms(100))};
	const struct stint_ranking *ranking =
		tune(invoker_of(STINT_WORKER_SELF, NULL), candidates, 3,
		     OPTIONS(.cold_ns = slow_ms(300), .max_runs = 10));

	expect_equal(outline(ranking), "lazy:ok steady:ok hangs:cut");
	expect_between(ranking->fastest->max_ns, 0, slow_ms(99));
}

TEST(functions_can_be_ranked_by_the_time_that_they_state)
{
	const struct stint_candidate candidates[] = {
		ACTOR("high", .stated_ns = 9000), ACTOR("mute", .stated_ns = 0),
		ACTOR("low", .sleep_ns = MS(3), .stated_ns = 700),
		ACTOR("absurd", .stated_ns = INT64_MAX)};

	for (int here = 0; here <= 1; here++) {
		const struct stint_ranking *ranking =
			tune(invoker_of(here ? STINT_WORKER_NONE : STINT_WORKER_SELF, NULL),
			     candidates, 4, OPTIONS(.clock = STINT_CLOCK_STATED, .max_runs = 12));

		expect_equal(outline(ranking), "low:ok high:ok absurd:ok mute:failed");
		expect_between(ranking->fastest->median_ns, 700, 700);
	}
}

TEST(equals_have_no_clear_winner)
{
	const struct stint_candidate candidates[] = {ACTOR("a", .stated_ns = 500),
						     ACTOR("b", .stated_ns = 500)};
	const struct stint_ranking *ranking = tune(invoker_of(STINT_WORKER_SELF, NULL), candidates,
						   2, OPTIONS(.clock = STINT_CLOCK_STATED));

	expect_true(ranking->fastest && !ranking->clear);
	expect_equal(stint_standing_name(ranking->scores[1]->standing), "tied");
}

static bool stop_at_once(size_t settled, size_t count, void *data)
{
	(void)data;
	return settled > count;
}

TEST(a_tuning_that_is_stopped_gives_what_it_has_and_stores_no_standing)
{
	const struct stint_candidate candidates[] = {ACTOR("a", .sleep_ns = 0)};
	stint_invoker *invoker = invoker_of(STINT_WORKER_SELF, NULL);
	struct stint_tune_options options = with_cache();

	options.progress = stop_at_once;
	expect_true(tune(invoker, candidates, 1, options)->stopped);
	options.progress = NULL;
	expect_equal(outline(tune(invoker, candidates, 1, options)), "a:ok");
}

TEST(the_cache_answers_again_and_races_a_newcomer_only_against_the_best)
{
	const struct stint_candidate candidates[] = {
		ACTOR("good", .stated_ns = 200), ACTOR("poor", .stated_ns = 900),
		ACTOR("hangs", .manner = HANGS), ACTOR("crashes", .manner = CRASHES),
		ACTOR("new", .stated_ns = 300)};
	stint_invoker *invoker = invoker_of(STINT_WORKER_SELF, NULL);
	struct stint_tune_options options = with_cache();

	options.clock = STINT_CLOCK_STATED;
	options.keep_disturbed = true;
	expect_equal(outline(tune(invoker, candidates, 4, options)),
		     "good:ok poor:ok hangs:cut crashes:signal");
	expect_equal(outline(tune(invoker, candidates, 4, options)),
		     "good:ok* poor:ok* hangs:cut* crashes:signal*");
	expect_equal(outline(tune(invoker, candidates, 5, options)),
		     "good:ok new:ok poor:ok* hangs:cut* crashes:signal*");
	expect_between(tune(invoker, candidates, 5, options)->fastest->median_ns, 200, 200);
	/* Without the winner, what lost to it proves nothing. */
	expect_equal(outline(tune(invoker, candidates + 1, 1, options)), "poor:ok");

	options.refresh = true;
	expect_equal(outline(tune(invoker, candidates, 2, options)), "good:ok poor:ok");
}

TEST(another_key_input_check_device_or_placement_gets_no_old_answer)
{
	const struct stint_candidate candidates[] = {ACTOR("a", .sleep_ns = 0),
						     ACTOR("a", .sleep_ns = 1)};
	stint_invoker *invoker = invoker_of(STINT_WORKER_SELF, NULL);
	struct stint_tune_options options = with_cache(), others[] = {options, options, options};

	tune(invoker, candidates, 1, options);
	expect_equal(outline(tune(invoker, candidates + 1, 1, options)), "a:ok");
	others[0].key = "another";
	others[1].device = "another";
	others[2].check = is_42;
	for (size_t i = 0; i < LENGTH(others); i++)
		expect_equal(outline(tune(invoker, candidates, 1, others[i])), "a:ok");
	expect_equal(outline(tune(invoker, candidates, 1, options)), "a:ok*");
	expect_equal(outline(tune(invoker_of(STINT_WORKER_SELF, SPEC(.node = "0")), candidates, 1,
				  options)),
		     "a:ok");
}

TEST(a_cached_tuning_in_the_callers_process_leaves_its_stdin_open)
{
	const struct stint_candidate candidate = ACTOR("a", .sleep_ns = 0);
	struct stat before, after;

	expect_success(fstat(STDIN_FILENO, &before));
	tune(invoker_of(STINT_WORKER_NONE, NULL), &candidate, 1, with_cache());
	expect_success(fstat(STDIN_FILENO, &after));
	assert_int_equal(after.st_ino, before.st_ino);
}

TEST(a_part_of_the_options_input_is_another_input)
{
	const struct part parts[2] = {0};
	struct stint_candidate candidate =
		STINT_INIT(stint_candidate, .name = "a", .function = "act", .input = parts,
			   .input_size = sizeof parts);
	stint_invoker *invoker = invoker_of(STINT_WORKER_NONE, NULL);
	struct stint_tune_options options = with_cache();

	options.input = parts;
	options.input_size = sizeof parts;
	tune(invoker, &candidate, 1, options);
	expect_equal(outline(tune(invoker, &candidate, 1, options)), "a:ok*");
	candidate.input_size = sizeof *parts;
	expect_equal(outline(tune(invoker, &candidate, 1, options)), "a:ok");
}

TEST(a_failure_is_remembered_with_its_limit)
{
	const struct stint_candidate candidates[] = {ACTOR("slow", .sleep_ns = MS(60))};
	static const struct {
		int timeout_ms;
		const char *outline;
	} steps[] = {{20, "slow:time"}, {10, "slow:time*"}, {60000, "slow:ok"}, {30, "slow:time"}};
	stint_invoker *invoker = invoker_of(STINT_WORKER_SELF, NULL);
	struct stint_tune_options options = with_cache();

	options.max_runs = 1;
	for (size_t i = 0; i < LENGTH(steps); i++) {
		options.timeout_ns = MS(steps[i].timeout_ms);
		expect_equal(outline(tune(invoker, candidates, 1, options)), steps[i].outline);
	}
}

TEST(a_rebuilt_kernel_gets_no_old_answer)
{
	const struct stint_candidate kernel = STINT_INIT(stint_candidate, .name = "kernel");
	static const char *const builds[][2] = {
		{"1", "kernel:failed"}, {"0", "kernel:ok"}, {"0", "kernel:ok*"}};
	stint_invoker *invoker = invoker_of(STINT_WORKER_STOCK, NULL);
	const struct stint_tune_options options = with_cache();

	for (size_t i = 0; i < LENGTH(builds); i++) {
		shell_ok(
			"echo 'int kernel(void) { return %s; }' >k.c && gcc -shared -fPIC -o k.so k.c",
			builds[i][0]);
		expect_success(stint_invoker_load(
			invoker, "kernel", keep_fd(open("k.so", O_RDONLY | O_CLOEXEC)), NULL));
		expect_equal(outline(tune(invoker, &kernel, 1, options)), builds[i][1]);
		expect_success(stint_invoker_unload(invoker, "kernel"));
	}
}

struct tuner {
	pthread_t thread;
	stint_invoker *invoker;
	struct stint_tune_options options;
	bool answered;
};

static void *tune_aside(void *data)
{
	const struct stint_candidate candidate = ACTOR("a", .sleep_ns = MS(5));
	struct stint_ranking ranking = STINT_INIT(stint_ranking);
	struct tuner *tuner = data;

	tuner->answered =
		stint_tune(tuner->invoker, &candidate, 1, &tuner->options, &ranking) == 0 &&
		ranking.clear;
	stint_ranking_release(&ranking);
	return NULL;
}

TEST(callers_that_want_one_key_at_once_share_one_measurement)
{
	stint_invoker *invoker = invoker_of(STINT_WORKER_SELF, NULL);
	struct tuner tuners[4];

	calls[0] = 0;
	for (size_t i = 0; i < LENGTH(tuners); i++) {
		tuners[i] = (struct tuner){.invoker = invoker, .options = with_cache()};
		tuners[i].options.check = is_42;
		tuners[i].options.keep_disturbed = true;
	}
	for (size_t i = 0; i < LENGTH(tuners); i++)
		pthread_create(&tuners[i].thread, NULL, tune_aside, &tuners[i]);
	for (size_t i = 0; i < LENGTH(tuners); i++)
		pthread_join(tuners[i].thread, NULL);
	for (size_t i = 0; i < LENGTH(tuners); i++)
		expect_true(tuners[i].answered);
	expect_between(calls[0], 11, 11);
}

static void expect_refusal(const struct stint_candidate *candidates, size_t count,
			   struct stint_tune_options options, const char *cause)
{
	struct stint_ranking ranking = STINT_INIT(stint_ranking);

	expect_true(stint_tune(invoker_of(STINT_WORKER_NONE, NULL), candidates, count, &options,
			       &ranking) < 0);
	expect_contains(stint_last_error(), cause);
	expect_true(!ranking.scores);
}

TEST(bad_arguments_are_refused_with_their_cause)
{
	const struct stint_candidate twins[] = {ACTOR("a", .sleep_ns = 0),
						ACTOR("a", .sleep_ns = 0)};
	const struct stint_candidate unknown = STINT_INIT(stint_candidate, .name = "unknown");
	struct stint_tune_options keyless = with_cache();

	keyless.key = NULL;
	expect_refusal(twins, 0, OPTIONS(), "from 1 to 10000");
	expect_refusal(twins, 2, OPTIONS(), "two candidates have the name \"a\"");
	expect_refusal(&(struct stint_candidate){.name = "a"}, 1, OPTIONS(),
		       "STINT_INIT(stint_candidate");
	expect_refusal(&unknown, 1, OPTIONS(), "\"unknown\"");
	expect_refusal(twins, 1, OPTIONS(.min_runs = 5, .max_runs = 2), "min_runs");
	expect_refusal(twins, 1, OPTIONS(.timeout_ns = 1), "cannot be stopped");
	expect_refusal(twins, 1, (struct stint_tune_options){0}, "STINT_INIT(stint_tune_options)");
	expect_refusal(twins, 1, keyless, "needs a key");
}

TEST(the_autotuner_sees_through_its_faulty_variants)
{
	const char *source = getenv("STINT_TEST_SOURCE"), *ranking;

	skip_unless(source, "needs the source tree");
	skip_unless(!*shell("ldd $BUILD/lib/libstint.so | grep asan")->out,
		    "a sanitized library needs a sanitized host");
	shell_ok(
		"gcc -std=c11 -Wall -Wextra -Wpedantic -Werror -I$BUILD/include -o autotune %s/examples/autotune/*.c "
		"-L$BUILD/lib -Wl,-rpath,$BUILD/lib -lstint",
		source);
	ranking = shell_ok("XDG_CACHE_HOME=$PWD ./autotune 40 | tr -s ' '");
	expect_contains(ranking, "hangs cut-off");
	expect_contains(ranking, "crashes broken signal");
	expect_contains(ranking, "wrong broken wrong");
	expect_contains(ranking, "\nUse ");
}

int main(int argc, char **argv)
{
	stint_register("act", act, NULL, NULL);
	stint_worker_main(argc, argv);
	return tests_main();
}
