/* The results as they are shown on a terminal. */
#include <inttypes.h>
#include <math.h>
#include <stdio.h>

#include "base/text.h"
#include "base/units.h"
#include "cli/bench/results.h"

#define BOLD "\033[1m"
#define GREEN "\033[1;32m"
#define YELLOW "\033[33m"
#define RED "\033[31m"
#define PLAIN "\033[0m"
#define TIES_NAMED_MAX 3
/* The columns from the median to the ratio. */
#define FIGURES_WIDTH 66

struct page {
	const struct results *results;
	bool colour;
	struct buffer *to;
};

static void put_style(const struct page *page, const char *style)
{
	buffer_printf(page->to, "%s", page->colour ? style : "");
}

/* To the right of a column. Of the characters here, only "µ" has more bytes than width. */
static void put_cell(const struct page *page, int width, const char *text)
{
	buffer_printf(page->to, " %*s", width - 1 + !!strstr(text, "µ"), text);
}

static void put_time(const struct page *page, int width, int64_t from_ns, int64_t ns)
{
	const struct unit unit = unit_for(page->results->settings, ns);
	char from[32] = "", text[80] = "-";

	if (from_ns >= 0)
		snprintf(from, sizeof from, "%.*f to ", unit.decimals, (double)from_ns / unit.ns);
	if (ns >= 0)
		snprintf(text, sizeof text, "%s%.*f %s", from, unit.decimals, (double)ns / unit.ns,
			 unit.symbol);
	put_cell(page, width, text);
}

static void put_figures(const struct page *page, const struct stint_score *score)
{
	const struct form *form = &page->results->race->entrants[score->candidate].form;
	const double ratio = ratio_to_fastest(page->results, score).value;

	put_time(page, 11, STINT_UNKNOWN, score->median_ns);
	put_time(page, 21, score->low_ns, score->runs > 1 ? score->high_ns : STINT_UNKNOWN);
	put_time(page, 11, STINT_UNKNOWN, form->user_ns + form->system_ns);
	buffer_printf(page->to, " %5" PRIu32 " %7" PRIu32, score->runs, score->retaken);
	if (isnan(ratio))
		put_cell(page, 9, "-");
	else
		buffer_printf(page->to, " %8.2f", ratio);
}

static void put_row(const struct page *page, const struct stint_score *score)
{
	static const char *const styles[] = {
		[STINT_FIRST] = GREEN,    [STINT_TIED] = GREEN, [STINT_SLOWER] = "",
		[STINT_CUT_OFF] = YELLOW, [STINT_BROKEN] = RED, [STINT_UNTIMED] = YELLOW};
	const struct stint_ranking *ranking = &page->results->ranking;
	char limit[UNITS_TEXT_MAX], text[2 * UNITS_TEXT_MAX];
	size_t rank = 1;

	put_style(page, styles[score->standing]);
	if (score_is_timed(score)) {
		while (ranking->scores[rank - 1] != score)
			rank++;
		buffer_printf(page->to, "%3zu%c", rank, score->standing == STINT_TIED ? '=' : ' ');
		put_figures(page, score);
	} else {
		snprintf(text, sizeof text, "cut off at %s",
			 units_format_duration((uint64_t)score->cut_ns, limit));
		buffer_printf(page->to, "  -    %-*s", FIGURES_WIDTH - 3,
			      score->standing == STINT_CUT_OFF ? text : score_verdict(score));
	}
	buffer_printf(page->to, "  ");
	text_put_escaped(page->to, score->name);
	put_style(page, PLAIN);
	buffer_printf(page->to, "\n");
}

static void put_name(const struct page *page, const char *before, const struct stint_score *score)
{
	buffer_printf(page->to, "%s'", before);
	text_put_escaped(page->to, score->name);
	buffer_printf(page->to, "'");
}

static void put_win(const struct page *page)
{
	const struct stint_ranking *ranking = &page->results->ranking;
	const struct stint_score *second = ranking->scores[1];
	struct ratio ratio;

	put_name(page, "", ranking->fastest);
	if (!score_is_timed(second)) {
		buffer_printf(page->to, second->standing == STINT_CUT_OFF
						? " is the fastest; no other finished.\n"
						: " is the only one that worked.\n");
		return;
	}
	buffer_printf(page->to, " is the fastest");
	ratio = ratio_to_fastest(page->results, second);
	if (!isnan(ratio.high)) {
		put_name(page, ": ", second);
		buffer_printf(page->to, " takes %.2f times as long (%.2f to %.2f)", ratio.value,
			      ratio.low, ratio.high);
	}
	buffer_printf(page->to, ".\n");
}

