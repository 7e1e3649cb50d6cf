/* Who runs next, and for how long. */
#include "lib/tune/race.h"

#include "base/error.h"

#define SHARE_MIN (10 * STINT_MSEC)
/* For a late wake-up, where the leader is so quick that its own time leaves no room. */
#define SLACK (2 * STINT_MSEC)
#define LIMIT_MAX (365 * (86400 * STINT_SEC))
/* A median that is known to this part of itself needs no more runs. */
#define PRECISION 200
/* For each run that is needed. */
#define RETAKES_MAX 20
#define STALLS_MAX 3
/* So many start in the caller's order. A longer list often begins with all of its slow ones. */
#define ORDERED_MAX 8
/* In patiences. A block that is given up must be entered again, which its caller may not expect. */
#define BLOCK_PATIENCE 5
/* The last tries of those that were cut off take this part of the time that the others have had. */
#define REPRIEVE_PART 4

int race_init(struct race *race, size_t count, const struct race_rules *rules,
	      const struct track *track)
{
	*race = (struct race){.rules = *rules, .track = *track, .epoch = 1};
	race->rules.max_runs = rules->max_runs ?: STINT_RUNS_MAX;
	race->least_runs = rules->min_runs ?: MIN(RACE_DEFAULT_RUNS, race->rules.max_runs);
	race->share_ns = MAX(rules->patience_ns / count, SHARE_MIN);
	race->may_reprieve = !rules->cold_ns;
	race->rules.cold_ns = MIN(rules->cold_ns ?: race->share_ns, LIMIT_MAX);
	race->scouting_ns = rules->in_blocks && !rules->cold_ns
				    ? MAX(BLOCK_PATIENCE * rules->patience_ns, race->rules.cold_ns)
				    : race->rules.cold_ns;
	race->rules.no_cutoff |= count == 1;
	race->entrants = calloc(count, sizeof *race->entrants);
	if (!race->entrants)
		return error_no_memory();
	race->count = count;
	FOR_EACH_ENTRANT (entrant, race)
		*entrant = (struct entrant){.verdict = STINT_OK,
					    .fastest_ns = INT64_MAX,
					    .cut_ns = STINT_UNKNOWN,
					    .warmups_due = rules->warmups};
	return 0;
}

void race_free(struct race *race)
{
	for (size_t i = 0; i < race->count; i++) {
		free(race->entrants[i].message);
		free(race->entrants[i].laps);
		free(race->entrants[i].form.sorted);
	}
	free(race->entrants);
	*race = (struct race){0};
}

static bool is_in(const struct entrant *entrant)
{
	return !entrant->absent && entrant->verdict == STINT_OK && !entrant->stalled;
}

static void challenge(struct race *race, struct entrant *entrant)
{
	if (is_in(entrant) && entrant->form.counted > 0 &&
	    (!race->leader || entrant->form.spread.median < race->leader->form.spread.median)) {
		race->leader = entrant;
		race->epoch++;
	}
}

/* Call it when an entrant's form has changed, or it has dropped out. */
static void reconsider(struct race *race, struct entrant *changed)
{
	changed->judged = 0;
	if (changed != race->leader) {
		challenge(race, changed);
		return;
	}
	race->leader = NULL;
	race->epoch++;
	FOR_EACH_ENTRANT (entrant, race)
		challenge(race, entrant);
}

static uint64_t doubled(uint64_t ns, uint32_t times)
{
	while (times-- > 0 && ns < LIMIT_MAX)
		ns *= 2;
	return MIN(ns, LIMIT_MAX);
}

/*
 * Until someone has finished, all are tried under limits that grow, so that it does not matter who
 * comes first. Then each gets one run with room to be cold, and later ones with room to win.
 */
static uint64_t cutoff(const struct race *race, const struct entrant *entrant)
{
	const uint64_t cold = race->rules.cold_ns;
	const uint64_t bar = race->leader ? (uint64_t)standing_wall_bar(race) : 0;
	const uint64_t room = bar + bar / 4;

	if (entrant->finished)
		return doubled(2 * MAX(bar, entrant->latest_ns) + cold, entrant->setbacks);
	if (entrant->reprieve_ns)
		return entrant->reprieve_ns;
	if (!race->leader)
		return doubled(race->scouting_ns + 4 * entrant->entry_ns, 2 * entrant->scoutings);
	return doubled(room + (standing_allowed_for_cold(race, entrant->granted_ns) ? SLACK : cold),
		       entrant->setbacks);
}

