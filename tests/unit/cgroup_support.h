/* What the tests of cgroups share: a group for each test, and processes in it. */
#pragma once

#include <linux/sched.h>
#include <setjmp.h>
#include <signal.h>
#include <stdarg.h>
#include <stdio.h>
#include <sys/mman.h>
#include <sys/syscall.h>
#include <sys/wait.h>

#include <cmocka.h>

#include "base/clock.h"
#include "base/error.h"
#include "base/io.h"
#include "cgroup/internal.h"

#define PATIENCE_MS 60000
#define KILLED (128 + SIGKILL)

#define assert_ok(call)                                                                            \
	do {                                                                                       \
		if ((call) < 0)                                                                    \
			fail_msg("%s: %s", #call, error_message());                                \
	} while (0)

#define GROUP_TEST(test) cmocka_unit_test_setup_teardown(test, make_group, remove_group)

const char private_dir_from_program[] = "../../libexec/stint";

static struct cgroups *cgroups;
static struct group group;

static inline int open_cgroups(void **state)
{
	(void)state;
	return cgroups_open(&cgroups);
}

static inline int close_cgroups(void **state)
{
	(void)state;
	cgroups_close(cgroups);
	return 0;
}

static inline int make_group(void **state)
{
	(void)state;
	assert_ok(group_create(cgroups, &group));
	return 0;
}

static inline int remove_group(void **state)
{
	(void)state;
	assert_ok(group_remove(&group));
	while (waitpid(-1, NULL, WNOHANG) > 0)
		continue;
	return 0;
}

static inline void need(enum controller controller)
{
	const struct cgroups_feature *feature = cgroups_feature(cgroups, controller);

	if (feature->by == STINT_BY_NOTHING) {
		printf("SKIP: %s\n", feature->why_not);
		skip();
	}
}

static inline void limit(struct group *target, uint64_t memory_bytes, uint32_t pids)
{
	assert_ok(group_limit(cgroups, target,
			      &(struct group_limits){.memory_bytes = memory_bytes, .pids = pids}));
}

/* Returns once the child is a member. It exits with what the body gives. */
static inline pid_t start_in(const struct group *target, int (*body)(uint64_t), uint64_t argument)
{
	int dir = group_clone_fd(target), joined[2];
	struct clone_args arguments = {
		.flags = dir >= 0 ? CLONE_INTO_CGROUP : 0,
		.cgroup = dir >= 0 ? (uint64_t)dir : 0,
		.exit_signal = SIGCHLD,
	};
	pid_t pid;
	char byte;

	assert_return_code(pipe(joined), errno);
	pid = (pid_t)syscall(SYS_clone3, &arguments, sizeof arguments);
	assert_return_code(pid, errno);
	if (pid == 0) {
		if (group_join(target) < 0)
			_exit(125);
		close_range(3, ~0U, 0);
		_exit(body(argument));
	}
	close(joined[1]);
	assert_int_equal(read(joined[0], &byte, 1), 0);
	close(joined[0]);
	return pid;
}

/* As a shell gives it. */
static inline int status_of(pid_t pid)
{
	int status;

	assert_int_equal(waitpid(pid, &status, 0), pid);
	return WIFSIGNALED(status) ? 128 + WTERMSIG(status) : WEXITSTATUS(status);
}

static inline int sleep_long(uint64_t unused)
{
	(void)unused;
	return poll(NULL, 0, PATIENCE_MS);
}

/* Leaves sleeping children behind, and gives how many of the forks were refused. */
static inline int fork_sleepers(uint64_t count)
{
	int refused = 0;

	while (count-- > 0) {
		pid_t pid = fork();

		if (pid == 0)
			_exit(sleep_long(0));
		refused += pid < 0;
	}
	return refused;
}
