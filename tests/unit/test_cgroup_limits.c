/* What a group enforces and counts. */
#include <sys/mount.h>
#include <sys/time.h>

#include "cgroup_support.h"

static struct group_usage usage_of(const struct group *target)
{
	struct group_usage usage;

	group_usage(target, &usage);
	return usage;
}

static int spin(uint64_t ns)
{
	while ((uint64_t)clock() * STINT_USEC < ns)
		continue;
	return 0;
}

static void cpu_time_sums_the_members_and_splits_exactly(void **state)
{
	struct group_usage usage;

	(void)state;
	need(CONTROLLER_TREE);
	assert_int_equal(group_cpu_ns(&group), 0);
	assert_int_equal(status_of(start_in(&group, spin, 100 * STINT_MSEC)), 0);
	assert_int_equal(status_of(start_in(&group, spin, 100 * STINT_MSEC)), 0);
	usage = usage_of(&group);
	assert_in_range(usage.cpu_ns, 150 * STINT_MSEC, 2 * STINT_SEC);
	assert_in_range(usage.system_ns, 0, usage.cpu_ns);
	assert_int_equal(usage.user_ns + usage.system_ns, usage.cpu_ns);
	assert_true(group_cpu_ns(&group) >= usage.cpu_ns);
}

static void *reserve(uint64_t bytes)
{
	return mmap(NULL, bytes, PROT_READ | PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
}

static int touch_memory(uint64_t bytes)
{
	volatile char *memory = reserve(bytes);

	for (uint64_t at = 0; at < bytes; at += 4 * KIB)
		memory[at] = 1;
	return 0;
}

static int hold_memory(uint64_t bytes)
{
	return touch_memory(bytes) || kill(getpid(), SIGSTOP);
}

static void memory_within_the_limit_is_measured(void **state)
{
	struct pollfd news;
	pid_t pid;

	(void)state;
	need(CONTROLLER_MEMORY);
	limit(&group, 128 * MIB, 0);
	pid = start_in(&group, hold_memory, 32 * MIB);
	assert_int_equal(waitpid(pid, NULL, WUNTRACED), pid);
	assert_in_range(group_resident_bytes(&group), 16 * MIB, 64 * MIB);
	assert_in_range(usage_of(&group).peak_bytes, 32 * MIB, 64 * MIB);
	assert_int_equal(usage_of(&group).oom_kills, 0);
	news = group_oom_poll(&group);
	assert_int_equal(poll(&news, 1, 0), 0);
	assert_int_equal(group_oom(&group), GROUP_OOM_NONE);
}

static void own_memory_limit_is_news_and_is_blamed(void **state)
{
	struct pollfd news = group_oom_poll(&group);
	pid_t pid;

	(void)state;
	need(CONTROLLER_MEMORY);
	limit(&group, 16 * MIB, 0);
	pid = start_in(&group, touch_memory, 64 * MIB);
	do
		assert_int_equal(poll(&news, 1, PATIENCE_MS), 1);
	while (group_oom(&group) == GROUP_OOM_NONE);
	assert_int_equal(status_of(pid), KILLED);
	assert_int_equal(group_oom(&group), GROUP_OOM_OWN);
	assert_int_equal(usage_of(&group).oom_kills, 1);
}

/* As dd does: the kernel, and not the program, touches the pages. */
static int read_zeros(uint64_t bytes)
{
	return read(open("/dev/zero", O_RDONLY), reserve(bytes), bytes) != (ssize_t)bytes;
}

static void a_read_as_large_as_the_limit_is_blamed_on_it_every_time(void **state)
{
	need(CONTROLLER_MEMORY);
	for (int round = 0; round < 20; round++) {
		limit(&group, 16 * MIB, 0);
		assert_int_equal(status_of(start_in(&group, read_zeros, 16 * MIB)), KILLED);
		assert_int_equal(group_oom(&group), GROUP_OOM_OWN);
		remove_group(state);
		make_group(state);
	}
}

static void a_limit_can_be_raised(void **state)
{
	(void)state;
	need(CONTROLLER_MEMORY);
	limit(&group, 8 * MIB, 1);
	limit(&group, UINT64_MAX, UINT32_MAX);
	assert_int_equal(status_of(start_in(&group, touch_memory, 32 * MIB)), 0);
	assert_int_equal(status_of(start_in(&group, fork_sleepers, 2)), 0);
}

static void forks_past_the_limit_are_refused_and_counted(void **state)
{
	(void)state;
	need(CONTROLLER_PIDS);
	limit(&group, 0, 3);
	assert_int_equal(usage_of(&group).refused_forks, 0);
	assert_int_equal(status_of(start_in(&group, fork_sleepers, 5)), 3);
	assert_int_equal(usage_of(&group).refused_forks, 3);
}

static int count_cpus_after_widening(uint64_t unused)
{
	cpu_set_t set;

	(void)unused;
	memset(&set, 0xff, sizeof set);
	sched_setaffinity(0, sizeof set, &set);
	sched_getaffinity(0, sizeof set, &set);
	return MIN(CPU_COUNT(&set), 100);
}

static void placing_binds_present_and_future_members(void **state)
{
	cpu_set_t one = {0}, seen, nodes = group.nodes;
	pid_t pid;

	(void)state;
	need(CONTROLLER_CPUS);
	pid = start_in(&group, sleep_long, 0);
	CPU_SET(sched_getcpu(), &one);
	assert_ok(group_place(cgroups, &group, &one, &nodes));
	assert_return_code(sched_getaffinity(pid, sizeof seen, &seen), errno);
	assert_true(CPU_EQUAL(&seen, &one));
	assert_int_equal(status_of(start_in(&group, count_cpus_after_widening, 0)), 1);
}

/* Two groups below `group`, which stands for the caller's own cgroup. */
static struct group inner, sibling;
static struct cgroups below;

static int make_nested_groups(void **state)
{
	make_group(state);
	below = *cgroups;
	for (enum controller c = 0; c < CONTROLLERS; c++) {
		struct place *parent = &below.parents[c];
		char word[16];

		parent->dir = group.fds[FD_DIRECTORY + c];
		sprintf(strchr(parent->path, '\0'), "/%s", group.name);
		snprintf(word, sizeof word, "+%s", controller_name(c));
		if (c != CONTROLLER_TREE && group.by[c] == STINT_BY_CGROUP2)
			assert_ok(io_write_text_at(group_directory(&group, c),
						   "cgroup.subtree_control", word));
	}
	limit(&group, 32 * MIB, 4);
	assert_ok(group_create(&below, &inner));
	assert_ok(group_create(&below, &sibling));
	assert_ok(group_limit(&below, &inner,
			      &(struct group_limits){.memory_bytes = GIB, .pids = 100}));
	return 0;
}

static int remove_nested_groups(void **state)
{
	assert_ok(group_remove(&inner));
	assert_ok(group_remove(&sibling));
	return remove_group(state);
}

static void an_ancestors_limit_that_kills_a_member_is_outside(void **state)
{
	(void)state;
	need(CONTROLLER_MEMORY);
	assert_int_equal(status_of(start_in(&inner, touch_memory, 128 * MIB)), KILLED);
	assert_int_equal(group_oom(&inner), GROUP_OOM_OUTSIDE);
}

static void an_ancestors_limit_that_kills_a_stranger_is_no_news(void **state)
{
	(void)state;
	need(CONTROLLER_MEMORY);
	assert_int_equal(status_of(start_in(&sibling, touch_memory, 128 * MIB)), KILLED);
	assert_int_equal(group_oom(&inner), GROUP_OOM_NONE);
	assert_int_equal(usage_of(&inner).oom_kills, 0);
}

static void a_known_ancestors_limit_is_met_before_the_ancestor_is_full(void **state)
{
	(void)state;
	need(CONTROLLER_MEMORY);
	below.support.memory_bytes = cgroups_memory_ceiling(&below);
	assert_ok(group_limit(&below, &inner,
			      &(struct group_limits){.memory_bytes = GIB, .pids = 0}));
	assert_int_equal(status_of(start_in(&inner, touch_memory, 128 * MIB)), KILLED);
	assert_int_equal(group_oom(&inner), GROUP_OOM_OUTSIDE);
	assert_in_range(usage_of(&group).peak_bytes, 24 * MIB, 31 * MIB);
}

static void forks_that_an_ancestor_refuses_are_not_counted(void **state)
{
	(void)state;
	need(CONTROLLER_PIDS);
	assert_int_equal(status_of(start_in(&inner, fork_sleepers, 5)), 2);
	assert_int_equal(usage_of(&inner).refused_forks, 0);
}

/* Where there is no swap, a missing file for it is no failure. */
static void a_limit_that_cannot_be_opened_is_not_taken_for_missing(void **state)
{
	const char *name = group.by[CONTROLLER_MEMORY] == STINT_BY_CGROUP1
				   ? "memory.memsw.limit_in_bytes"
				   : "memory.swap.max";
	pid_t child;

	(void)state;
	need(CONTROLLER_MEMORY);
	if (geteuid() != 0) {
		printf("SKIP: needs root\n");
		skip();
	}
	child = fork();
	if (child == 0) {
		const struct place *parent = &cgroups->parents[group.home[CONTROLLER_MEMORY]];
		char path[2 * PATH_MAX];

		snprintf(path, sizeof path, "%s/%s/%s", parent->path, group.name, name);
		if (unshare(CLONE_NEWNS) < 0 ||
		    mount(NULL, "/", NULL, MS_REC | MS_PRIVATE, NULL) < 0 ||
		    mount(path, path, NULL, MS_BIND, NULL) < 0 ||
		    mount(NULL, path, NULL, MS_BIND | MS_REMOUNT | MS_RDONLY, NULL) < 0)
			_exit(2);
		_exit(group_limit(cgroups, &group, &(struct group_limits){.memory_bytes = GIB}) >=
		      0);
	}
	assert_int_equal(status_of(child), 0);
}

static void do_nothing(int signal)
{
	(void)signal;
}

/* The signals stand in for a stop or a freeze, which no process can block. */
static void a_signal_does_not_fail_a_limit(void **state)
{
	const struct timeval often = {.tv_usec = 500};
	const uint64_t until = clock_now() + 300 * STINT_MSEC;
	pid_t child;
	int r = 0;

	(void)state;
	need(CONTROLLER_MEMORY);
	child = fork();
	if (child == 0) {
		signal(SIGALRM, do_nothing);
		setitimer(ITIMER_REAL, &(struct itimerval){often, often}, NULL);
		while (r >= 0 && clock_now() < until)
			r = group_limit(cgroups, &group,
					&(struct group_limits){.memory_bytes = GIB});
		_exit(r < 0);
	}
	assert_int_equal(status_of(child), 0);
}

#define NESTED_TEST(test)                                                                          \
	cmocka_unit_test_setup_teardown(test, make_nested_groups, remove_nested_groups)

int main(void)
{
	const struct CMUnitTest tests[] = {
		GROUP_TEST(cpu_time_sums_the_members_and_splits_exactly),
		GROUP_TEST(memory_within_the_limit_is_measured),
		GROUP_TEST(own_memory_limit_is_news_and_is_blamed),
		GROUP_TEST(a_read_as_large_as_the_limit_is_blamed_on_it_every_time),
		GROUP_TEST(a_limit_can_be_raised),
		GROUP_TEST(a_signal_does_not_fail_a_limit),
		GROUP_TEST(a_limit_that_cannot_be_opened_is_not_taken_for_missing),
		GROUP_TEST(forks_past_the_limit_are_refused_and_counted),
		GROUP_TEST(placing_binds_present_and_future_members),
		NESTED_TEST(an_ancestors_limit_that_kills_a_member_is_outside),
		NESTED_TEST(an_ancestors_limit_that_kills_a_stranger_is_no_news),
		NESTED_TEST(a_known_ancestors_limit_is_met_before_the_ancestor_is_full),
		NESTED_TEST(forks_that_an_ancestor_refuses_are_not_counted),
	};

	return cmocka_run_group_tests(tests, open_cgroups, close_cgroups);
}
