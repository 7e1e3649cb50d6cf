/* What a supervisor has for the caller's boxes: the caller's own share, or its quota at stintd. */
#pragma once

#include <stint/spec.h>

#include "base/cpus.h"

struct provision {
	bool shared;    /* by stintd, which ignores the caller's affinity */
	cpu_set_t cpus; /* stintd's, for jobs */
	uint32_t cores, pids;
	uint32_t boxes, queue; /* only if it is shared */
	uint64_t memory_bytes;
	uint64_t time_ns; /* the longest job; 0 for any */
};

/* Takes a name as struct stint_options has it. */
int provision_get(const char *supervisor, struct provision *ret);
