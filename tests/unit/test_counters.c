/* Few hosts have the processor's counters. The kernel treats a counter of time just the same. */
#include <linux/perf_event.h>
#include <sys/mman.h>
#include <sys/resource.h>
#include <sys/stat.h>
#include <sys/syscall.h>
#include <sys/wait.h>

#include "base/io.h"
#include "observe/counters.h"
#include "refusal.h"

#define NOBODY 65534
#define SPIN "i=0; while [ $i -lt 100000 ]; do i=$((i + 1)); done"

static int copy_of_shell(mode_t mode)
{
	AUTO_CLOSE int shell = open("/bin/sh", O_RDONLY | O_CLOEXEC);
	const int copy = memfd_create("sh", 0);

	assert_int_equal(io_copy(shell, copy, lseek(shell, 0, SEEK_END)), 0);
	assert_int_equal(fchmod(copy, mode), 0);
	return copy;
}

static int64_t count_through_exec_of(mode_t mode)
{
	struct perf_event_attr clock = {
		.type = PERF_TYPE_SOFTWARE,
		.size = sizeof clock,
		.config = PERF_COUNT_SW_TASK_CLOCK,
		.read_format = PERF_FORMAT_TOTAL_TIME_ENABLED | PERF_FORMAT_TOTAL_TIME_RUNNING,
		.disabled = true,
		.inherit = true,
		.enable_on_exec = true,
		.exclude_kernel = true,
	};
	AUTO_CLOSE int copy = copy_of_shell(mode);
	AUTO_CLOSE int counter = (int)syscall(SYS_perf_event_open, &clock, 0, -1, -1, 0);
	struct stint_counters counts;
	struct rusage usage;
	int status;
	pid_t child;

	if (counter < 0) {
		print_message("SKIP: needs perf events\n");
		skip();
	}
	child = fork();
	if (child == 0) {
		if (dup2(copy, STDIN_FILENO) >= 0 && (getuid() != 0 || setuid(NOBODY) == 0))
			execl("/bin/sh", "sh", "-c", "/proc/self/fd/0 -c '" SPIN "'", NULL);
		_exit(EXIT_FAILURE);
	}
	assert_int_equal(wait4(child, &status, 0, &usage), child);
	assert_int_equal(status, 0);
	counters_read(
		&(struct counters){{counter, -1, -1, -1}},
		(int64_t)(usage.ru_utime.tv_sec * STINT_SEC + usage.ru_utime.tv_usec * STINT_USEC),
		&counts);
	return counts.cycles;
}

UNIT_TEST(a_count_that_stops_at_an_unreadable_file_is_unknown)
{
	assert_true(count_through_exec_of(0555) > 0);
	assert_int_equal(count_through_exec_of(0111), STINT_UNKNOWN);
}

int main(void)
{
	const struct CMUnitTest tests[] = {
		cmocka_unit_test(a_count_that_stops_at_an_unreadable_file_is_unknown),
	};

	return cmocka_run_group_tests(tests, NULL, NULL);
}