static uint64_t limit_for(const struct race *race, const struct entrant *entrant)
{
	const uint64_t limit = race->rules.limit_ns;

	if (race->rules.no_cutoff || race->rules.unstoppable)
		return limit;
	return MIN(cutoff(race, entrant), limit ?: LIMIT_MAX);
}

static bool may_retake(const struct race *race, const struct entrant *entrant, uint32_t runs)
{
	const uint32_t disturbed = entrant->lap_count - entrant->clean;

	return disturbed <= runs ||
	       (disturbed < RETAKES_MAX * runs && entrant->spent_disturbed_ns < race->share_ns);
}

static bool lacks(const struct race *race, const struct entrant *entrant, uint32_t runs)
{
	return entrant->clean < runs && may_retake(race, entrant, runs);
}

static bool is_precise(const struct entrant *entrant)
{
	const struct spread *spread = &entrant->form.spread;

	return spread->high - spread->low <= 2 * spread->median / PRECISION;
}

static bool has_budget(const struct race *race, const struct entrant *entrant)
{
	return race->rules.in_blocks
		       ? entrant->spent_beyond_ns + entrant->latest_ns <
				 race->rules.budget_ns / race->count
		       : race->spent_beyond_ns + entrant->latest_ns < race->rules.budget_ns;
}

static bool wants_run(const struct race *race, struct entrant *entrant)
{
	const struct race_rules *rules = &race->rules;
	const bool patient = entrant->spent_ns < race->share_ns;

	if (race->stopped || !is_in(entrant))
		return false;
	standing_update(race, entrant);
	if (entrant->form.counted == 0)
		return entrant->standing != STINT_CUT_OFF;
	if (entrant->far_behind && !rules->no_cutoff)
		return rules->min_runs ? lacks(race, entrant, rules->min_runs)
				       : patient && lacks(race, entrant, race->least_runs);
	if (lacks(race, entrant, race->least_runs))
		return true;
	if (!lacks(race, entrant, rules->max_runs) || !has_budget(race, entrant))
		return false;
	return !entrant->settled ||
	       (!is_precise(entrant) &&
		(rules->no_cutoff || rules->in_blocks ||
		 (entrant == race->leader && entrant->spent_ns < race->share_ns / 4)));
}

/* Gives whether the attempt went well. */
static bool heed(struct race *race, struct entrant *entrant, struct attempt *attempt)
{
	race->stopped |= attempt->verdict == STINT_CANCELLED;
	if (attempt->verdict != STINT_OK && attempt->verdict != STINT_CANCELLED &&
	    entrant->verdict == STINT_OK) {
		entrant->verdict = attempt->verdict;
		entrant->message = pointer_take(&attempt->message);
		reconsider(race, entrant);
	}
	free(pointer_take(&attempt->message));
	return attempt->verdict == STINT_OK;
}

static int record_unfinished(struct race *race, struct entrant *entrant, const struct lap *lap)
{
	const int64_t granted_ns = lap_granted_ns(lap);

	entrant->granted_ns = MAX(entrant->granted_ns, granted_ns);
	if (!race->leader)
		entrant->scoutings++;
	else if (granted_ns < standing_wall_bar(race) ||
		 !standing_allowed_for_cold(race, entrant->granted_ns))
		entrant->setbacks++;
	entrant->judged = 0;
	return entrant_add_lap(entrant, lap);
}

static int record_lap(struct race *race, struct entrant *entrant, const struct attempt *attempt)
{
	const uint32_t summed = entrant->form.laps;
	int r;

	if (!lacks(race, entrant, race->least_runs)) {
		entrant->spent_beyond_ns += attempt->cost_ns;
		race->spent_beyond_ns += attempt->cost_ns;
	}
	if (attempt->lap.disturbed)
		entrant->spent_disturbed_ns += attempt->cost_ns;
	entrant->clean += !attempt->lap.disturbed;
	r = entrant_add_lap(entrant, &attempt->lap);
	/* Ever more seldom, so that the sorting does not grow with the square of the laps. */
	if (r >= 0 && entrant->lap_count > summed + summed / 16 &&
	    (r = entrant_sum_up(race, entrant)) >= 0)
		reconsider(race, entrant);
	return r;
}

