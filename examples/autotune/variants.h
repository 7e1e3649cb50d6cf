/* Ways to multiply two square matrices, compiled at run time, and a problem to try them on. */
#pragma once

#include <stint.h>
#include <stint/tune.h>

/* Six orders of the loops with nine sizes of tile, and three that are faulty. */
#define VARIANTS (6 * 9 + 3)

struct problem {
	int size;
	size_t matrix_bytes;
	float *factors; /* both, in a shared buffer */
	float *product; /* shared too */
	float *expected;
	char names[VARIANTS][24];
	struct stint_candidate candidates[VARIANTS];
};

/* Compiles each variant in a box, and loads it. Says on stderr why it gives false. */
bool problem_prepare(stint_supervisor *supervisor, stint_invoker *invoker, int size,
		     struct problem *problem);
void problem_free(struct problem *problem);

/* Options for stint_tune, with the input and a check of the product. */
struct stint_tune_options problem_options(struct problem *problem);
