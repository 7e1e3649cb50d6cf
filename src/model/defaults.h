/* The limits that a box gets where its spec has none. */
#pragma once

#include <stint/spec.h>

/* All that a caller's boxes may have: its own share of the host, or its quota at stintd. */
struct means {
	uint64_t memory_bytes;
	uint32_t pids;    /* 0 for any number */
	uint64_t time_ns; /* the longest job; 0 for any */
};

/* The spec with its time, memory, disk and pids filled in. Only the time may stay 0. */
struct stint_spec defaults_apply(struct stint_spec spec, struct means means);
