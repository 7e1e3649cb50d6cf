/* The results as a picture: a histogram for each command, on one axis. */
#include <inttypes.h>
#include <math.h>
#include <stdio.h>

#include "base/svg.h"
#include "base/units.h"
#include "cli/bench/results.h"

#define WIDTH 1000.0
#define MARGIN 16.0
#define NAMES_WIDTH_MAX 300.0
#define FIGURES_WIDTH 160.0
#define TOP 64.0
#define BOTTOM 44.0
#define BINS 140
#define TICKS_MAX 7
#define ROWS_MAX 200
/* An axis that would span more than this factor is logarithmic. */
#define LINEAR_SPAN_MAX 8

#define FIRST_COLOUR "#1b9e77"
#define SLOWER_COLOUR "#5b8dc9"
#define NOTE_COLOUR "#666"
#define BROKEN_COLOUR "#c0392b"

struct plot {
	const struct results *results;
	struct stint_score *const *scores;
	size_t rows;
	double row_height, left, right, bottom;
	double least_ns, most_ns;
	bool logarithmic;
	struct buffer *to;
};

static const struct form *form_of(const struct plot *plot, const struct stint_score *score)
{
	return &plot->results->race->entrants[score->candidate].form;
}

/* A few stray runs must not squeeze the rest together. */
static void choose_axis(struct plot *plot)
{
	double least = INFINITY, most = 0, least_median = INFINITY, pad;

	for (size_t i = 0; i < plot->rows; i++) {
		const struct stint_score *score = plot->scores[i];
		const struct form *form = form_of(plot, score);

		if (!score_is_timed(score))
			continue;
		least = fmin(least, (double)score->min_ns);
		least_median = fmin(least_median, (double)score->median_ns);
		most = fmax(most,
			    (double)MIN(score->max_ns, 2 * MAX(form->time_most, score->median_ns) -
							       score->min_ns));
	}
	least = fmin(least, most);
	plot->logarithmic = least_median > 0 && most > LINEAR_SPAN_MAX * least_median;
	pad = fmax((most - least) / 20, fmax(most / 1000, 10));
	plot->least_ns =
		plot->logarithmic ? fmax(least, least_median / 4) / 1.2 : fmax(least - pad, 0);
	plot->most_ns = plot->logarithmic ? most * 1.2 : most + pad;
}

/* From 0 to 1 on the axis. */
static double share_of(const struct plot *plot, double ns)
{
	ns = fmin(fmax(ns, plot->least_ns), plot->most_ns);
	return plot->logarithmic ? log(ns / plot->least_ns) / log(plot->most_ns / plot->least_ns)
				 : (ns - plot->least_ns) / (plot->most_ns - plot->least_ns);
}

static double x_of(const struct plot *plot, double ns)
{
	return plot->left + share_of(plot, ns) * (plot->right - plot->left);
}

static void draw_tick(const struct plot *plot, double ns)
{
	const struct unit unit = unit_for(plot->results->settings,
					  (int64_t)(plot->logarithmic ? ns : plot->most_ns));
	const double x = x_of(plot, ns);
	char text[48];

	if (ns < plot->least_ns || ns > plot->most_ns)
		return;
	snprintf(text, sizeof text, "%g %s", ns / unit.ns, unit.symbol);
	svg_line(plot->to, x, TOP, x, plot->bottom + 4, "#e2e2e2");
	svg_label(plot->to, (struct svg_label){x, plot->bottom + 16, .anchor = SVG_MIDDLE}, text);
}

static void draw_axis(const struct plot *plot)
{
	const double step = svg_tick_step(plot->most_ns - plot->least_ns, TICKS_MAX);

	for (int power = 0; plot->logarithmic && power <= (int)log10(plot->most_ns); power++) {
		draw_tick(plot, pow(10, power));
		if (plot->most_ns < 1e4 * plot->least_ns)
			draw_tick(plot, 3 * pow(10, power));
	}
	for (int i = 0; !plot->logarithmic && i <= TICKS_MAX + 1; i++)
		draw_tick(plot, (floor(plot->least_ns / step) + i) * step);
}

