/* What the spinner records about itself, in a file that the benchmark also maps. */
#pragma once

#include <stdint.h>
#include <sys/resource.h>
#include <time.h>

#define WORKERS_MAX 8

/* CPU times start at main, and so leave out the exec. */
struct trace {
	_Atomic int64_t first_ns;      /* CLOCK_MONOTONIC in main */
	_Atomic int64_t last_ns;       /* and at its last instant */
	_Atomic int64_t cpu_before_ns; /* of the process before main, since its fork */
	_Atomic int64_t cpu_total_ns;  /* of the whole tree, if it got to its end */
	struct {
		_Alignas(64) _Atomic int64_t cpu_ns;
	} workers[WORKERS_MAX];
};

static inline int64_t read_clock(clockid_t clock)
{
	struct timespec now;

	clock_gettime(clock, &now);
	return now.tv_sec * INT64_C(1000000000) + now.tv_nsec;
}

static inline int64_t usage_cpu_ns(const struct rusage *usage)
{
	return (usage->ru_utime.tv_sec + usage->ru_stime.tv_sec) * INT64_C(1000000000) +
	       (usage->ru_utime.tv_usec + usage->ru_stime.tv_usec) * INT64_C(1000);
}
