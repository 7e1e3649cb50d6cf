/* stint_tune: the track on which functions race. */
#include "base/clock.h"
#include "base/error.h"
#include "lib/invoke/invoker.h"
#include "lib/sized.h"
#include "lib/tune/tuning.h"

#define DEFAULT_TIMEOUT (60 * STINT_SEC)
#define DEFAULT_BUDGET STINT_SEC
#define PATIENCE STINT_SEC
/* Far from where sums of times overflow. A worker may state any. */
#define TIME_MAX ((int64_t)(365 * (86400 * STINT_SEC)))

static int fail(struct attempt *attempt, enum stint_verdict verdict, const char *message)
{
	attempt->verdict = verdict;
	attempt->message = strdup(message);
	return attempt->message ? 0 : error_no_memory();
}

static int take_result(const struct tuning *tuning, size_t index, uint64_t limit_ns,
		       const struct stint_result *result, struct attempt *attempt)
{
	const struct stint_tune_options *options = &tuning->options;
	const int64_t times[] = {[STINT_CLOCK_FUNCTION] = result->function_ns,
				 [STINT_CLOCK_WALL] = result->wall_ns,
				 [STINT_CLOCK_STATED] = result->stated_ns};

	attempt->lap = (struct lap){
		.time_ns = MIN(times[options->clock], TIME_MAX),
		.wall_ns = result->wall_ns,
		/* An init and a check have a limit of their own. */
		.cut = result->verdict == STINT_TIME && result->wall_ns >= 0 &&
		       (result->function_ns < 0 || (uint64_t)result->function_ns > limit_ns),
	};
	lap_observe(&attempt->lap, &result->sched);
	/* The rest of the loss fell outside the function, while the two sides woke each other. */
	if (options->clock == STINT_CLOCK_FUNCTION && result->function_ns >= 0)
		attempt->lap.lost_ns =
			MAX(attempt->lap.lost_ns - (result->wall_ns - result->function_ns), 0);
	attempt->chilled = result->verdict != STINT_OK && result->verdict != STINT_FAILED &&
			   result->verdict != STINT_WRONG;
	if (result->verdict != STINT_OK)
		return fail(attempt, result->verdict, result->message);
	if (options->check && !options->check(index, result, options->data))
		return fail(attempt, STINT_WRONG, "the check rejected its result");
	if (attempt->lap.time_ns < 0)
		return fail(attempt, STINT_FAILED, "it stated no time: call stint_call_state_time");
	return 0;
}

static int call_candidate(void *data, size_t index, uint64_t limit_ns, struct attempt *attempt)
{
	const struct tuning *tuning = data;
	const struct stint_candidate *candidate = &tuning->candidates[index];
	const struct stint_invocation invocation =
		STINT_INIT(stint_invocation, .name = candidate->function, .input = candidate->input,
			   .input_size = candidate->input_size, .timeout_ns = limit_ns,
			   .output = tuning->options.output,
			   .output_capacity = tuning->options.output_capacity, .figures = true);
	CLEANUP(stint_result_release) struct stint_result result = STINT_INIT(stint_result);
	const uint64_t started = clock_now();
	int r;

	/* Or one that wrote nothing would pass the check with its predecessor's answer. */
	if (invocation.output)
		memset(invocation.output, 0, invocation.output_capacity);
	r = stint_invoke_with(tuning->invoker, &invocation, &result);
	if (r < 0)
		return error_wrap(r, "cannot call the candidate \"%.200s\"", candidate->name);
	r = take_result(tuning, index, limit_ns, &result, attempt);
	attempt->cost_ns = clock_now() - started;
	return r;
}

static bool tell_progress(void *data, size_t settled)
{
	const struct tuning *tuning = data;

	return !tuning->options.progress ||
	       tuning->options.progress(settled, tuning->count, tuning->options.data);
}

static int import_options(const struct stint_tune_options *theirs, struct stint_tune_options *ret)
{
	int r = theirs ? sized_check_input(theirs, stint_tune_options) : 0;

	if (r < 0)
		return r;
	*ret = theirs ? *theirs : (struct stint_tune_options){0};
	if (ret->clock > STINT_CLOCK_STATED)
		return error_set(EINVAL, "the clock is not one of enum stint_clock");
	if (MAX(ret->warmups, MAX(ret->min_runs, ret->max_runs)) > STINT_RUNS_MAX)
		return error_set(ERANGE, "a number of runs is more than the limit of %d",
				 STINT_RUNS_MAX);
	if (ret->max_runs && ret->min_runs > ret->max_runs)
		return error_set(EINVAL, "min_runs is more than max_runs");
	if (ret->cache && (!ret->key || !*ret->key))
		return error_set(
			EINVAL, "a cache needs a key that stands for the input, such as its shape");
	return 0;
}

