/*
 * Linked into stintd's own objects in place of clock_gettime, so that a test need not wait out a
 * timeout. The sizes of two files in the working directory steer it. Boxes keep the true time.
 */
#include "clocks.h"

#include <sys/stat.h>
#include <sys/syscall.h>

#include "base/clock.h"
#include "base/common.h"

static pid_t daemon_pid;

__attribute__((constructor)) static void note_pid(void)
{
	daemon_pid = getpid();
}

static uint64_t size_of(const char *path)
{
	const int saved = errno;
	struct stat status = {0};

	if (getpid() == daemon_pid)
		stat(path, &status);
	errno = saved;
	return (uint64_t)status.st_size;
}

int steered_clock_gettime(clockid_t clock, struct timespec *ret);

int steered_clock_gettime(clockid_t clock, struct timespec *ret)
{
	uint64_t ns;

	if (syscall(SYS_clock_gettime, clock, ret) < 0)
		return -1;
	ns = (uint64_t)ret->tv_sec * STINT_SEC + (uint64_t)ret->tv_nsec;
	if (clock == CLOCK_MONOTONIC)
		ns += size_of(CLOCK_SECONDS_AHEAD) * STINT_SEC;
	if (clock == CLOCK_THREAD_CPUTIME_ID)
		ns *= size_of(CLOCK_CPU_FACTOR) ?: 1;
	*ret = clock_timespec(ns);
	return 0;
}
