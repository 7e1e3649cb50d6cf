#include "recorder/timeline.h"

#include <inttypes.h>

#include "base/units.h"

#define FIRST_GRAIN 16000

_Static_assert(LANES + TIMELINE_EXACT_SLICES < TIMELINE_SLICES / 2,
	       "merging must free half the room");

const char *const activity_names[ACTIVITIES] = {
	[ACTIVITY_RUNNING] = "running",     [ACTIVITY_WAITING] = "waiting for a CPU",
	[ACTIVITY_FOREIGN] = "other tasks", [ACTIVITY_IO] = "waiting for I/O",
	[ACTIVITY_SLEEPING] = "sleeping",
};

static void absorb(struct slice *slice, const struct slice *next)
{
	for (int i = 0; i < ACTIVITIES; i++)
		slice->spent[i] += next->spent[i];
	slice->to = next->to;
	slice->merged += next->merged;
}

static void merge_slices(struct timeline *timeline)
{
	static struct slice *latest[LANES];
	size_t kept = 0;

	memset(latest, 0, sizeof latest);
	for (size_t i = 0; i < timeline->slice_count; i++) {
		const struct slice *slice = &timeline->slices[i];
		struct slice **previous = &latest[slice->lane];

		if (*previous && slice->to - (*previous)->from <= timeline->grain &&
		    i + TIMELINE_EXACT_SLICES < timeline->slice_count) {
			absorb(*previous, slice);
		} else {
			*previous = &timeline->slices[kept++];
			**previous = *slice;
		}
	}
	timeline->slice_count = kept;
}

static void make_room(struct timeline *timeline)
{
	timeline->grain = timeline->grain ?: FIRST_GRAIN;
	for (merge_slices(timeline); timeline->slice_count > TIMELINE_SLICES / 2;
	     merge_slices(timeline))
		timeline->grain *= 2;
}

static void add_slice(struct timeline *timeline, uint32_t lane, enum activity activity,
		      int64_t from, int64_t to, uint32_t partner)
{
	struct slice *slice;

	from = MAX(from, timeline->lane_ends[lane]);
	if (to <= from)
		return;
	if (timeline->slice_count == TIMELINE_SLICES)
		make_room(timeline);
	slice = &timeline->slices[timeline->slice_count++];
	*slice = (struct slice){
		.from = from, .to = to, .lane = lane, .partner = partner, .merged = 1};
	slice->spent[activity] = to - from;
	timeline->lane_ends[lane] = to;
}

static void add_turn(struct timeline *timeline, const struct event_turn *turn, uint32_t cpu)
{
	const uint32_t thread = turn->head.thread, lane = FIRST_THREAD_LANE + thread;

	add_slice(timeline, cpu, ACTIVITY_FOREIGN, turn->began - turn->foreign, turn->began,
		  NO_PARTNER);
	add_slice(timeline, cpu, ACTIVITY_RUNNING, turn->began, turn->head.at, thread);
	if (!timeline_thread(timeline, thread))
		return;
	add_slice(timeline, lane, turn->head.flag ? ACTIVITY_IO : ACTIVITY_SLEEPING, turn->slept,
		  turn->woke, NO_PARTNER);
	add_slice(timeline, lane, ACTIVITY_WAITING, turn->woke, turn->began, NO_PARTNER);
	add_slice(timeline, lane, ACTIVITY_RUNNING, turn->began, turn->head.at, cpu);
}

static void copy_name(char to[NAME_BYTES], const struct event_life *life)
{
	memcpy(to, life->name, NAME_BYTES - 1);
}

static void add_exec(struct timeline *timeline, const struct event_life *life)
{
	struct exec *exec = &timeline->execs[timeline->exec_count];

	if (timeline->exec_count == TIMELINE_EXECS) {
		timeline->execs_left_out++;
		return;
	}
	*exec = (struct exec){.at = life->head.at, .thread = life->head.thread};
	copy_name(exec->name, life);
	timeline->exec_count++;
}

