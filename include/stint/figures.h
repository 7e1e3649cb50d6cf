/* SPDX-License-Identifier: MIT */
/* Where a run's time went. See stint_report(3). */
#ifndef STINT_FIGURES_H
#define STINT_FIGURES_H

#include <stint/core.h>

/* A figure that was not measured, or does not apply: null in JSON. */
#define STINT_UNKNOWN (-1)

#define STINT_LATENCY_BUCKETS 20

struct stint_sched {
	bool measured; /* if not, the figures are STINT_UNKNOWN */
	bool disturbed;
	int64_t running_ns;
	int64_t waiting_ns;
	int64_t blocked_ns;
	int64_t foreign_ns;
	int64_t switches;
	int64_t preemptions;
	int64_t migrations;

	/* Interference. */
	int64_t tasks_ns;
	int64_t interrupts_ns;
	int64_t hypervisor_ns;
	int64_t siblings_ns;
};

/* Of one thread, or the sum of several. The four times make up a thread's life. */
struct stint_account {
	int64_t running_ns;
	int64_t waiting_ns;
	int64_t sleeping_ns;
	int64_t io_ns;
	int64_t switches;
	int64_t preemptions;
	int64_t migrations;
	int64_t minor_faults;
	int64_t major_faults;
	/* Waits for a CPU. Bucket i has those below 2^i microseconds, and the last has the rest. */
	int64_t latency[STINT_LATENCY_BUCKETS];
};

/* A thread or a process. Its numbers are those that the box sees. */
struct stint_life {
	int pid, tid, parent;
	char name[20];   /* the last that it had; the program chooses these bytes */
	int64_t born_ns; /* after the start of the run */
	int64_t life_ns;
	struct stint_account account;
};

/* Of the whole tree, in user space. */
struct stint_counters {
	int64_t cycles;
	int64_t instructions;
	int64_t cache_misses;
	int64_t branch_misses;
};

/* Of the box's first CPU. */
struct stint_frequency {
	char governor[20]; /* empty where unknown */
	int turbo;         /* 1, 0 or STINT_UNKNOWN */
};

/* STINT_UNKNOWN without a trace, and without a profile. */
struct stint_recording {
	int64_t events, lost_events;
	int64_t samples, lost_samples;
	char *note; /* what to know about the files, or NULL */
};

#endif
