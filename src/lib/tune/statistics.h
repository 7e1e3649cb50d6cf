/* Statistics that assume nothing about the shape of a distribution of times. */
#pragma once

#include "base/common.h"

struct spread {
	int64_t median, low, high; /* with its 95% confidence interval */
	int64_t mean, deviation, min, max;
	int64_t lower_quartile, upper_quartile;
};

void values_sort(int64_t *values, size_t count);

/* These take at least one value, in ascending order. */
struct spread spread_of(const int64_t *sorted, size_t count);
/* Above all but a tenth of them; of five or more, never the greatest. */
int64_t usual_most(const int64_t *sorted, size_t count);

/*
 * The evidence that a coin which fell so is biased towards wins: what a gambler who bet on that
 * would have made of a stake of 1. By Ville's inequality an unbiased coin ever takes it to x with a
 * chance of at most 1/x, however often one looks.
 */
double bias_evidence(size_t wins, size_t losses);

/* The p-value of the rank-sum test that `slow` tends to be greater. It holds for one look only. */
double rank_sum_chance(const int64_t *fast, size_t fast_count, const int64_t *slow,
		       size_t slow_count);