static int compare_names(const void *a, const void *b)
{
	return strcmp(*(const char *const *)a, *(const char *const *)b);
}

static int check_names_differ(const struct tuning *tuning)
{
	AUTO_FREE const char **sorted = calloc(tuning->count, sizeof *sorted);

	if (!sorted)
		return error_no_memory();
	memcpy(sorted, tuning->names, tuning->count * sizeof *sorted);
	qsort(sorted, tuning->count, sizeof *sorted, compare_names);
	for (size_t i = 1; i < tuning->count; i++)
		if (streq(sorted[i - 1], sorted[i]))
			return error_set(EEXIST, "two candidates have the name \"%.200s\"",
					 sorted[i]);
	return 0;
}

/* The caller's struct may be of a later version, and so longer than this one. */
static int import_candidates(const struct stint_candidate *theirs, struct tuning *tuning)
{
	if (!theirs || tuning->count == 0 || tuning->count > STINT_CANDIDATES_MAX)
		return error_set(EINVAL, "give from 1 to %d candidates", STINT_CANDIDATES_MAX);
	tuning->candidates = calloc(tuning->count, sizeof *tuning->candidates);
	tuning->names = calloc(tuning->count, sizeof *tuning->names);
	if (!tuning->candidates || !tuning->names)
		return error_no_memory();
	for (size_t i = 0; i < tuning->count; i++) {
		const struct stint_candidate *given =
			(const void *)((const char *)theirs + i * theirs->size);
		struct stint_candidate *candidate = &tuning->candidates[i];
		int r = sized_check_input(given, stint_candidate);

		if (r >= 0 && (!given->name || !*given->name))
			r = error_set(
				EINVAL,
				"it has no name: initialise it with STINT_INIT(stint_candidate, .name = ...)");
		if (r < 0)
			return error_wrap(r, "candidate %zu", i);
		*candidate = *given;
		tuning->names[i] = candidate->name;
		candidate->function = candidate->function ?: candidate->name;
		if (!candidate->input) {
			candidate->input = tuning->options.input;
			candidate->input_size = tuning->options.input_size;
		}
	}
	return check_names_differ(tuning);
}

static int prepare_race(struct tuning *tuning)
{
	const struct stint_tune_options *options = &tuning->options;
	const bool stoppable = tuning->invoker->options.kind != STINT_WORKER_NONE;
	const struct race_rules rules = {
		.warmups = options->warmups ?: 1,
		.min_runs = options->min_runs,
		.max_runs = options->max_runs,
		.limit_ns = MIN(options->timeout_ns
					?: stoppable ? DEFAULT_TIMEOUT
						     : 0,
				(uint64_t)TIME_MAX),
		.budget_ns = options->budget_ns ?: DEFAULT_BUDGET,
		.patience_ns = PATIENCE,
		.cold_ns = options->cold_ns,
		.seed = clock_now(),
		.no_cutoff = options->no_cutoff,
		.unstoppable = !stoppable,
		.keep_disturbed = options->keep_disturbed,
		.stated = options->clock == STINT_CLOCK_STATED,
	};

	return race_init(
		&tuning->race, tuning->count, &rules,
		&(struct track){call_candidate, .progress = tell_progress, .data = tuning});
}

static int rank(struct tuning *tuning, struct stint_ranking *ranking)
{
	struct recall *recall = NULL;
	int r = tuning->options.cache ? recall_open(tuning, &recall) : 0;

	while (r >= 0 && (r = race_run(&tuning->race)) >= 0 && recall_review(recall))
		;
	if (r >= 0 && (r = ranking_fill(&tuning->race, tuning->names, ranking)) >= 0 &&
	    (r = recall_fill(recall, ranking)) >= 0) {
		ranking->cache_error = recall_store(recall, ranking);
		ranking_sort(ranking);
	}
	recall_free(recall);
	return r;
}

int stint_tune(stint_invoker *invoker, const struct stint_candidate *candidates, size_t count,
	       const struct stint_tune_options *options, struct stint_ranking *ranking)
{
	struct tuning tuning = {.invoker = invoker, .count = count};
	struct stint_ranking made = {0};
	int r = invoker_check(invoker) ?: sized_check_output(ranking, stint_ranking);

	if (r >= 0 && (r = import_options(options, &tuning.options)) >= 0 &&
	    (r = import_candidates(candidates, &tuning)) >= 0 && (r = prepare_race(&tuning)) >= 0)
		r = rank(&tuning, &made);
	if (r < 0)
		stint_ranking_release(&made);
	else
		*ranking = made;
	race_free(&tuning.race);
	free(tuning.candidates);
	free(tuning.names);
	return MIN(r, 0);
}