static void draw_distribution(const struct plot *plot, const struct stint_score *score, double top)
{
	const struct form *form = form_of(plot, score);
	const double bin_width = (plot->right - plot->left) / BINS;
	const double base = top + plot->row_height - 8, room = plot->row_height - 14;
	const double low = x_of(plot, (double)score->low_ns),
		     median = x_of(plot, (double)score->median_ns);
	uint32_t bins[BINS] = {0}, fullest = 1, beyond = 0;
	char text[32];

	for (uint32_t i = 0; i < form->counted; i++) {
		const int bin =
			MIN((int)(share_of(plot, (double)form->sorted[i]) * BINS), BINS - 1);

		if ((double)form->sorted[i] > plot->most_ns)
			beyond++;
		else if (++bins[bin] > fullest)
			fullest = bins[bin];
	}
	for (int i = 0; i < BINS; i++) {
		const double height = fmax(room * bins[i] / fullest, 1.5);

		if (bins[i] > 0)
			svg_rectangle(plot->to,
				      (struct svg_area){plot->left + i * bin_width, base - height,
							bin_width, height},
				      score->standing == STINT_SLOWER ? SLOWER_COLOUR
								      : FIRST_COLOUR);
	}
	svg_rectangle(
		plot->to,
		(struct svg_area){low, base + 1.5, x_of(plot, (double)score->high_ns) - low, 3},
		"black");
	svg_line(plot->to, median, base - room, median, base + 7, "black");
	snprintf(text, sizeof text, "%" PRIu32 " more →", beyond);
	if (beyond > 0)
		svg_label(plot->to,
			  (struct svg_label){plot->right, top + 10, 0, SVG_END, NOTE_COLOUR, false},
			  text);
}

static void draw_row(const struct plot *plot, const struct stint_score *score, double top)
{
	const double middle = top + plot->row_height / 2;
	const double ratio =
		score_is_timed(score) ? ratio_to_fastest(plot->results, score).value : NAN;
	char median[UNITS_TEXT_MAX], text[512];

	svg_begin_group(plot->to, score->name);
	svg_line(plot->to, MARGIN, top + plot->row_height, WIDTH - MARGIN, top + plot->row_height,
		 "#e2e2e2");
	svg_label(plot->to,
		  (struct svg_label){MARGIN, middle, plot->left - 2 * MARGIN + 1,
				     .bold = score->standing == STINT_FIRST},
		  score->name);
	if (score_is_timed(score)) {
		draw_distribution(plot, score, top);
		svg_label(plot->to,
			  (struct svg_label){plot->right + FIGURES_WIDTH / 2, middle,
					     .anchor = SVG_END},
			  units_format_duration((uint64_t)score->median_ns, median));
		snprintf(text, sizeof text, "%.2f×", ratio);
		svg_label(plot->to, (struct svg_label){WIDTH - MARGIN, middle, .anchor = SVG_END},
			  isnan(ratio) ? "" : text);
	} else {
		snprintf(text, sizeof text, "%s: %s", score_verdict(score),
			 score->message ?: "interrupted");
		svg_label(plot->to,
			  (struct svg_label){plot->left, middle, WIDTH - MARGIN - plot->left,
					     .colour = score->standing == STINT_BROKEN
							       ? BROKEN_COLOUR
							       : NOTE_COLOUR},
			  text);
	}
	svg_end_group(plot->to);
}

static void draw_heading(const struct plot *plot)
{
	const struct stint_ranking *ranking = &plot->results->ranking;
	AUTO_BUFFER struct buffer title = {0};

	if (!ranking->clear)
		buffer_printf(&title, ranking->fastest ? "No clear winner" : "No command finished");
	else
		buffer_printf(&title, "%s%s", ranking->count > 1 ? "Fastest: " : "",
			      ranking->fastest->name);
	if (ranking->count > plot->rows)
		buffer_printf(&title, " (%zu of %zu commands)", plot->rows, ranking->count);
	plot->to->failed |= title.failed;
	svg_label(plot->to, (struct svg_label){MARGIN, 22, WIDTH - 2 * MARGIN, .bold = true},
		  title.failed ? "" : (char *)title.data);
	svg_label(
		plot->to, (struct svg_label){MARGIN, 42, .colour = NOTE_COLOUR},
		plot->logarithmic
			? "Wall time of the runs, on a logarithmic axis. Black marks the median and its 95% interval."
			: "Wall time of the runs. Black marks the median and its 95% interval.");
}

void format_plot(const struct results *results, struct buffer *to)
{
	/* The points of a scan belong in their own order. */
	const bool sweeps =
		results->settings->rules.no_cutoff && results->settings->parameter_count > 0;
	struct plot plot = {
		.results = results,
		.scores = results_in_order(results, sweeps ? ORDER_COMMAND : ORDER_TIME),
		.rows = MIN(results->ranking.count, ROWS_MAX),
		.right = WIDTH - FIGURES_WIDTH,
		.to = to,
	};
	size_t longest = 0;

	for (size_t i = 0; i < plot.rows; i++)
		longest = MAX(longest, strlen(plot.scores[i]->name));
	plot.left = 2 * MARGIN + fmin((double)longest * SVG_CHARACTER_WIDTH, NAMES_WIDTH_MAX);
	plot.row_height = fmin(fmax(360 / (double)plot.rows, 34), 110);
	plot.bottom = TOP + (double)plot.rows * plot.row_height;
	choose_axis(&plot);

	svg_begin(to, WIDTH, plot.bottom + BOTTOM, "stint bench");
	draw_heading(&plot);
	if (results->ranking.fastest)
		draw_axis(&plot);
	for (size_t i = 0; i < plot.rows; i++)
		draw_row(&plot, plot.scores[i], TOP + (double)i * plot.row_height);
	svg_end(to);
}
