/* One perf event's ring. */
#pragma once

#include <linux/perf_event.h>

#include "recorder/rings.h"

/* A CPU has one for events, and one for changes. */
#define RINGS_MAX (2 * CPU_SETSIZE)

struct ring {
	int fd, cpu;
	bool of_changes; /* holds the kernel's records, and not events */
	struct perf_event_mmap_page *page;
	size_t size; /* of the data: a power of two */
	uint64_t head, tail;
	uint64_t next_at; /* of the record at the tail, or NEVER */
	/* The kernel stops a timer that exceeds perf_event_max_sample_rate, until its next tick. */
	uint64_t throttled_at;
	bool throttled_in_box;
	uint64_t unsampled_ns; /* the sum of the stops that began in the box */
};

/* Takes the descriptor, also on failure. */
int ring_map(struct ring *ring, int fd, int cpu, size_t size);
void ring_unmap(struct ring *ring);

/* Hands on the records of all the rings up to an instant, earliest first. True if any are left. */
bool rings_merge(struct ring *rings, size_t count, uint64_t until,
		 const struct ring_reader *reader);