static void add_life(struct timeline *timeline, const struct event_life *life)
{
	const uint32_t index = life->head.thread;
	const bool is_birth = life->head.kind == EVENT_BIRTH;
	struct strand *thread;

	if (index >= TIMELINE_THREADS) {
		timeline->threads_left_out += is_birth;
		return;
	}
	thread = &timeline->threads[index];
	/* If the birth was lost, a later event still tells who it is. */
	if (!thread->known)
		*thread = (struct strand){.known = true,
					  .creator = is_birth ? life->creator : index,
					  .leader = life->leader,
					  .pid = life->pid,
					  .tid = life->tid,
					  .born = life->head.at};
	copy_name(thread->name, life);
	timeline->thread_count = MAX(timeline->thread_count, index + 1);
	if (life->head.kind == EVENT_EXEC || (is_birth && index == 0))
		add_exec(timeline, life);
}

void timeline_add(struct timeline *timeline, const struct event *event, int cpu)
{
	timeline->events++;
	if (event->kind == EVENT_TURN)
		add_turn(timeline, (const struct event_turn *)event, cpu);
	else
		add_life(timeline, (const struct event_life *)event);
}

const struct strand *timeline_thread(const struct timeline *timeline, uint32_t thread)
{
	return thread < TIMELINE_THREADS && timeline->threads[thread].known
		       ? &timeline->threads[thread]
		       : NULL;
}

static int64_t within_run(int64_t instant, const struct recording_end *end)
{
	return MIN(MAX(instant, (int64_t)end->started_ns), (int64_t)end->ended_ns) -
	       (int64_t)end->started_ns;
}

static void cut_slices(struct timeline *timeline, const struct recording_end *end)
{
	size_t kept = 0;

	for (size_t i = 0; i < timeline->slice_count; i++) {
		struct slice slice = timeline->slices[i];
		const int64_t whole = slice.to - slice.from;

		slice.from = within_run(slice.from, end);
		slice.to = within_run(slice.to, end);
		for (int j = 0; slice.to - slice.from < whole && j < ACTIVITIES; j++)
			slice.spent[j] = (int64_t)((double)slice.spent[j] / (double)whole *
						   (double)(slice.to - slice.from));
		if (slice.to > slice.from)
			timeline->slices[kept++] = slice;
	}
	timeline->slice_count = kept;
}

static void remark_on_losses(struct timeline *timeline, uint64_t lost)
{
	char grain[UNITS_TEXT_MAX];
	uint64_t merged = 0;

	for (size_t i = 0; i < timeline->slice_count; i++)
		merged += timeline->slices[i].merged > 1 ? timeline->slices[i].merged : 0;
	if (lost > 0)
		remarks_add(&timeline->remarks, "Lost events leave gaps in the trace: %" PRIu64,
			    lost);
	if (merged > 0)
		remarks_add(&timeline->remarks,
			    "To bound memory, %" PRIu64
			    " short slices were merged into ones of up to %s",
			    merged, units_format_duration(timeline->grain, grain));
	if (timeline->threads_left_out > 0)
		remarks_add(&timeline->remarks,
			    "The last %" PRIu64 " threads are shown only on their CPUs",
			    timeline->threads_left_out);
	if (timeline->execs_left_out > 0)
		remarks_add(&timeline->remarks, "The last %" PRIu64 " execs are not marked",
			    timeline->execs_left_out);
}

void timeline_conclude(struct timeline *timeline, const struct recording_end *end)
{
	if (timeline->grain > 0)
		merge_slices(timeline);
	cut_slices(timeline, end);
	for (size_t i = 0; i < timeline->thread_count; i++)
		timeline->threads[i].born = within_run(timeline->threads[i].born, end);
	for (size_t i = 0; i < timeline->exec_count; i++)
		timeline->execs[i].at = within_run(timeline->execs[i].at, end);
	timeline->length = (int64_t)(end->ended_ns - end->started_ns);
	remark_on_losses(timeline, end->lost_events);
}
