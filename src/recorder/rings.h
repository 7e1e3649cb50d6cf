/* The perf events that feed a recording, and the reading of their rings in order of time. */
#pragma once

#include "events.h"
#include "model/recording.h"

/* A prime, so that no periodic work keeps in step with it. */
#define SAMPLES_A_SECOND 997

struct rings;

/* What the kernel says of an address space. Pids are the recorder's, and not the box's. */
struct space_change {
	enum {
		SPACE_FORKED, /* a process or, if `parent` is `pid`, a thread */
		SPACE_LEFT,   /* by one thread */
		SPACE_REPLACED,
		SPACE_MAPPED,
		SPACE_MISSED, /* some changes found no room in a ring */
	} kind;
	uint64_t at;
	uint32_t pid, parent;
	uint64_t start, size, offset;
	uint64_t device, inode, generation;
	const char *path;
};

struct ring_reader {
	/* The event is aligned, and whole for its kind. */
	void (*on_event)(void *data, const struct event *event, int cpu);
	void (*on_change)(void *data, const struct space_change *change);
	void *data;
};

/* These need root. `proc` is the host's /proc, and `program` a pidfd. */
int rings_open(const struct recording_order *order, bool with_turns, struct rings **ret);
int rings_start_sampling(struct rings *rings, int proc, int program);

/* Hands on what comes, until `channel` can be read. Then hands on what is left. */
int rings_follow(struct rings *rings, int channel, const struct ring_reader *reader);
/* So far: those that the kernel did not take, to keep within its limit on their rate. */
uint64_t rings_throttled_samples(const struct rings *rings);

void rings_close(struct rings **rings);
