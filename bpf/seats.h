/* SPDX-License-Identifier: MIT OR GPL-2.0-only */
/*
 * CPU time. Each CPU has a seat, which says whose member runs there and how much of its time is
 * booked. A switch books the scheduler's own count, as the cgroup gets it. Between switches that
 * count is stale, so the seat adds the time elapsed less the time stolen.
 */
#pragma once

#include "boxes.h"

/* Boxes that share a CPU and a trace see less foreign time than there was. */
#define TRACES 16

/*
 * A box's `in_flight` is the number of its seats, less the sum of their `since` shifted by this.
 * One word, so that any CPU reads the unbooked time of all in one load. Only a CPU limit needs it.
 */
#define SEATED_BITS 14

struct seat {
	struct bpf_timer timer;
	__s64 expires;
	__u64 cgroup_id; /* 0 unless a member of a live box runs here */
	__u64 task;      /* that member's address */
	__s64 since;     /* the last booking; the next three are as of then */
	__s64 runtime;
	__s64 stolen;
	__s64 stolen_by_interrupts;
	__s64 ran;  /* booked to the box, and not yet to the thread */
	bool exact; /* `runtime` is in step with the scheduler's count */
	bool busy;  /* the code that the timer interrupted is changing this seat */
	bool idle;
	__s64 idle_until;
	__s64 held_until[TRACES]; /* when a box last had this CPU */

	/* For interference.h. */
	__s64 hard_since, soft_since, interrupted_until;
	__u32 next_soft;
	__s64 settled;
	__u32 sibling; /* the next CPU of its core, in a circle */
};

/* Not a per-CPU array, since those cannot hold timers. The loader sets the size. */
struct {
	__uint(type, BPF_MAP_TYPE_ARRAY);
	__type(key, __u32);
	__type(value, struct seat);
} seats SEC(".maps");

/* From a CPU's run queue to the counter in which KVM tells it of stolen time, or 0. */
const volatile __s64 steal_counter_offset;

static __always_inline struct seat *seat_at(__u32 cpu)
{
	return bpf_map_lookup_elem(&seats, &cpu);
}

static __always_inline __s64 *seat_trace(struct seat *seat, const struct watch_slot *box)
{
	return &seat->held_until[slot_index(box->cgroup_id) % TRACES];
}

/* All that the scheduler has charged to no task on this CPU: the hypervisor's and interrupts'. */
static __always_inline __s64 stolen_as_counted(const struct task_struct *task)
{
	if (!bpf_core_field_exists(task->se.cfs_rq))
		return 0;
	const struct rq *rq = task->se.cfs_rq->rq;

	return rq->clock - rq->clock_task;
}

static __always_inline __s64 stolen_by_interrupts(const struct task_struct *task)
{
	if (!bpf_core_field_exists(task->se.cfs_rq) ||
	    !bpf_core_field_exists(struct rq, prev_irq_time))
		return 0;
	return task->se.cfs_rq->rq->prev_irq_time;
}

/* What the hypervisor took since the scheduler last looked, which is up to a tick ago. */
static __always_inline __s64 stolen_lately(const struct task_struct *task)
{
	__s64 total = 0;

	if (!steal_counter_offset || !bpf_core_field_exists(task->se.cfs_rq))
		return 0;
	const struct rq *rq = task->se.cfs_rq->rq;

	if (!bpf_core_field_exists(rq->prev_steal_time_rq) || !rq->prev_steal_time_rq)
		return 0;
	bpf_probe_read_kernel(&total, sizeof total, (const char *)rq + steal_counter_offset);
	return max(total - rq->prev_steal_time_rq, 0);
}

static __always_inline __s64 stolen_by_now(const struct task_struct *task)
{
	return stolen_as_counted(task) + stolen_lately(task);
}

static __always_inline __s64 unbooked_cpu(const struct watch_slot *box, __s64 now)
{
	__u64 word = *(const volatile __u64 *)&box->in_flight;
	__u64 seated = word & ((1 << SEATED_BITS) - 1);

	return max((__s64)(word + (seated * now << SEATED_BITS)) >> SEATED_BITS, 0);
}

static __always_inline void in_flight_add(struct watch_slot *box, __s64 seats, __u64 since)
{
	if (box->cpu_limit != NO_LIMIT)
		__sync_fetch_and_add(&box->in_flight, seats - (since << SEATED_BITS));
}

/* At a switch between two members, once the first one's time is booked. */
static __always_inline void seat_hand_over(struct seat *seat, const struct task_struct *task,
					   __s64 now)
{
	seat->task = (__u64)task;
	seat->runtime = task->se.sum_exec_runtime;
	seat->exact = true;
	seat->ran = seat->hard_since = seat->soft_since = 0;
	seat->settled = now;
}

static __always_inline void seat_take(struct seat *seat, struct watch_slot *box,
				      const struct task_struct *task, bool at_switch, __s64 now)
{
	seat_hand_over(seat, task, now);
	seat->cgroup_id = box->cgroup_id;
	seat->since = now;
	seat->stolen = at_switch ? stolen_as_counted(task) : stolen_by_now(task);
	seat->exact = at_switch;
	seat->stolen_by_interrupts = stolen_by_interrupts(task);
	in_flight_add(box, 1, now);
}

static __always_inline void seat_book(struct seat *seat, struct watch_slot *box,
				      const struct task_struct *task, bool at_switch, __s64 now)
{
	__s64 stolen = at_switch ? stolen_as_counted(task) : stolen_by_now(task);
	__s64 interrupts = stolen_by_interrupts(task);
	__s64 lost = stolen - seat->stolen, until = box_clock(box, now);
	__s64 ran = at_switch && seat->exact ? (__s64)task->se.sum_exec_runtime - seat->runtime
					     : now - seat->since - lost;

	if (until > seat->since) {
		__s64 counted = until == now ? ran : max(ran - (now - until), 0);

		__sync_fetch_and_add(&box->cpu, counted);
		seat->ran += counted;
		if (lost) {
			__sync_fetch_and_add(&box->waiting, lost);
			__sync_fetch_and_add(&box->foreign, lost);
			__sync_fetch_and_add(&box->stolen, lost);
			__sync_fetch_and_add(&box->hypervisor,
					     lost - (interrupts - seat->stolen_by_interrupts));
		}
	}
	seat->stolen_by_interrupts = interrupts;
	in_flight_add(box, 0, now - seat->since);
	seat->since = now;
	seat->runtime += ran;
	seat->stolen = stolen;
}

static __always_inline bool seat_holds(const struct seat *seat, const struct watch_slot *box,
				       const struct task_struct *task)
{
	return seat->cgroup_id == box->cgroup_id && seat->task == (__u64)task;
}

/* Whatever was not booked is dropped. */
static __always_inline void seat_vacate(struct seat *seat)
{
	struct watch_slot *box = live_box(seat->cgroup_id);

	if (box)
		in_flight_add(box, -1, -seat->since);
	seat->cgroup_id = 0;
}
