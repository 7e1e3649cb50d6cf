/* One run, through its slot. */
#include "base/clock.h"
#include "model/sched.h"
#include "observe/watch.h"
#include "slots.h"

/* The kernel writes to the slot at any time. */
#define LOAD(field) __atomic_load_n(&(field), __ATOMIC_ACQUIRE)

static int64_t limit_of(uint64_t ns)
{
	return ns > 0 && ns < NO_LIMIT ? (int64_t)ns : NO_LIMIT;
}

void watch_arm(struct watch_slot *slot, uint64_t time_ns, uint64_t cpu_time_ns,
	       const cpu_set_t *cpus)
{
	slot->time_limit = limit_of(time_ns);
	slot->cpu_limit = limit_of(cpu_time_ns);
	__atomic_store_n(&slot->cpu_count, MAX(CPU_COUNT(cpus), 1), __ATOMIC_RELEASE);
}

void watch_record(struct watch_slot *slot, bool trace, bool profile, bool own_pids)
{
	slot->recorded = (trace ? RECORD_TRACE : 0) | (profile ? RECORD_PROFILE : 0);
	slot->own_pids = own_pids;
}

uint64_t watch_started_ns(const struct watch_slot *slot)
{
	return (uint64_t)LOAD(slot->started);
}

/* 0 if the run ended before its exec, or has not ended. */
static int64_t wall_of(const struct watch_slot *slot)
{
	int64_t started = LOAD(slot->started), ended = (int64_t)(LOAD(slot->end) >> REASON_BITS);

	return started ? MAX(ended - started, 0) : 0;
}

/* A run that ended between a limit and the next look at it had reached that limit first. */
static enum watch_end ending_of(const struct watch_slot *slot)
{
	enum watch_end why = LOAD(slot->end) & ((1 << REASON_BITS) - 1);

	if ((why != WATCH_EXITED && why != WATCH_STOPPED) || !LOAD(slot->started))
		return why;
	if (wall_of(slot) >= slot->time_limit)
		return WATCH_TIME;
	return why == WATCH_EXITED && LOAD(slot->cpu) >= slot->cpu_limit ? WATCH_CPU_TIME : why;
}

enum watch_end watch_end(struct watch_slot *slot, enum watch_end why)
{
	if (why != WATCH_RUNNING)
		slot_end(slot, why, clock_now());
	return ending_of(slot);
}

static struct stint_sched sched_of(const struct watch_slot *slot, int64_t cpu_ns)
{
	struct stint_sched sched = {
		.measured = true,
		.running_ns = cpu_ns,
		.waiting_ns = MAX(slot->waiting, 0),
		.blocked_ns = slot->blocked,
		.foreign_ns = MAX(slot->foreign, 0),
		.switches = slot->switches,
		.preemptions = slot->preemptions,
		.migrations = slot->migrations,
		.tasks_ns = MAX(slot->foreign - slot->stolen, 0),
		.interrupts_ns = slot->interrupts,
		.hypervisor_ns = MAX(slot->hypervisor, 0),
		.siblings_ns = slot->siblings,
	};

	sched.disturbed = sched_disturbed(&sched, wall_of(slot));
	return sched;
}

void watch_peek(const struct watch_slot *slot, struct stint_sched *ret)
{
	*ret = sched_of(slot, LOAD(slot->cpu));
	ret->measured = !slot->missed;
}

void watch_read(const struct watch_slot *slot, struct watch_result *ret)
{
	bool complete = LOAD(slot->started) && LOAD(slot->threads) == 0;
	/* A switch may yet correct, by a little, the estimate that reached the limit. */
	int64_t floor = ending_of(slot) == WATCH_CPU_TIME ? slot->cpu_limit : 0;

	ret->ended_ns = MAX(LOAD(slot->end) >> REASON_BITS, watch_started_ns(slot));
	ret->cpu_ns = complete ? MAX(LOAD(slot->cpu), floor) : STINT_UNKNOWN;
	ret->sched = complete && !slot->missed ? sched_of(slot, ret->cpu_ns) : sched_unknown;
	ret->lost_events = slot->lost_events;
	ret->lost_samples = slot->lost_samples;
}
