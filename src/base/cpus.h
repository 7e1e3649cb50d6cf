/* Sets of CPUs, and of NUMA nodes. Both are numbered below CPU_SETSIZE. */
#pragma once

#include <sched.h>

#include "base/common.h"

/* Enough for any set in the form "0-3,8". */
#define CPUS_TEXT_MAX (4 * CPU_SETSIZE)

/* The lowest member that is not below `from`, or -1. */
int cpus_next(const cpu_set_t *set, int from);

#define FOR_EACH_CPU(cpu, set)                                                                     \
	for (int(cpu) = cpus_next(set, 0); (cpu) >= 0; (cpu) = cpus_next(set, (cpu) + 1))

/* Refuses an empty list. */
int cpus_parse(const char *text, cpu_set_t *ret);
const char *cpus_format(const cpu_set_t *set, char text[CPUS_TEXT_MAX]);
