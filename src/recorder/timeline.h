/*
 * What each thread and CPU did, and when, in a fixed room. When that is full, neighbouring slices
 * that are short together become one, which keeps their sums. The latest slices always stay exact.
 */
#pragma once

#include "events.h"
#include "model/recording.h"
#include "recorder/sink.h"

#define TIMELINE_SLICES (1 << 17)
#define TIMELINE_EXACT_SLICES 2048
#define TIMELINE_THREADS 16384
#define TIMELINE_EXECS 16384

/* A lane is a CPU's number, or this and a thread's. */
#define FIRST_THREAD_LANE CPU_SETSIZE
#define LANES (FIRST_THREAD_LANE + TIMELINE_THREADS)
#define NO_PARTNER UINT32_MAX

enum activity {
	ACTIVITY_RUNNING,
	ACTIVITY_WAITING,
	ACTIVITY_FOREIGN, /* only on a CPU */
	ACTIVITY_IO,
	ACTIVITY_SLEEPING,
	ACTIVITIES,
};

extern const char *const activity_names[ACTIVITIES];

struct slice {
	int64_t from, to;
	int64_t spent[ACTIVITIES];
	uint32_t lane;
	uint32_t partner; /* the CPU that a thread ran on, or the thread that a CPU ran */
	uint64_t merged;  /* how many slices it stands for */
};

struct strand {
	bool known; /* its birth was not lost */
	uint32_t creator, leader;
	int32_t pid, tid;
	int64_t born;
	char name[NAME_BYTES]; /* the latest */
};

struct exec {
	int64_t at;
	uint32_t thread;
	char name[NAME_BYTES];
};

struct timeline {
	uint64_t events;
	uint64_t threads_left_out, execs_left_out;
	int64_t grain; /* no merged slice is longer; 0 while there is none */
	size_t slice_count, thread_count, exec_count;
	struct slice slices[TIMELINE_SLICES]; /* those of one lane are in order, and apart */
	struct strand threads[TIMELINE_THREADS];
	struct exec execs[TIMELINE_EXECS];
	int64_t lane_ends[LANES];

	/* Once it is concluded. Instants then count from the start of the run. */
	int64_t length;
	struct remarks remarks;
};

/* Start with zeros. The event is anything but a sample. */
void timeline_add(struct timeline *timeline, const struct event *event, int cpu);
/* Cuts off what lies outside the run. */
void timeline_conclude(struct timeline *timeline, const struct recording_end *end);

/* NULL for a thread of which nothing is known. */
const struct strand *timeline_thread(const struct timeline *timeline, uint32_t thread);

/* trace_json.c and trace_svg.c */
void timeline_write_json(const struct timeline *timeline, const struct recording_order *order,
			 const struct recording_end *end, struct sink *sink);
void timeline_draw(const struct timeline *timeline, const struct recording_order *order,
		   const struct recording_end *end, struct sink *sink);
