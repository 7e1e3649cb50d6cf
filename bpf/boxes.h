/* SPDX-License-Identifier: MIT OR GPL-2.0-only */
/* Finding a task's box. */
#pragma once

#include "kernel.h"
#include "slots.h"

/* The only variable in .bss, which supervisors map. */
struct slot_table table;

static __always_inline struct watch_slot *claimed_box(__u64 cgroup_id)
{
	struct watch_slot *box = &table.slots[slot_index(cgroup_id)];

	return cgroup_id && box->cgroup_id == cgroup_id ? box : NULL;
}

static __always_inline struct watch_slot *live_box(__u64 cgroup_id)
{
	struct watch_slot *box = claimed_box(cgroup_id);

	return box && box->started ? box : NULL;
}

/* The box's own clock, which stops when the run ends. */
static __always_inline __s64 box_clock(const struct watch_slot *box, __s64 now)
{
	__u64 end = *(const volatile __u64 *)&box->end;

	return end ? min(end >> REASON_BITS, now) : now;
}