static int record(struct race *race, struct entrant *entrant, struct attempt *attempt)
{
	struct lap *lap = &attempt->lap;

	lap->cold = !entrant->warm;
	lap->round = race->round;
	lap->disturbed &= !race->rules.keep_disturbed;
	entrant->warm = !lap->cut || entrant->warm;
	entrant->spent_ns += attempt->cost_ns;
	if (lap->cut && !entrant->finished)
		return record_unfinished(race, entrant, lap);
	if (!entrant->finished) {
		entrant->lap_count = 0;
		entrant->judged = 0;
	}
	entrant->finished = true;
	entrant->setbacks = lap->cut ? entrant->setbacks + 1 : 0;
	entrant->stalled = entrant->setbacks >= STALLS_MAX;
	if (entrant->stalled) {
		reconsider(race, entrant);
		return 0;
	}
	if (!lap->cut) {
		entrant->fastest_ns = MIN(entrant->fastest_ns, lap->time_ns - lap->lost_ns);
		entrant->latest_ns = (uint64_t)lap->wall_ns;
	}
	if (entrant->warmups_due == 0)
		return record_lap(race, entrant, attempt);
	entrant->warmups_due -= !lap->cut;
	return 0;
}

/* The caller's own limit breaks an entrant, unless it has shown that others were to blame. */
static bool is_excused(const struct race *race, const struct entrant *entrant,
		       const struct lap *lap, uint64_t limit_ns)
{
	return limit_ns != race->rules.limit_ns ||
	       (entrant->finished && lap->disturbed && entrant->setbacks + 1 < STALLS_MAX &&
		lap->lost_ns > lap->wall_ns / 4);
}

static int run_once(struct race *race, struct entrant *entrant, bool *ret_cut)
{
	const struct track *track = &race->track;
	const uint64_t limit_ns = limit_for(race, entrant);
	struct attempt attempt = {.verdict = STINT_OK};
	int r;

	if (entrant->chill != race->chill) {
		entrant->chill = race->chill;
		entrant->warm = false;
		entrant->warmups_due = race->rules.warmups;
	}
	r = track->run(track->data, (size_t)(entrant - race->entrants), limit_ns, &attempt);
	*ret_cut = attempt.lap.cut;
	entrant->reprieve_ns = 0;
	if (attempt.lap.cut) {
		attempt.lap.time_ns = attempt.lap.wall_ns = (int64_t)limit_ns;
		entrant->cut_ns = MAX(entrant->cut_ns, (int64_t)limit_ns);
		if (is_excused(race, entrant, &attempt.lap, limit_ns))
			attempt.verdict = STINT_OK;
	}
	if (heed(race, entrant, &attempt) && r >= 0)
		r = record(race, entrant, &attempt);
	race->chill += attempt.chilled;
	if (r >= 0 && track->progress && !track->progress(track->data, race->settled))
		race->stopped = true;
	return r;
}

static int pass_gate(struct race *race, struct entrant *entrant, bool entering)
{
	int (*gate)(void *, size_t, struct attempt *) =
		entering ? race->track.enter : race->track.leave;
	struct attempt attempt = {.verdict = STINT_OK};
	int r;

	if (!gate || entrant->entered == entering)
		return 0;
	entrant->entered = entering;
	r = gate(race->track.data, (size_t)(entrant - race->entrants), &attempt);
	if (entering)
		entrant->entry_ns = attempt.cost_ns;
	heed(race, entrant, &attempt);
	return r;
}

/* The warm-ups that are due, and then one timed run. */
static int take_turn(struct race *race, struct entrant *entrant)
{
	const uint32_t before = entrant->finished ? entrant->lap_count : 0;
	int r = pass_gate(race, entrant, true);

	for (bool cut = false; r >= 0 && !cut && !race->stopped && is_in(entrant) &&
			       (!entrant->finished || entrant->lap_count == before);)
		r = run_once(race, entrant, &cut);
	return r;
}

/* Gives how many there are. The leader runs beside any rival, for their laps to be paired. */
static size_t call_up(struct race *race, size_t *order)
{
	size_t count = 0;
	bool rivals = false;

	FOR_EACH_ENTRANT (entrant, race) {
		entrant->wanted = wants_run(race, entrant);
		rivals |= entrant->wanted && entrant->finished && !entrant->far_behind;
	}
	if (rivals && race->leader)
		race->leader->wanted |= lacks(race, race->leader, race->rules.max_runs);
	for (size_t i = 0; i < race->count; i++)
		if (race->entrants[i].wanted)
			order[count++] = i;
	race->settled = race->count - count;
	return count;
}

static bool is_hopeful(const struct entrant *entrant)
{
	return is_in(entrant) && !entrant->finished;
}

/*
 * Only running on tells a cold start from a hang. So when a race has taken long, those that never
 * finished get one more try, if that can be twice their longest. Gives how many there are.
 */