static void put_tie(const struct page *page)
{
	const struct stint_ranking *ranking = &page->results->ranking;
	size_t ties = 0;

	put_name(page, "There is no clear winner: ", ranking->fastest);
	for (size_t i = 0; i < ranking->count; i++)
		if (ranking->scores[i]->standing == STINT_TIED && ties++ < TIES_NAMED_MAX)
			put_name(page, ties == 1 ? " was not shown to be faster than " : " or ",
				 ranking->scores[i]);
	if (ties > TIES_NAMED_MAX)
		buffer_printf(page->to, " or %zu more", ties - TIES_NAMED_MAX);
	buffer_printf(page->to, "%s.\n", ties ? "" : " leads, but not all were timed");
}

/* A command that fails at once, as for want of a file in its box, would otherwise just win. */
static void put_ignored_failures(const struct page *page, const struct stint_score *score)
{
	const struct entrant *entrant = &page->results->race->entrants[score->candidate];
	uint32_t failed = 0;
	int status = 0;

	for (uint32_t i = 0; score_is_timed(score) && i < entrant->lap_count; i++)
		if (entrant->laps[i].counted && entrant->laps[i].exit_code > 0) {
			failed++;
			status = entrant->laps[i].exit_code;
		}
	if (failed == 0)
		return;
	put_name(page, "", score);
	buffer_printf(page->to,
		      ": %" PRIu32
		      " of its runs failed, the last with status %d; --show-output shows why.\n",
		      failed, status);
}

static void put_remarks(const struct page *page, const struct stint_score *score)
{
	const int64_t shell_ns = page->results->runner->shell.wall_ns;

	if (score->standing == STINT_BROKEN) {
		put_name(page, "", score);
		buffer_printf(page->to, ": ");
		text_put_escaped(page->to, score->message);
		/* No full stop, since a hint may end with a path. */
		buffer_printf(page->to, "\n");
	}
	put_ignored_failures(page, score);
	if (score->disturbed > 0) {
		put_name(page, "", score);
		buffer_printf(page->to,
			      ": %" PRIu32
			      " of its runs were disturbed; what others took is subtracted.\n",
			      score->disturbed);
	}
	if (score->cut_runs > 0) {
		put_name(page, "", score);
		buffer_printf(page->to,
			      ": %" PRIu32 " of its runs were cut off, and count as that long.\n",
			      score->cut_runs);
	}
	if (score == page->results->ranking.fastest && score->median_ns < shell_ns) {
		put_name(page, "", score);
		buffer_printf(page->to,
			      " takes less than the shell's start-up: -N is more exact.\n");
	}
}

static void put_footnotes(const struct page *page)
{
	const struct results *results = page->results;
	char shell[UNITS_TEXT_MAX];
	bool cut_off = false;

	for (size_t i = 0; i < results->ranking.count; i++) {
		put_remarks(page, results->ranking.scores[i]);
		cut_off |= results->ranking.scores[i]->standing == STINT_CUT_OFF;
	}
	if (cut_off)
		buffer_printf(
			page->to,
			"--no-cutoff times every command; --cold DUR allows a slower first run.\n");
	if (results->runner->shell.wall_ns > 0 && results->ranking.fastest)
		buffer_printf(
			page->to, "The shell's start-up of %s is subtracted.\n",
			units_format_duration((uint64_t)results->runner->shell.wall_ns, shell));
	if (results->runner->unwatched)
		buffer_printf(page->to,
			      "Disturbed runs could not be told apart here: see \"stint host\".\n");
	if (results->ranking.stopped)
		buffer_printf(page->to, "Interrupted: these are the runs that had ended.\n");
}

void format_summary(const struct results *results, bool colour, struct buffer *to)
{
	const struct page page = {results, colour, to};
	const struct stint_ranking *ranking = &results->ranking;
	struct stint_score *const *scores = results_in_order(results, ORDER_TIME);

	put_style(&page, BOLD);
	buffer_printf(to, "%3s %11s%21s%11s%6s%8s%9s  command", "#", "median", "95% interval",
		      "CPU", "runs", "retaken", "ratio");
	put_style(&page, PLAIN);
	buffer_printf(to, "\n");
	for (size_t i = 0; i < ranking->count; i++)
		put_row(&page, scores[i]);
	buffer_printf(to, "\n");
	if (ranking->clear && ranking->count > 1)
		put_win(&page);
	else if (ranking->fastest && ranking->count > 1)
		put_tie(&page);
	put_footnotes(&page);
}
