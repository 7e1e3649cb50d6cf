#include "lib/tune/statistics.h"

#include <math.h>

#define NORMAL_95 1.96

static int compare(const void *left, const void *right)
{
	const int64_t a = *(const int64_t *)left, b = *(const int64_t *)right;

	return (a > b) - (a < b);
}

void values_sort(int64_t *values, size_t count)
{
	if (count > 1)
		qsort(values, count, sizeof *values, compare);
}

/* How many values lie below the median's interval: the number below the median is binomial. */
static size_t outside_interval(size_t count)
{
	return (size_t)fmax(((double)count - 1 - NORMAL_95 * sqrt((double)count)) / 2, 0);
}

struct spread spread_of(const int64_t *sorted, size_t count)
{
	const size_t last = count - 1, outside = outside_interval(count);
	double mean = 0, squares = 0;

	for (size_t i = 0; i < count; i++)
		mean += (double)sorted[i] / (double)count;
	for (size_t i = 0; i < count; i++)
		squares += pow((double)sorted[i] - mean, 2);
	return (struct spread){
		.median = sorted[last / 2] + (sorted[count / 2] - sorted[last / 2]) / 2,
		.low = sorted[outside],
		.high = sorted[last - outside],
		.mean = llround(mean),
		.deviation = last > 0 ? llround(sqrt(squares / (double)last)) : -1,
		.min = sorted[0],
		.max = sorted[last],
		.lower_quartile = sorted[count / 4],
		.upper_quartile = sorted[last - count / 4],
	};
}

int64_t usual_most(const int64_t *sorted, size_t count)
{
	return sorted[count - 1 - MAX(count / 10, (size_t)(count >= 5))];
}

double bias_evidence(size_t wins, size_t losses)
{
	/* The stake is split among these guesses at the bias. */
	static const double chances[] = {0.55, 0.65, 0.75, 0.87, 0.99};
	const size_t count = LENGTH(chances);
	double wealth = 0;

	for (size_t i = 0; i < count; i++)
		wealth += exp((double)wins * log(2 * chances[i]) +
			      (double)losses * log(2 * (1 - chances[i])));
	return wealth / (double)count;
}

double rank_sum_chance(const int64_t *fast, size_t fast_count, const int64_t *slow,
		       size_t slow_count)
{
	const double pairs = (double)fast_count * (double)slow_count;
	const double variance = pairs * (double)(fast_count + slow_count + 1) / 12;
	double wins = 0;

	for (size_t i = 0, below = 0; i < slow_count; i++) {
		while (below < fast_count && fast[below] < slow[i])
			below++;
		wins += (double)below;
	}
	return erfc((wins - pairs / 2) / sqrt(2 * variance)) / 2;
}
