/* SPDX-License-Identifier: MIT */
/* Finding the fastest of several functions. See stint_tune(3). */
#ifndef STINT_TUNE_H
#define STINT_TUNE_H

#include <stint/cache.h>
#include <stint/invoke.h>

#ifdef __cplusplus
extern "C" {
#endif

#define STINT_CANDIDATES_MAX 10000
#define STINT_RUNS_MAX 1000000

struct stint_candidate {
	size_t size;
	const char *name;
	const char *function; /* NULL: the name */
	const void *input;    /* NULL: that of the options */
	size_t input_size;
	const char *code; /* for the cache; NULL: a digest of the function's own */
};

/* Which of a result's times is ranked. */
enum stint_clock {
	STINT_CLOCK_FUNCTION,
	STINT_CLOCK_WALL,
	STINT_CLOCK_STATED,
};

/* In the order of a ranking. */
enum stint_standing {
	STINT_FIRST,
	STINT_TIED, /* not shown to be slower than the first */
	STINT_SLOWER,
	STINT_CUT_OFF,
	STINT_BROKEN,  /* its verdict says how */
	STINT_UNTIMED, /* the tuning was stopped before that */
};

/* Zero, false and NULL mean the default. */
struct stint_tune_options {
	size_t size;

	const void *input;
	size_t input_size;
	void *output; /* as in struct stint_invocation */
	size_t output_capacity;
	enum stint_clock clock;

	uint64_t timeout_ns; /* for one call: 60 s */
	uint64_t budget_ns;  /* for telling close candidates apart: 1 s */
	uint64_t cold_ns;    /* how much longer a first call may take: 1 s over the count */
	uint32_t warmups;    /* 1 */
	uint32_t min_runs;   /* 10, and fewer for one that is far behind */
	uint32_t max_runs;
	bool no_cutoff;
	bool keep_disturbed;

	/* Both run in the calling thread, after each call, and give false for wrong, or to stop. */
	bool (*check)(size_t candidate, const struct stint_result *result, void *data);
	bool (*progress)(size_t settled, size_t count, void *data);
	void *data;

	stint_cache *cache;
	const char *key;    /* what stands for the options' input there */
	const char *device; /* as in struct stint_cache_key */
	bool refresh;       /* measure again whatever it holds */
};

/* A figure that is not known is STINT_UNKNOWN. */
struct stint_score {
	size_t size;
	size_t candidate; /* its index */
	char *name;
	enum stint_standing standing;
	enum stint_verdict verdict;
	char *message; /* NULL unless it is cut off or broken */

	int64_t median_ns;
	int64_t low_ns, high_ns; /* the median's 95% confidence interval */
	int64_t mean_ns, deviation_ns, min_ns, max_ns;
	int64_t cut_ns; /* the longest that it ran before it was stopped */

	uint32_t runs;      /* behind the figures */
	uint32_t retaken;   /* disturbed, and left out */
	uint32_t disturbed; /* among the runs, for want of others */
	uint32_t cut_runs;  /* among the runs, each as long as it was allowed */
	bool cached;
};

struct stint_ranking {
	size_t size;
	struct stint_score **scores; /* the best first */
	size_t count;
	const struct stint_score *fastest; /* NULL if none worked */
	bool clear;                        /* it is faster than each of the others */
	bool stopped;
	int cache_error; /* a negative errno if the scores could not be stored */
};

/*
 * Returns 0 with a ranking, whatever the candidates did, or a negative errno if they could not be
 * called. The options may be NULL.
 */
STINT_API int stint_tune(stint_invoker *invoker, const struct stint_candidate *candidates,
			 size_t count, const struct stint_tune_options *options,
			 struct stint_ranking *ranking);

/* Takes NULL, and a ranking that was never filled. */
STINT_API void stint_ranking_release(struct stint_ranking *ranking);

/* NULL for a value that is not of the enum. */
STINT_API const char *stint_standing_name(enum stint_standing standing);

#ifdef __cplusplus
}
#endif

#endif
