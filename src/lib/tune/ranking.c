/* A race's outcome, as callers get it. */
#include <stdio.h>

#include "base/error.h"
#include "base/units.h"
#include "lib/tune/race.h"

static int describe(const struct entrant *entrant, char **ret)
{
	char limit[UNITS_TEXT_MAX];

	if (entrant->standing == STINT_BROKEN)
		*ret = strdup(entrant->message ?: stint_verdict_name(entrant->verdict));
	else if (entrant->standing != STINT_CUT_OFF)
		return 0;
	else if (asprintf(ret, "%s within %s",
			  entrant->stalled ? "it no longer finishes" : "it never finished",
			  units_format_duration((uint64_t)entrant->cut_ns, limit)) < 0)
		*ret = NULL;
	return *ret ? 0 : error_no_memory();
}

static struct stint_score score_of(const struct entrant *entrant)
{
	const int64_t none = STINT_UNKNOWN;
	const struct form untimed = {.spread = {none, none, none, none, none, none, none, 0, 0}};
	const struct form *form = entrant->standing <= STINT_SLOWER ? &entrant->form : &untimed;

	return (struct stint_score)STINT_INIT(
		stint_score, .standing = entrant->standing,
		.verdict = entrant->standing == STINT_CUT_OFF   ? STINT_TIME
			   : entrant->standing == STINT_UNTIMED ? STINT_CANCELLED
								: entrant->verdict,
		.median_ns = form->spread.median, .low_ns = form->spread.low,
		.high_ns = form->spread.high, .mean_ns = form->spread.mean,
		.deviation_ns = form->spread.deviation, .min_ns = form->spread.min,
		.max_ns = form->spread.max, .cut_ns = entrant->cut_ns, .runs = form->counted,
		.retaken = form->laps - form->counted, .disturbed = form->disturbed,
		.cut_runs = form->cut);
}

int ranking_fill(const struct race *race, const char *const *names, struct stint_ranking *ret)
{
	int r = 0;

	*ret = (struct stint_ranking)STINT_INIT(stint_ranking, .stopped = race->stopped);
	ret->scores = calloc(race->count, sizeof(struct stint_score *));
	if (!ret->scores)
		return error_no_memory();
	for (size_t i = 0; r >= 0 && i < race->count; i++) {
		struct stint_score *score = malloc(sizeof *score);

		if (!score)
			return error_no_memory();
		ret->scores[ret->count++] = score;
		*score = score_of(&race->entrants[i]);
		score->candidate = i;
		score->name = strdup(names[i]);
		r = score->name ? describe(&race->entrants[i], &score->message) : error_no_memory();
	}
	return r;
}

/* Those with a time go by that alone, whether or not a gap to the first was proved. */
static int compare_scores(const void *left, const void *right)
{
	const struct stint_score *a = *(struct stint_score *const *)left;
	const struct stint_score *b = *(struct stint_score *const *)right;
	const int a_class = a->standing == STINT_TIED ? STINT_SLOWER : (int)a->standing;
	const int b_class = b->standing == STINT_TIED ? STINT_SLOWER : (int)b->standing;

	if (a_class != b_class)
		return a_class - b_class;
	if (a->median_ns != b->median_ns)
		return a->median_ns < b->median_ns ? -1 : 1;
	return a->candidate < b->candidate ? -1 : 1;
}

void ranking_sort(struct stint_ranking *ranking)
{
	qsort(ranking->scores, ranking->count, sizeof(struct stint_score *), compare_scores);
	ranking->clear = ranking->scores[0]->standing == STINT_FIRST;
	ranking->fastest = ranking->clear ? ranking->scores[0] : NULL;
	for (size_t i = 0; i < ranking->count; i++)
		if (ranking->scores[i]->standing == STINT_TIED ||
		    ranking->scores[i]->standing == STINT_UNTIMED)
			ranking->clear = false;
}

void stint_ranking_release(struct stint_ranking *ranking)
{
	if (!ranking)
		return;
	for (size_t i = 0; i < ranking->count; i++) {
		free(ranking->scores[i]->name);
		free(ranking->scores[i]->message);
		free(ranking->scores[i]);
	}
	free(ranking->scores);
	*ranking = (struct stint_ranking)STINT_INIT(stint_ranking);
}

const char *stint_standing_name(enum stint_standing standing)
{
	static const char *const names[] = {
		[STINT_FIRST] = "first",     [STINT_TIED] = "tied",     [STINT_SLOWER] = "slower",
		[STINT_CUT_OFF] = "cut-off", [STINT_BROKEN] = "broken", [STINT_UNTIMED] = "untimed",
	};

	return (size_t)standing < LENGTH(names) ? names[standing] : NULL;
}
