/* The outcome of `stint bench`, and the forms in which it is written. */
#pragma once

#include "base/buffer.h"
#include "cli/bench/runner.h"

struct results {
	const struct settings *settings;
	const struct lineup *lineup;
	const struct runner *runner;
	const struct race *race;
	struct stint_ranking ranking;
	struct stint_score **by_command;
};

static inline bool score_is_timed(const struct stint_score *score)
{
	return score->standing <= STINT_SLOWER;
}

/* figures.c */

struct unit {
	const char *symbol;
	double ns;
	int decimals;
};

/* The one that was asked for, or else the one that suits this time. */
struct unit unit_for(const struct settings *settings, int64_t ns);

/* A time over the fastest's; NAN where that is 0. */
struct ratio {
	double value, low, high;
};

struct ratio ratio_to_fastest(const struct results *results, const struct stint_score *score);

/* "ok", "cut-off", "untimed", or the name of the verdict that broke it. */
const char *score_verdict(const struct stint_score *score);

/* In the order of --sort, or else in the one given. */
struct stint_score *const *results_in_order(const struct results *results, enum order usual);

/* Each appends a whole document. */
void format_summary(const struct results *results, bool colour, struct buffer *to);
void format_json(const struct results *results, struct buffer *to);
void format_csv(const struct results *results, struct buffer *to);
void format_markup(const struct results *results, enum export which, struct buffer *to);
void format_plot(const struct results *results, struct buffer *to);
