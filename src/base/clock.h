/* The one unit of time: nanoseconds of CLOCK_MONOTONIC. */
#pragma once

#include <stint/core.h>
#include <time.h>

#define NEVER UINT64_MAX

static inline uint64_t clock_read(clockid_t clock)
{
	struct timespec now;

	clock_gettime(clock, &now);
	return (uint64_t)now.tv_sec * STINT_SEC + (uint64_t)now.tv_nsec;
}

static inline uint64_t clock_now(void)
{
	return clock_read(CLOCK_MONOTONIC);
}

static inline struct timespec clock_timespec(uint64_t ns)
{
	return (struct timespec){(time_t)(ns / STINT_SEC), (long)(ns % STINT_SEC)};
}

/* The timeout that ends at a deadline: NULL for NEVER, else the storage given. */
static inline struct timespec *clock_timeout(uint64_t deadline, struct timespec *storage)
{
	uint64_t now = clock_now();

	if (deadline == NEVER)
		return NULL;
	*storage = clock_timespec(deadline > now ? deadline - now : 0);
	return storage;
}
