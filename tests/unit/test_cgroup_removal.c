/* Killing, removing and sweeping. */
#include <sys/file.h>
#include <sys/prctl.h>
#include <sys/stat.h>

#include "cgroup_support.h"

static int count_directories(const char *name)
{
	int count = 0;

	for (enum controller c = 0; c < CONTROLLERS; c++)
		count += faccessat(cgroups->parents[c].dir, name, F_OK, 0) == 0;
	return count;
}

/* Orphans come to this process, which is a subreaper. */
static void assert_orphans_killed(int count)
{
	for (int status; count > 0; count--) {
		assert_return_code(wait(&status), errno);
		assert_true(WIFSIGNALED(status) && WTERMSIG(status) == SIGKILL);
	}
}

static void killing_ends_every_member_and_no_stranger(void **state)
{
	struct group other;
	pid_t stranger;

	(void)state;
	need(CONTROLLER_TREE);
	assert_ok(group_create(cgroups, &other));
	stranger = start_in(&other, sleep_long, 0);
	assert_int_equal(status_of(start_in(&group, fork_sleepers, 100)), 0);
	group_kill(&group);
	assert_orphans_killed(100);
	kill(stranger, SIGTERM);
	assert_int_equal(status_of(stranger), 128 + SIGTERM);
	assert_ok(group_remove(&other));
}

static int keep_forking(uint64_t unused)
{
	(void)unused;
	for (uint64_t end = clock_now() + PATIENCE_MS * STINT_MSEC; clock_now() < end;)
		if (fork() < 0)
			poll(NULL, 0, 20);
	return 0;
}

static void removing_outruns_members_that_fork(void **state)
{
	(void)state;
	need(CONTROLLER_PIDS);
	limit(&group, 0, 32);
	start_in(&group, keep_forking, 0);
	assert_true(count_directories(group.name) > 0);
	assert_ok(group_remove(&group));
	assert_int_equal(count_directories(group.name), 0);
	while (wait(NULL) > 0)
		continue;
}

static void two_processes_may_remove_one_group(void **state)
{
	pid_t member, remover;

	(void)state;
	need(CONTROLLER_TREE);
	member = start_in(&group, sleep_long, 0);
	remover = fork();
	if (remover == 0)
		_exit(group_remove(&group) < 0);
	assert_ok(group_remove(&group));
	assert_int_equal(status_of(remover), 0);
	assert_int_equal(status_of(member), KILLED);
	assert_int_equal(count_directories(group.name), 0);
}

/* Pid 2 of the namespace is a stranger, and pid 3 a member. */
static int kill_as_init(void)
{
	pid_t stranger = fork(), member;

	if (stranger == 0)
		_exit(sleep_long(0));
	member = start_in(&group, sleep_long, 0);
	if (chroot("/proc/sys") < 0)
		return 1;
	group_kill(&group);
	if (status_of(member) != KILLED || group_remove(&group) < 0)
		return 2;
	kill(stranger, SIGTERM);
	return status_of(stranger) == 128 + SIGTERM ? 0 : 3;
}

static void init_kills_and_removes_without_seeing_the_host(void **state)
{
	long user = geteuid() == 0 ? 0 : CLONE_NEWUSER;
	pid_t init;

	(void)state;
	need(CONTROLLER_TREE);
	init = (pid_t)syscall(SYS_clone, user | CLONE_NEWPID | CLONE_NEWNS | SIGCHLD, 0, 0, 0, 0);
	if (init == 0)
		_exit(kill_as_init());
	if (init < 0) {
		printf("SKIP: cannot make a pid namespace: %m\n");
		skip();
	}
	assert_int_equal(status_of(init), 0);
	assert_int_equal(count_directories(group.name), 0);
}

static void a_sweep_takes_what_a_dead_process_left(void **state)
{
	char *name = mmap(NULL, GROUP_NAME_MAX, PROT_READ | PROT_WRITE, MAP_SHARED | MAP_ANONYMOUS,
			  -1, 0);
	pid_t pid;

	(void)state;
	need(CONTROLLER_TREE);
	pid = fork();
	if (pid == 0) {
		if (group_create(cgroups, &group) < 0)
			_exit(1);
		memcpy(name, group.name, GROUP_NAME_MAX);
		_exit(start_in(&group, sleep_long, 0) < 0);
	}
	assert_int_equal(status_of(pid), 0);
	cgroups_sweep(cgroups);
	assert_orphans_killed(1);
	/* A sweep does not wait long for members to die, and another process's may be at work. */
	for (int ms = 0; ms < PATIENCE_MS && count_directories(name) > 0; ms += 10) {
		poll(NULL, 0, 10);
		cgroups_sweep(cgroups);
	}
	assert_int_equal(count_directories(name), 0);
	munmap(name, GROUP_NAME_MAX);
}

/* Works below `group`, where no other process sweeps. */
static bool survives_a_sweep(const char *name, bool locked)
{
	static struct cgroups below;
	int parent = group_directory(&group, CONTROLLER_TREE);
	AUTO_CLOSE int dir = -1;

	below = *cgroups;
	below.parents[CONTROLLER_TREE].dir = parent;
	assert_return_code(mkdirat(parent, name, 0700), errno);
	dir = openat(parent, name, O_RDONLY | O_CLOEXEC);
	if (locked)
		assert_return_code(flock(dir, LOCK_EX), errno);
	cgroups_sweep(&below);
	return unlinkat(parent, name, AT_REMOVEDIR) == 0;
}

static void a_sweep_goes_by_the_lock_and_spares_other_names(void **state)
{
	(void)state;
	need(CONTROLLER_TREE);
	/* Pid 1 is alive, but did not make a group at that time. The other pid never exists. */
	assert_false(survives_a_sweep("stint-1-9000000000000000000", false));
	assert_false(survives_a_sweep("stint-5000000-1", false));
	assert_true(survives_a_sweep("stint-5000000-1", true));
	assert_true(survives_a_sweep("stint-5000000-1.scope", false));
	assert_true(survives_a_sweep("stint-5000000-", false));
}

int main(void)
{
	const struct CMUnitTest tests[] = {
		GROUP_TEST(killing_ends_every_member_and_no_stranger),
		GROUP_TEST(removing_outruns_members_that_fork),
		GROUP_TEST(two_processes_may_remove_one_group),
		GROUP_TEST(init_kills_and_removes_without_seeing_the_host),
		GROUP_TEST(a_sweep_takes_what_a_dead_process_left),
		GROUP_TEST(a_sweep_goes_by_the_lock_and_spares_other_names),
	};

	prctl(PR_SET_CHILD_SUBREAPER, 1);
	return cmocka_run_group_tests(tests, open_cgroups, close_cgroups);
}
