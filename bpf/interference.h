/* SPDX-License-Identifier: MIT OR GPL-2.0-only */
/* What slows a member while it has its seat: interrupts, and others on the rest of its core. */
#pragma once

#include "seats.h"

#define THREADS_PER_CORE_MAX 8
/*
 * A soft interrupt that follows a hard one so closely was raised by it. So were those of the
 * same pass, whose numbers rise. Any other is work that the member asked for, such as sending to
 * the loopback.
 */
#define SOFT_FOLLOWS_NS 10000

const volatile bool has_smt;

static __always_inline struct seat *taken_seat(void)
{
	struct seat *seat = table.live ? seat_at(bpf_get_smp_processor_id()) : NULL;

	return seat && seat->cgroup_id ? seat : NULL;
}

static __always_inline void interrupt_begin(bool soft, __u32 number)
{
	struct seat *seat = taken_seat();
	__s64 now;

	if (!seat)
		return;
	now = bpf_ktime_get_ns();
	if (!soft) {
		seat->hard_since = now;
		seat->next_soft = 0;
	} else if (number >= seat->next_soft && now - seat->interrupted_until < SOFT_FOLLOWS_NS) {
		seat->soft_since = now;
		seat->next_soft = number + 1;
	}
}

static __always_inline void interrupt_end(bool soft)
{
	struct seat *seat = taken_seat();
	struct watch_slot *box = seat ? live_box(seat->cgroup_id) : NULL;
	__s64 since;

	if (!box)
		return;
	since = soft ? seat->soft_since : seat->hard_since;
	if (soft)
		seat->soft_since = 0;
	else
		seat->hard_since = 0;
	/* A hard one within a soft one is counted with that. */
	if (!since || seat->soft_since)
		return;
	seat->interrupted_until = bpf_ktime_get_ns();
	__sync_fetch_and_add(&box->interrupts,
			     max(box_clock(box, seat->interrupted_until) - since, 0));
}

static __always_inline void charge_sharing(const struct seat *seat, __s64 since, __s64 now)
{
	struct watch_slot *box = live_box(seat->cgroup_id);

	if (box)
		__sync_fetch_and_add(&box->siblings, max(box_clock(box, now) - since, 0));
}

/* Call it before this CPU's task changes. Since the later of two seats' changes, neither has. */
static __noinline void settle_siblings(struct seat *seat)
{
	const struct seat *other = seat;
	__s64 now = seat->cgroup_id ? bpf_ktime_get_ns() : 0;

	for (int i = 1; i < THREADS_PER_CORE_MAX; i++) {
		other = seat_at(other->sibling);
		if (!other || other == seat)
			break;
		if (other->cgroup_id == seat->cgroup_id)
			continue;
		now = now ?: bpf_ktime_get_ns();
		if (seat->idle || other->idle)
			continue;
		charge_sharing(seat, max(seat->settled, other->settled), now);
		charge_sharing(other, max(seat->settled, other->settled), now);
	}
	if (now)
		seat->settled = now;
}
