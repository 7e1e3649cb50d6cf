/*
 * An autotuner for matrix multiplication. It compiles 57 variants, of which one hangs, one crashes
 * and one is wrong, and ranks them. A second run gets its answer from the cache.
 *
 *   cc -O2 -o autotune main.c variants.c $(pkg-config --cflags --libs stint)
 *   ./autotune [SIZE]
 */
#include <stdio.h>
#include <stdlib.h>

#include "variants.h"

#define DEFAULT_SIZE 512
#define SIZE_MAX_ALLOWED 4096

static void print_score(const struct stint_score *score, int size)
{
	printf("%-8s %-8s", score->name, stint_standing_name(score->standing));
	if (score->verdict == STINT_OK)
		printf("%9.3f ms (%.3f to %.3f) %6.1f GFLOP/s, %u run%s",
		       (double)score->median_ns / 1e6, (double)score->low_ns / 1e6,
		       (double)score->high_ns / 1e6,
		       2.0 * size * size * size / (double)score->median_ns, score->runs,
		       score->runs == 1 ? "" : "s");
	else
		printf("%s: %s", stint_verdict_name(score->verdict), score->message);
	puts(score->cached ? " (cached)" : "");
}

static bool tune(stint_invoker *invoker, struct problem *problem)
{
	struct stint_tune_options options = problem_options(problem);
	struct stint_ranking ranking = STINT_INIT(stint_ranking);
	char key[48];
	bool good;

	snprintf(key, sizeof key, "matmul f32 %dx%d", problem->size, problem->size);
	options.key = key;
	if (stint_cache_open(NULL, &options.cache) < 0)
		fprintf(stderr, "autotune: going on without a cache: %s\n", stint_last_error());
	good = stint_tune(invoker, problem->candidates, VARIANTS, &options, &ranking) == 0;
	if (!good || ranking.cache_error)
		fprintf(stderr, "autotune: %s\n", stint_last_error());
	for (size_t i = 0; i < ranking.count; i++)
		print_score(ranking.scores[i], problem->size);
	if (ranking.stopped)
		puts("The tuning was stopped before its end.");
	else if (ranking.fastest)
		printf("Use %s%s.\n", ranking.fastest->name,
		       ranking.clear ? "" : ", though there is no clear winner");
	stint_ranking_release(&ranking);
	stint_cache_close(options.cache);
	return good;
}

int main(int argc, char **argv)
{
	const struct stint_invoker_options stock =
		STINT_INIT(stint_invoker_options, .kind = STINT_WORKER_STOCK);
	char *rest = NULL;
	const long size = argc > 1 ? strtol(argv[1], &rest, 10) : DEFAULT_SIZE;
	stint_supervisor *supervisor = NULL;
	stint_invoker *invoker = NULL;
	struct problem problem = {0};
	bool good;

	if (argc > 2 || (rest && *rest) || size < 1 || size > SIZE_MAX_ALLOWED) {
		fprintf(stderr, "Usage: autotune [SIZE], from 1 to %d\n", SIZE_MAX_ALLOWED);
		return 2;
	}
	good = stint_open(NULL, &supervisor) == 0 &&
	       stint_invoker_new_with(supervisor, NULL, &stock, &invoker) == 0;
	if (!good)
		fprintf(stderr, "autotune: %s\n", stint_last_error());
	good = good && problem_prepare(supervisor, invoker, (int)size, &problem) &&
	       tune(invoker, &problem);
	problem_free(&problem);
	stint_invoker_free(invoker);
	stint_close(supervisor);
	return !good;
}
