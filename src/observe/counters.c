#include "observe/counters.h"

#include <linux/perf_event.h>
#include <sys/syscall.h>

#include "base/common.h"

/* The kernel tells user time from system time by what it finds at each tick. */
#define LONGEST_TICK_NS ((int64_t)(10 * STINT_MSEC))

void counters_open(struct counters *counters, pid_t process)
{
	static const uint64_t events[] = {PERF_COUNT_HW_CPU_CYCLES, PERF_COUNT_HW_INSTRUCTIONS,
					  PERF_COUNT_HW_CACHE_MISSES, PERF_COUNT_HW_BRANCH_MISSES};

	for (size_t i = 0; i < LENGTH(events); i++) {
		/* Only user space: that is all that a user may count, and the same for root. */
		struct perf_event_attr event = {
			.type = PERF_TYPE_HARDWARE,
			.size = sizeof event,
			.config = events[i],
			.read_format =
				PERF_FORMAT_TOTAL_TIME_ENABLED | PERF_FORMAT_TOTAL_TIME_RUNNING,
			.disabled = true,
			.inherit = true,
			.enable_on_exec = true,
			.exclude_kernel = true,
			.exclude_hv = true,
		};

		counters->fds[i] = (int)syscall(SYS_perf_event_open, &event, process, -1, -1,
						PERF_FLAG_FD_CLOEXEC);
	}
}

/*
 * With too few counters the kernel gives each a part of the time. A guess from that is no count.
 * It also stops counting a process that executes a file which it may not read.
 */
static int64_t read_one(int fd, int64_t user_ns)
{
	struct {
		uint64_t count, enabled, running;
	} value;

	if (fd < 0 || read(fd, &value, sizeof value) != sizeof value || value.running == 0 ||
	    value.running < value.enabled - value.enabled / 100 ||
	    (int64_t)value.enabled < user_ns - user_ns / 100 - LONGEST_TICK_NS)
		return STINT_UNKNOWN;
	return (int64_t)value.count;
}

void counters_read(const struct counters *counters, int64_t user_ns, struct stint_counters *ret)
{
	const int *fds = counters->fds;

	*ret = (struct stint_counters){read_one(fds[0], user_ns), read_one(fds[1], user_ns),
				       read_one(fds[2], user_ns), read_one(fds[3], user_ns)};
}