static size_t reprieve(struct race *race, size_t *order)
{
	uint64_t spent_ns = 0, limit_ns;
	size_t hopefuls = 0, count = 0;

	if (!race->may_reprieve || race->stopped)
		return 0;
	race->may_reprieve = false;
	FOR_EACH_ENTRANT (entrant, race) {
		hopefuls += is_hopeful(entrant);
		spent_ns += entrant->finished ? entrant->spent_ns : 0;
	}
	limit_ns = spent_ns / REPRIEVE_PART / MAX(hopefuls, 1);
	FOR_EACH_ENTRANT (entrant, race)
		if (is_hopeful(entrant) && limit_ns / 2 >= (uint64_t)entrant->cut_ns) {
			entrant->reprieve_ns = limit_ns;
			entrant->wanted = true;
			order[count++] = (size_t)(entrant - race->entrants);
		}
	return count;
}

static void shuffle(size_t *order, size_t count, unsigned short state[3])
{
	for (size_t left = count; left > 1; left--) {
		const size_t drawn = (size_t)(erand48(state) * (double)left),
			     last = order[left - 1];

		order[left - 1] = order[drawn];
		order[drawn] = last;
	}
}

/* Those that have never finished go first, since a cut may chill the others. */
static int run_round(struct race *race, const size_t *order, size_t count)
{
	int r = 0;

	for (size_t i = 0; r >= 0 && !race->stopped && i < 2 * count; i++) {
		struct entrant *entrant = &race->entrants[order[i % count]];

		if (entrant->wanted && (i >= count || !entrant->finished)) {
			entrant->wanted = false;
			r = take_turn(race, entrant);
		}
	}
	return r;
}

static int run_in_rounds(struct race *race)
{
	AUTO_FREE size_t *order = calloc(race->count, sizeof *order);
	const uint64_t seed = race->rules.seed * UINT64_C(0x9e3779b97f4a7c15);
	unsigned short state[3] = {(unsigned short)(seed >> 16), (unsigned short)(seed >> 32),
				   (unsigned short)(seed >> 48)};
	int r = order ? 0 : error_no_memory();

	for (size_t count; r >= 0 && (count = call_up(race, order) ?: reprieve(race, order)) > 0;
	     race->round++) {
		if (race->round > 0 || count > ORDERED_MAX)
			shuffle(order, count, state);
		r = run_round(race, order, count);
	}
	return r;
}

static int run_block(struct race *race, struct entrant *entrant)
{
	int r, left;

	entrant->warm = false;
	entrant->warmups_due = race->rules.warmups;
	do
		r = take_turn(race, entrant);
	while (r >= 0 && race->leader && wants_run(race, entrant));
	left = pass_gate(race, entrant, false);
	race->settled += race->settled < race->count && !wants_run(race, entrant);
	return MIN(r, left);
}

/* Only one that has no time yet gets another block. */
static int run_in_blocks(struct race *race)
{
	int r = 0;

	for (bool again = true; again;) {
		again = false;
		FOR_EACH_ENTRANT (entrant, race)
			if (r >= 0 && entrant->form.counted == 0 && wants_run(race, entrant)) {
				r = run_block(race, entrant);
				again = true;
			}
	}
	return r;
}

uint64_t race_runs_left(const struct race *race)
{
	uint64_t needed = 0, allowed = 0, laps = 0, spent_ns = 0;

	FOR_EACH_ENTRANT (entrant, race) {
		if (!is_in(entrant) || entrant->standing == STINT_CUT_OFF)
			continue;
		if (!entrant->far_behind || race->rules.no_cutoff || race->rules.min_runs)
			needed += race->least_runs - MIN(entrant->form.counted, race->least_runs);
		allowed += race->rules.max_runs - MIN(entrant->form.counted, race->rules.max_runs);
		laps += entrant->lap_count;
		spent_ns += entrant->spent_ns;
	}
	if (needed > 0 || laps == 0 || race->spent_beyond_ns >= race->rules.budget_ns)
		return needed;
	return MIN((race->rules.budget_ns - race->spent_beyond_ns) / (spent_ns / laps + 1),
		   allowed);
}

int race_run(struct race *race)
{
	int r = race->rules.in_blocks ? run_in_blocks(race) : run_in_rounds(race);

	FOR_EACH_ENTRANT (entrant, race) {
		const int left = pass_gate(race, entrant, false);

		r = r < 0 ? r : left;
		if (r >= 0 && (r = entrant_sum_up(race, entrant)) >= 0)
			reconsider(race, entrant);
	}
	FOR_EACH_ENTRANT (entrant, race)
		if (r >= 0)
			standing_conclude(race, entrant);
	return r;
}
