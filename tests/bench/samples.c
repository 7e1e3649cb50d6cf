#include "bench.h"

#define COLUMNS "  %-34s %5s %11s  %-11s %11s %8s  %-18s %s\n"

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

static const char *duration(double ns)
{
	if (isnan(ns))
		return "-";
	return fabs(ns) < MS ? text_of("%.*f us", fabs(ns) < 10 * US ? 2 : 0, ns / US)
			     : text_of("%.2f ms", ns / MS);
}

void print_heading(const char *title, const char *explanation)
{
	printf("\n%s\n%s\n", title, explanation);
	printf(COLUMNS, "", "runs", "stint", "peer", "", "ratio", "target", "");
}

void print_row(const struct row *row)
{
	bool comparable = row->ours > 0 && row->theirs > 0;
	const char *verdict = row->met ? "met" : "MISSED";

	printf(COLUMNS, row->name, text_of("%zu", row->count), duration(row->ours), row->peer,
	       duration(row->theirs), comparable ? text_of("%.2f", row->theirs / row->ours) : "-",
	       row->target ? row->target : "", row->target ? verdict : "");
}
