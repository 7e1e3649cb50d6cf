/* The processor's counters, for a process and all that descends from it. */
#pragma once

#include <stint/figures.h>
#include <sys/types.h>

struct counters {
	int fds[4]; /* in the order of struct stint_counters; -1 for one that the host lacks */
};

#define COUNTERS_NONE ((struct counters){{-1, -1, -1, -1}})

/* They start at the process's next exec. */
void counters_open(struct counters *counters, pid_t process);
/* When the processes have ended. A counter that missed some of their user time is unknown. */
void counters_read(const struct counters *counters, int64_t user_ns, struct stint_counters *ret);
