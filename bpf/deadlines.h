/* SPDX-License-Identifier: MIT OR GPL-2.0-only */
/*
 * The limits. Linux 6.1 lets BPF signal only the task that it interrupted, so each CPU that runs a
 * member keeps a timer for the first instant at which the run may be over.
 */
#pragma once

#include "seats.h"

#define STEP_MIN_NS 50000LL
/* Keeps a box's unbooked time far from overflowing `in_flight`. */
#define STEP_MAX_NS 10000000000LL

static __always_inline void timer_set(struct seat *seat, __s64 at, __s64 now)
{
	/* Programming the hardware costs more than waking too early once. */
	if (seat->expires > now && seat->expires <= at)
		return;
	seat->expires = at;
	if (bpf_timer_start(&seat->timer, at, TIMER_ABSOLUTE_AND_PINNED) == -EINVAL)
		bpf_timer_start(&seat->timer, max(at - now, 0), 0);
}

/* For the CPU on which a member runs, or is about to. */
static __always_inline void deadline_plan(struct seat *seat, const struct watch_slot *box,
					  __s64 now)
{
	__s64 at = box->end ? now : box->started + box->time_limit;

	if (box->cpu_limit != NO_LIMIT) {
		/* In this order a booking in between counts twice, which only wakes us early. */
		__s64 unbooked = unbooked_cpu(box, now);
		__u64 left = max(box->cpu_limit - unbooked - *(const volatile __s64 *)&box->cpu, 0);

		at = min(at, now + min(max(left / box->cpu_count, STEP_MIN_NS), STEP_MAX_NS));
	}
	if (at < NO_LIMIT)
		timer_set(seat, at, now);
}

/* Only booked time ends a run: another CPU's unbooked time may have been stolen. */
static __always_inline void deadline_judge(struct watch_slot *box, __s64 now)
{
	if (now - box->started >= box->time_limit)
		slot_end(box, WATCH_TIME, now);
	else if (box->cpu >= box->cpu_limit)
		slot_end(box, WATCH_CPU_TIME, now);
}

/* The task that the timer was set for may be long gone: only the current one counts. */
static int on_timer(__attribute__((unused)) void *map, __u32 *cpu, struct seat *seat)
{
	struct task_struct *task = bpf_get_current_task_btf();
	struct watch_slot *box = live_box(cgroup_of(task));
	__s64 now = bpf_ktime_get_ns();

	seat->expires = 0;
	if (!box || *cpu != bpf_get_smp_processor_id())
		return 0;
	if (seat->busy) {
		timer_set(seat, now + STEP_MIN_NS, now);
		return 0;
	}
	if (seat_holds(seat, box, task))
		seat_book(seat, box, task, false, now);
	deadline_judge(box, now);
	if (!box->end)
		deadline_plan(seat, box, now);
	else if (bpf_send_signal(SIGKILL) == -EBUSY)
		timer_set(seat, now + STEP_MIN_NS, now);
	return 0;
}
