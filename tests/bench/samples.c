#include "bench.h"

void samples_add(struct samples *samples, double value)
{
	if (samples->count == LENGTH(samples->values))
		errx(1, "too many samples");
	samples->values[samples->count++] = value;
}

static int compare_values(const void *left, const void *right)
{
	double a = *(const double *)left, b = *(const double *)right;

	return (a > b) - (a < b);
}

double percentile(struct samples *samples, size_t percent)
{
	if (samples->count == 0)
		return NAN;
	qsort(samples->values, samples->count, sizeof *samples->values, compare_values);
	return samples->values[howmany(samples->count * percent, 100) - 1];
}

struct figure figure_of(struct samples *samples)
{
	return (struct figure){samples->count, samples->burst, median(samples),
			       percentile(samples, 99)};
}

struct figure figure_once(double value, size_t operations)
{
	return (struct figure){!isnan(value), operations, value, value};
}

struct figure figure_mapped(struct figure figure, double factor, double offset)
{
	figure.median = figure.median * factor + offset;
	figure.p99 = figure.p99 * factor + offset;
	return figure;
}
