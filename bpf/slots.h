/* SPDX-License-Identifier: MIT OR GPL-2.0-only */
/* The table of boxes, which the BPF programs and every supervisor of one build share. */
#pragma once

#include <linux/types.h>

#include "ending.h"

#define SLOT_BITS 11
#define SLOT_COUNT (1 << SLOT_BITS)
#define REASON_BITS 3
/* 73 years: beyond any run, and safe to add to a clock. */
#define NO_LIMIT (1LL << 61)

enum recorded {
	RECORD_TRACE = 1 << 0,
	RECORD_PROFILE = 1 << 1,
};

/* Times are nanoseconds, and instants are of CLOCK_MONOTONIC. */
struct watch_slot {
	__u64 owner; /* 0 while the slot is free */
	__u64 cgroup_id;
	__s64 time_limit;
	__s64 cpu_limit;
	__u16 cpu_count; /* 0 until the slot is armed */
	__u16 missed;    /* a thread could not be followed */
	__s32 first_process;
	__s64 started;
	__u64 end;          /* 0, then the instant << REASON_BITS | the reason */
	__s64 wanted_since; /* when a thread began to wait while none did */

	__s64 cpu;       /* what the CPUs have booked */
	__u64 in_flight; /* what they have not; see seats.h */
	__s64 waiting;
	__s64 blocked;
	__s64 foreign;
	__s64 switches;
	__s64 preemptions;
	__s64 migrations;
	__s32 queued;  /* threads that wait for a CPU */
	__s32 threads; /* born less exited: 0 in the end, unless some left the cgroup or joined */

	__s64 stolen; /* the part of `foreign` that no task had */
	__s64 hypervisor;
	__s64 interrupts;
	__s64 siblings;
	__u32 born;
	__u32 lost_events, lost_samples;
	__u8 recorded;  /* enum recorded */
	__u8 own_pids;  /* the box has a pid namespace, one below its recorder's */
	__u8 pid_level; /* of the box's */
} __attribute__((aligned(64)));

struct slot_table {
	__s64 live; /* slots that have started and are not yet released */
	struct watch_slot slots[SLOT_COUNT];
};

/* What the loader tells each CPU's seat. */
struct seat_order {
	__u32 cpu, sibling;
};

/*
 * Cgroup ids come at a regular stride, which depends on the host. With one multiplication, some
 * strides return to taken slots hundreds of times in a row.
 */
static inline __u64 slot_index(__u64 cgroup_id)
{
	const __u64 golden = 0x9e3779b97f4a7c15, bits = cgroup_id * golden;

	return (bits ^ bits >> 32) * golden >> (64 - SLOT_BITS);
}

/* The first ending stands. */
static inline void slot_end(struct watch_slot *slot, enum watch_end why, __u64 now)
{
	__sync_val_compare_and_swap(&slot->end, 0, now << REASON_BITS | why);
}
