/* SPDX-License-Identifier: MIT OR GPL-2.0-only */
/*
 * What the BPF programs tell a box's recorder. Each event is the raw data of one sample in a perf
 * ring, which the recorder has put in the map "rings" at slot_index * possible CPUs + CPU.
 * Instants are of CLOCK_MONOTONIC, and may lie after the end of the run.
 */
#pragma once

#include <linux/types.h>

#define NAME_BYTES 16
#define STACK_MAX 127
#define STACK_TOP_WORDS 64

enum event_kind {
	EVENT_BIRTH, /* these three are a struct event_life */
	EVENT_EXEC,
	EVENT_EXIT,
	EVENT_TURN,
	EVENT_SAMPLE,
};

struct event {
	__s64 at;
	__u32 thread; /* counts a box's threads from 0, in the order of their birth */
	__u16 kind;
	__u16 flag; /* a turn: the sleep was for I/O. A sample: it ran in the kernel */
};

/* The first thread's birth is the program's exec, and it has no creator but itself. */
struct event_life {
	struct event head;
	__u32 creator;
	__u32 leader;          /* the first thread of its process */
	__s32 pid, tid;        /* as the box sees them */
	char name[NAME_BYTES]; /* any bytes */
};

/* A thread slept, waited and then ran until `at`, on the ring's CPU. Each part may be empty. */
struct event_turn {
	struct event head;
	__s64 slept, woke, began;
	__s64 foreign; /* how long, up to `began`, tasks outside the box had the CPU it waited for
			*/
};

/* From the program "on_sample", attached to a timer with the box's cgroup id as its cookie. */
struct event_sample {
	struct event head;
	__s32 outer_pid; /* in the recorder's pid namespace, as perf's own records have it */
	__u32 depth;
	char name[NAME_BYTES];
	__u64 top[STACK_TOP_WORDS]; /* the words at the user stack pointer; zeros if unreadable */
	__u64 addresses[STACK_MAX]; /* in user space, the leaf first; only `depth` are sent */
};
