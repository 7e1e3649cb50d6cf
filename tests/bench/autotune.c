/* stint_tune on the variants of examples/autotune, beside the usual rule for a time limit. */
#include "../../examples/autotune/variants.h"
#include "bench.h"

#define SIZE 512
#define RUNS 10
#define MARGIN (2 * STINT_SEC)

/* The median after a warm-up, or INFINITY once a run has failed. */
static double time_plainly(stint_invoker *invoker, struct problem *problem, size_t index,
			   uint64_t limit_ns)
{
	const struct stint_tune_options options = problem_options(problem);
	const struct stint_invocation invocation =
		STINT_INIT(stint_invocation, .name = problem->names[index], .input = options.input,
			   .input_size = options.input_size, .timeout_ns = limit_ns,
			   .output = options.output, .output_capacity = options.output_capacity);
	struct samples times = {0};

	for (int run = 0; run <= RUNS; run++) {
		CLEANUP(stint_result_release) struct stint_result result = STINT_INIT(stint_result);

		must(stint_invoke_with(invoker, &invocation, &result));
		if (result.verdict != STINT_OK || !options.check(index, &result, problem))
			return INFINITY;
		if (run > 0)
			samples_add(&times, (double)result.function_ns);
	}
	return median(&times);
}

static size_t tune_plainly(stint_invoker *invoker, struct problem *problem)
{
	double best = INFINITY;
	size_t winner = 0;

	for (size_t i = 0; i < VARIANTS; i++) {
		const double time = time_plainly(invoker, problem, i,
						 isinf(best) ? 0 : (uint64_t)best + MARGIN);

		winner = time < best ? i : winner;
		best = fmin(best, time);
	}
	return winner;
}

static void compare(stint_invoker *invoker, struct problem *problem, size_t theirs, double their_ns)
{
	const struct stint_tune_options options = problem_options(problem);
	struct stint_ranking ranking = STINT_INIT(stint_ranking);
	const uint64_t started = clock_now();
	enum stint_standing standing = STINT_UNTIMED;
	double our_ns;

	if (stint_tune(invoker, problem->candidates, VARIANTS, &options, &ranking) < 0 ||
	    !ranking.fastest)
		errx(1, "no variant won: %s", stint_last_error());
	our_ns = since(started);
	for (size_t i = 0; i < ranking.count; i++)
		if (ranking.scores[i]->candidate == theirs)
			standing = ranking.scores[i]->standing;
	table_add((struct row){
		text_of("ranking %d matrix products; %s wins", VARIANTS, ranking.fastest->name),
		C_API, figure_once(our_ns, 1), "best + 2 s", figure_once(their_ns, 1),
		.target = {.faster = 10,
			   .condition = "same winner or a tie",
			   .broken = standing > STINT_TIED}});
	stint_ranking_release(&ranking);
}

SECTION(autotune)
{
	const struct stint_invoker_options stock =
		STINT_INIT(stint_invoker_options, .kind = STINT_WORKER_STOCK);
	stint_supervisor *supervisor = supervisor_open(NULL);
	stint_invoker *invoker;
	struct problem problem;
	uint64_t started;
	size_t theirs;
	double their_ns;

	must(stint_invoker_new_with(supervisor, NULL, &stock, &invoker));
	if (!problem_prepare(supervisor, invoker, SIZE, &problem))
		_exit(1);
	started = clock_now();
	theirs = tune_plainly(invoker, &problem);
	their_ns = since(started);
	compare(invoker, &problem, theirs, their_ns);
	problem_free(&problem);
	stint_invoker_free(invoker);
	stint_close(supervisor);
}
