#include "series.h"

#define LONG_NS (2500 * MS)
#define ENOUGH_NS (125 * MS)
#define ENOUGH_SAMPLES 200
#define GROWTH_MAX 2
#define REFUSAL_MAX_NS (100 * MS)

struct figure repeat(timed *once, uint64_t size)
{
	const uint64_t start = clock_now();
	const double first = once(size);
	const uint64_t warm = clock_now();
	struct samples times = {0};

	if (isnan(first) || since(start) > LONG_NS)
		return figure_once(first, 1);
	do
		samples_add(&times, once(size));
	while (since(warm) < ENOUGH_NS && times.count < ENOUGH_SAMPLES);
	return figure_of(&times);
}

static const char *grouped(uint64_t number)
{
	const char *tail = "";

	for (; number >= 1000; number /= 1000)
		tail = text_of(",%03u%s", (unsigned)(number % 1000), tail);
	return text_of("%u%s", (unsigned)number, tail);
}

static const char *size_name(const struct series *series, uint64_t size)
{
	static const char *const units[] = {"B", "KiB", "MiB", "GiB"};
	size_t step = 0;

	if (series->noun)
		return grouped(size);
	for (; size >= KIB && size % KIB == 0 && step + 1 < LENGTH(units); step++)
		size /= KIB;
	return text_of("%s %s", grouped(size), units[step]);
}

const char *series_label(const struct series *series, uint64_t size)
{
	if (series->noun && !series->noun[0])
		return series->what;
	return text_of("%s, %s%s", series->what, series->noun ? text_of("%s: ", series->noun) : "",
		       size_name(series, size));
}

/* Noise can hide the slope between two small sizes, so the line never falls. */
static struct figure on_line(const struct series *series, uint64_t size)
{
	const double slope = fmax(series->costs[1].median - series->costs[0].median, 0) /
			     (double)(series->sizes[1] - series->sizes[0]);

	return figure_once(series->costs[1].median + slope * (double)(size - series->sizes[1]), 1);
}

void series_add(struct series *series, uint64_t size, struct figure ours, struct figure theirs)
{
	const bool predictable = series->count >= (series->flat ? 1 : 2);
	struct row row = {series_label(series, size),         series->via, ours,
			  theirs.count ? series->peer : NULL, theirs,      .unit = series->unit};

	if (ours.count == 0)
		errx(1, "%s: %s", row.what, stint_last_error());
	if (theirs.count || !predictable)
		table_add(row);
	if (predictable) {
		const char *first = size_name(series, series->sizes[0]);

		row.peer = series->flat ? text_of("at %s", first)
					: text_of("line through %s and %s", first,
						  size_name(series, series->sizes[1]));
		row.theirs = series->flat ? series->costs[0] : on_line(series, size);
		row.target.slower = GROWTH_MAX;
		table_add(row);
	}
	if (series->count < LENGTH(series->sizes)) {
		series->sizes[series->count] = size;
		series->costs[series->count++] = ours;
	}
}

void series_refuse(const struct series *series, uint64_t size, timed *attempt)
{
	struct samples times = {0};
	bool accepted = false;

	while (times.count < 5 && !accepted) {
		const uint64_t start = clock_now();

		accepted = !isnan(attempt(size));
		samples_add(&times, since(start));
	}
	table_add((struct row){
		series_label(series, size), series->via, figure_of(&times),
		.target = {.median = REFUSAL_MAX_NS, .condition = "refused", .broken = accepted}});
}

void series_measure(struct series series, const uint64_t sizes[SIZES], timed *ours, timed *theirs)
{
	for (size_t i = 0; i < SIZES; i++)
		series_add(&series, sizes[i], repeat(ours, sizes[i]),
			   theirs ? repeat(theirs, sizes[i]) : (struct figure){0});
}
