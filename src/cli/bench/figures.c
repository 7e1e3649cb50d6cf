/* What the forms of the results share. */
#include <math.h>

#include "cli/bench/results.h"

struct unit unit_for(const struct settings *settings, int64_t ns)
{
	static const struct unit units[] = {
		[UNIT_MICROSECOND] = {"µs", STINT_USEC, 1},
		[UNIT_MILLISECOND] = {"ms", STINT_MSEC, 2},
		[UNIT_SECOND] = {"s", STINT_SEC, 3},
	};

	return units[settings->unit
			     ?: ns >= (int64_t)STINT_SEC ? UNIT_SECOND
			: ns >= (int64_t)STINT_MSEC      ? UNIT_MILLISECOND
							 : UNIT_MICROSECOND];
}

static double over(int64_t ns, int64_t base_ns)
{
	return base_ns > 0 ? (double)ns / (double)base_ns : NAN;
}

struct ratio ratio_to_fastest(const struct results *results, const struct stint_score *score)
{
	const struct stint_score *fastest = results->ranking.fastest;

	if (score == fastest)
		return (struct ratio){1, 1, 1};
	return (struct ratio){over(score->median_ns, fastest->median_ns),
			      over(score->low_ns, fastest->high_ns),
			      over(score->high_ns, fastest->low_ns)};
}

const char *score_verdict(const struct stint_score *score)
{
	return score->standing == STINT_CUT_OFF || score->standing == STINT_UNTIMED
		       ? stint_standing_name(score->standing)
		       : stint_verdict_name(score->verdict);
}

struct stint_score *const *results_in_order(const struct results *results, enum order usual)
{
	return (results->settings->order ?: usual) == ORDER_TIME ? results->ranking.scores
								 : results->by_command;
}
