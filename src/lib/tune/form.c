/* Which of an entrant's laps count, and what they come to. */
#include "base/error.h"
#include "lib/tune/race.h"

/* A run that only waits for a disk gets so many times its allowance, in case that never ends. */
#define DISK_PATIENCE 8

void lap_observe(struct lap *lap, const struct stint_sched *sched)
{
	const double wall = (double)MAX(lap->wall_ns, 1);
	double threads;

	lap->watched = sched->measured;
	if (!sched->measured)
		return;
	/* Threads that wait side by side lose the same stretch of wall time. */
	threads = MAX((double)(sched->running_ns + sched->waiting_ns) / wall, 1);
	lap->disturbed = sched->disturbed;
	lap->lost_ns = (int64_t)((double)(sched->tasks_ns + sched->hypervisor_ns) / threads);
	lap->lost_ns = MAX(MIN(lap->lost_ns, lap->wall_ns), 0);
}

int64_t lap_time(const struct race *race, const struct lap *lap)
{
	return lap->disturbed && !race->rules.stated ? MAX(lap->time_ns - lap->lost_ns, 0)
						     : lap->time_ns;
}

/* What a run has read stays in the page cache, so waiting for a disk is warming up. */
int64_t lap_granted_ns(const struct lap *lap)
{
	const int64_t own_ns = lap->wall_ns - lap->lost_ns;

	return MAX(own_ns - lap->io_ns, own_ns / DISK_PATIENCE);
}

int entrant_add_lap(struct entrant *entrant, const struct lap *lap)
{
	const size_t count = entrant->lap_count;

	if (powerof2(count)) {
		struct lap *laps = reallocarray(entrant->laps, 2 * count + 1, sizeof *laps);

		if (!laps)
			return error_no_memory();
		entrant->laps = laps;
	}
	entrant->laps[entrant->lap_count++] = *lap;
	return 0;
}

/* A share of its time, so that the choice does not favour short runs. */
static int64_t disturbance(const struct lap *lap)
{
	return lap->disturbed
		       ? 1 + (int64_t)(1e6 * (double)lap->lost_ns / (double)MAX(lap->wall_ns, 1))
		       : 0;
}

/* The undisturbed laps. Where a machine is too busy to give enough, the least disturbed too. */
static void choose_laps(const struct race *race, struct entrant *entrant, int64_t *scratch)
{
	const uint32_t count = entrant->lap_count;
	uint32_t wanted = MAX(entrant->clean, MAX(race->least_runs, count / 4)), equals = 0;
	int64_t worst;

	wanted = MIN(wanted, MIN(count, race->rules.max_runs));
	for (uint32_t i = 0; i < count; i++)
		scratch[i] = disturbance(&entrant->laps[i]);
	values_sort(scratch, count);
	worst = scratch[wanted - 1];
	for (uint32_t i = 0; i < wanted; i++)
		equals += scratch[i] == worst;
	for (struct lap *lap = entrant->laps; lap < entrant->laps + count; lap++) {
		const bool borderline = disturbance(lap) == worst && equals > 0;

		lap->counted = disturbance(lap) < worst || borderline;
		equals -= borderline;
	}
}

/* Sorts the times, or the wall times, of the counted laps, and gives how many there are. */
static uint32_t gather(const struct race *race, const struct entrant *entrant, bool wall,
		       bool with_cold, int64_t *to)
{
	uint32_t count = 0;

	for (const struct lap *lap = entrant->laps; lap < entrant->laps + entrant->lap_count; lap++)
		if (lap->counted && (with_cold || !lap->cold))
			to[count++] = wall ? lap->wall_ns - lap->lost_ns : lap_time(race, lap);
	values_sort(to, count);
	return count;
}

int entrant_sum_up(const struct race *race, struct entrant *entrant)
{
	struct form form = {.laps = entrant->lap_count};
	uint32_t count;

	if (!entrant->finished || form.laps == entrant->form.laps)
		return 0;
	form.sorted = calloc(form.laps, sizeof *form.sorted);
	if (!form.sorted)
		return error_no_memory();
	choose_laps(race, entrant, form.sorted);
	for (const struct lap *lap = entrant->laps; lap < entrant->laps + form.laps; lap++) {
		form.disturbed += lap->counted && lap->disturbed;
		form.cut += lap->counted && lap->cut;
		form.user_ns += lap->counted ? lap->user_ns : 0;
		form.system_ns += lap->counted ? lap->system_ns : 0;
		form.warm += !lap->cold;
		form.warm_clean += !lap->cold && lap->watched && !lap->disturbed;
	}
	/* What others are held against leaves out a cold run, unless that is all there is. */
	count = gather(race, entrant, true, false, form.sorted)
			?: gather(race, entrant, true, true, form.sorted);
	form.wall_median = form.sorted[count / 2];
	form.wall_most = usual_most(form.sorted, count);
	count = gather(race, entrant, false, false, form.sorted)
			?: gather(race, entrant, false, true, form.sorted);
	form.time_most = usual_most(form.sorted, count);
	form.counted = gather(race, entrant, false, true, form.sorted);
	form.spread = spread_of(form.sorted, form.counted);
	form.user_ns /= MAX(form.counted, 1);
	form.system_ns /= MAX(form.counted, 1);

	free(entrant->form.sorted);
	entrant->form = form;
	entrant->judged = 0;
	return 0;
}
