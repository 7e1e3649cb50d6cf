/* How much of the machine the caller can have, once its cgroups' limits are counted. */
#pragma once

#include "base/common.h"

struct allowance_memory {
	uint64_t total_bytes, available_bytes;
};

/* The CPUs in the thread's affinity, or the tightest quota rounded up if that is less. */
int allowance_cpus(void);
int allowance_memory(struct allowance_memory *ret);
