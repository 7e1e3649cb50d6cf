/*
 * Where an entrant stands against the leader. No standing is final: each is found again from the
 * laps whenever the leader changes, so one that was dropped for a leader who then broke comes back.
 */
#include "lib/tune/race.h"

/* Each of the two tests calls one of several equals slower with at most this chance. */
#define SEQUENTIAL_RISK 0.02
#define FINAL_RISK 0.01
/* Two that are shown to be this close are not worth more runs. */
#define TOLERANCE 0.01
/* A watched, warm run is worth two. Any other may be slow for a reason that is not its own. */
#define STRIKES 3

static int64_t well_above(int64_t ns)
{
	return ns + ns / 4;
}

static int64_t bar(int64_t median, int64_t most)
{
	return MAX(2 * median, well_above(most));
}

int64_t standing_wall_bar(const struct race *race)
{
	return bar(race->leader->form.wall_median, race->leader->form.wall_most);
}

/* A little less will do, or any disturbance and any wobble of the leader's would cost another. */
bool standing_allowed_for_cold(const struct race *race, int64_t cut_ns)
{
	return cut_ns >= standing_wall_bar(race) + (int64_t)(race->rules.cold_ns / 4 * 3);
}

/* For one that has never finished. */
static bool is_cut_off(const struct race *race, const struct entrant *entrant)
{
	unsigned strikes = 0;

	if (!race->leader || !standing_allowed_for_cold(race, entrant->granted_ns))
		return false;
	for (const struct lap *lap = entrant->laps; lap < entrant->laps + entrant->lap_count; lap++)
		if (lap_granted_ns(lap) >= standing_wall_bar(race))
			strikes += strikes > 0 && lap->watched ? 2 : 1;
	return strikes >= STRIKES;
}

/* Its very best is well above the leader's usual worst. The wider that gap, the fewer runs do. */
static bool is_far_behind(const struct form *leader, const struct entrant *entrant)
{
	const struct form *form = &entrant->form;

	if (leader->warm == 0)
		return false;
	if (entrant->fastest_ns > bar(leader->spread.median, leader->time_most))
		return 1 + form->warm + form->warm_clean >= STRIKES;
	return entrant->fastest_ns > well_above(leader->time_most) &&
	       MIN(form->warm, leader->warm) >= STRIKES;
}

/* The next lap that may be compared, from `at` on; or NULL. */
static const struct lap *next_lap(const struct entrant *entrant, const struct lap *at)
{
	for (; at < entrant->laps + entrant->form.laps; at++)
		if (at->counted && !at->cold)
			return at;
	return NULL;
}

struct tally {
	size_t pairs;
	size_t slower, faster;
	size_t not_much_slower, not_much_faster;
};

/*
 * Pairs each lap with the other's nearest in time, so that a machine which drifts slows both. The
 * order in a round is random, so between equals each pair is the toss of a fair coin.
 */
static struct tally compare_in_pairs(const struct race *race, const struct entrant *entrant)
{
	const struct entrant *leader = race->leader;
	const struct lap *own = next_lap(entrant, entrant->laps);
	const struct lap *lead = next_lap(leader, leader->laps);
	struct tally tally = {0};

	while (own && lead) {
		const struct lap *next_own = next_lap(entrant, own + 1);
		const struct lap *next_lead = next_lap(leader, lead + 1);
		const double time = (double)lap_time(race, own),
			     best = (double)lap_time(race, lead);

		if (next_own && next_own->round <= lead->round) {
			own = next_own;
		} else if (next_lead && next_lead->round <= own->round) {
			lead = next_lead;
		} else {
			tally.pairs++;
			tally.slower += time > best;
			tally.faster += time < best;
			tally.not_much_slower += time <= best * (1 + TOLERANCE);
			tally.not_much_faster += time >= best * (1 - TOLERANCE);
			own = next_own;
			lead = next_lead;
		}
	}
	return tally;
}

static bool proves(const struct race *race, size_t wins, size_t losses)
{
	return bias_evidence(wins, losses) >= (double)race->count / SEQUENTIAL_RISK;
}

static void judge_close(const struct race *race, struct entrant *entrant)
{
	const struct tally tally = compare_in_pairs(race, entrant);

	if (proves(race, tally.slower, tally.faster))
		entrant->standing = STINT_SLOWER;
	entrant->settled =
		entrant->standing == STINT_SLOWER ||
		(proves(race, tally.not_much_slower, tally.pairs - tally.not_much_slower) &&
		 proves(race, tally.not_much_faster, tally.pairs - tally.not_much_faster));
}

void standing_update(const struct race *race, struct entrant *entrant)
{
	if (entrant->judged == race->epoch)
		return;
	entrant->judged = race->epoch;
	entrant->far_behind = false;
	entrant->settled = true;
	if (entrant->verdict != STINT_OK) {
		entrant->standing = STINT_BROKEN;
	} else if (entrant->stalled || (!entrant->finished && is_cut_off(race, entrant))) {
		entrant->standing = STINT_CUT_OFF;
	} else if (entrant->form.counted == 0) {
		entrant->standing = STINT_UNTIMED;
	} else if (entrant == race->leader) {
		entrant->standing = STINT_FIRST;
	} else {
		entrant->far_behind = is_far_behind(&race->leader->form, entrant);
		entrant->standing = entrant->far_behind ? STINT_SLOWER : STINT_TIED;
		if (!entrant->far_behind && !race->rules.in_blocks)
			judge_close(race, entrant);
	}
}

/* Blocks of runs also differ by how the machine drifted, so their bulks must lie apart. */
static bool beyond_drift(const struct spread *leader, const struct spread *own)
{
	const int64_t wobble = MAX(leader->upper_quartile - leader->lower_quartile,
				   (int64_t)(TOLERANCE * (double)leader->median));

	return own->lower_quartile > leader->upper_quartile + wobble;
}

/* A sign test ignores the size of each gap, which costs too much where runs are few. */
void standing_conclude(const struct race *race, struct entrant *entrant)
{
	const struct form *own = &entrant->form, *leader;

	standing_update(race, entrant);
	if (entrant->standing != STINT_TIED)
		return;
	leader = &race->leader->form;
	if (rank_sum_chance(leader->sorted, leader->counted, own->sorted, own->counted) <=
		    FINAL_RISK / (double)race->count &&
	    (!race->rules.in_blocks || beyond_drift(&leader->spread, &own->spread)))
		entrant->standing = STINT_SLOWER;
}
