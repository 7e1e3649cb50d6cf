/* Wall and CPU limits, each with BPF where the host has it, and then without. */
#include "support/support.h"

static void unset_bpf(void *unused)
{
	(void)unused;
	unsetenv("STINT_BPF");
}

static void turn_bpf_off(void)
{
	setenv("STINT_BPF", "off", 1);
	defer(unset_bpf, NULL);
}

#define TEST_BOTH_WAYS(name)                                                                       \
	static void name(const char *enforcer);                                                    \
	TEST(name##_with_bpf)                                                                      \
	{                                                                                          \
		need_bpf();                                                                        \
		name("bpf");                                                                       \
	}                                                                                          \
	TEST(name##_without_bpf)                                                                   \
	{                                                                                          \
		turn_bpf_off();                                                                    \
		name("init");                                                                      \
	}                                                                                          \
	static void name(const char *enforcer)

static void expect_timeout(const struct run *run, const char *enforcer, int64_t limit)
{
	expect_verdict(run, "time", 124);
	expect_equal(string(run, "enforced_by.time"), enforcer);
	expect_between(number(run, "wall_ns"), limit, limit + slow_ms(1000));
	/* By this process's clock too. */
	expect_at_least(run->started_ns + run->elapsed_ns, number(run, "started_ns") + limit);
}

static void expect_cpu_timeout(const struct run *run, const char *enforcer, int64_t limit)
{
	expect_verdict(run, "cpu-time", 124);
	expect_equal(string(run, "enforced_by.cpu_time"), enforcer);
	/* BPF also counts what a hypervisor steals, and the cgroup does not. */
	expect_between(number(run, "cpu_ns"), limit / 2, limit + slow_ms(200));
}

TEST_BOTH_WAYS(wall_limit_is_never_early)
{
	static const int limits_ms[] = {1, 3, 20, 150};

	for (size_t i = 0; i < LENGTH(limits_ms); i++) {
		expect_timeout(box("-t %dms $PAYLOAD spin", limits_ms[i]), enforcer,
			       MS(limits_ms[i]));
		expect_timeout(box("-t %dms $PAYLOAD wait", limits_ms[i]), enforcer,
			       MS(limits_ms[i]));
	}
}

TEST_BOTH_WAYS(wall_limit_can_be_shorter_than_the_exec)
{
	for (int i = 0; i < rounds(20); i++)
		expect_timeout(box("-t 1us $PAYLOAD wait"), enforcer, STINT_USEC);
}

TEST_BOTH_WAYS(wall_limit_ends_the_whole_tree)
{
	expect_timeout(box("-t 100ms sh -c 'sleep 600 & wait'"), enforcer, MS(100));
	expect_timeout(box("-t 100ms --no-sandbox sh -c 'setsid sleep 600 & wait'"), enforcer,
		       MS(100));
	expect_timeout(box("-t 100ms --cores all $PAYLOAD burn 8 2 600000"), enforcer, MS(100));
}

TEST_BOTH_WAYS(wall_clock_survives_stopping_and_another_exec)
{
	expect_timeout(box("-t 100ms sh -c 'kill -STOP $$'"), enforcer, MS(100));
	file_write("again", "sleep 0.02; exec sh again");
	expect_timeout(box("-t 100ms sh again"), enforcer, MS(100));
}

TEST_BOTH_WAYS(a_program_within_its_limits_is_left_alone)
{
	struct run *run = box("-t 10m -c %s sh -c 'sleep 0.4; exit 3'", slow_option(200));

	expect_verdict(run, "exit", 3);
	expect_equal(string(run, "enforced_by.cpu_time"), enforcer);
}

static struct run *run_with_supervisor_stopped(const char *limit)
{
	struct run *run = box_start("%s $PAYLOAD spin", limit);
	pid_t program;

	await_output(run, "ready");
	kill(run->pid, SIGSTOP);
	program = deepest_descendant(run->pid);
	WAIT_UNTIL(program == run->pid || process_is_dead(program));
	kill(run->pid, SIGCONT);
	return finish(run);
}

TEST_BOTH_WAYS(limits_hold_while_the_supervisor_is_stopped)
{
	expect_timeout(run_with_supervisor_stopped(format("-t %s", slow_option(400))), enforcer,
		       slow_ms(400));
	expect_cpu_timeout(run_with_supervisor_stopped(format("-t 10m -c %s", slow_option(200))),
			   enforcer, slow_ms(200));
}

TEST_BOTH_WAYS(cpu_limit_counts_threads_and_grandchildren)
{
	static const char *const shapes[] = {"1 1", "1 8", "8 1"};

	for (size_t i = 0; i < LENGTH(shapes); i++)
		expect_cpu_timeout(
			box("-t 10m -c 100ms --cores all $PAYLOAD burn %s 600000", shapes[i]),
			enforcer, MS(100));
}

TEST_BOTH_WAYS(cpu_limit_counts_two_children_that_each_stay_below_it)
{
	expect_cpu_timeout(box("-t 10m -c 200ms $PAYLOAD burn 2 1 180"), enforcer, MS(200));
	expect_cpu_timeout(
		box("-t 10m -c 200ms --ro $PAYLOAD sh -c '$0 burn 1 1 180; $0 burn 1 1 180' $PAYLOAD"),
		enforcer, MS(200));
}

TEST_BOTH_WAYS(cpu_limit_counts_short_lived_processes)
{
	expect_cpu_timeout(
		box("-t 10m -c 100ms sh -c 'while :; do (/bin/true &); /bin/true; done'"), enforcer,
		MS(100));
}

TEST_BOTH_WAYS(cpu_limit_alone_implies_a_wall_limit)
{
	expect_timeout(box("-c %s $PAYLOAD wait", slow_option(50)), enforcer,
		       3 * slow_ms(50) + MS(1000));
}

TEST_BOTH_WAYS(cpu_time_agrees_with_the_programs_own_clocks)
{
	static const char *const shapes[] = {"1 1 200", "1 8 25", "8 1 25"};

	for (size_t i = 0; i < LENGTH(shapes); i++) {
		struct run *run = box("-c 10m --cores all $PAYLOAD burn %s", shapes[i]);
		int64_t own = atoll(run->out), reported = number(run, "cpu_ns");

		expect_verdict(run, "ok", 0);
		expect_equal(string(run, "enforced_by.cpu_time"), enforcer);
		/* Its clocks start before the exec, and stop before the exit. */
		expect_between(reported, own - own / 100 - slow_ms(10),
			       own + own / 100 + slow_ms(20));
		expect_between(number(run, "user_ns") + number(run, "system_ns"),
			       reported - reported / 100, reported + reported / 100);
	}
}

TEST_BOTH_WAYS(wall_time_runs_from_the_exec_and_holds_no_setup)
{
	struct run *run = box("-t 10m $PAYLOAD now");
	int64_t started = number(run, "started_ns");

	expect_equal(string(run, "enforced_by.time"), enforcer);
	expect_between(atoll(run->out), started, started + number(run, "wall_ns"));
	expect_between(number(run, "setup_ns"), 1, started - run->started_ns);
	expect_between(number(run, "wall_ns"), 1, run->elapsed_ns - number(run, "setup_ns"));
}

TEST(scheduler_figures_are_null_without_bpf)
{
	const char *name;
	json_t *value;

	turn_bpf_off();
	json_t *sched = field(box("/bin/true"), "sched");
	assert_int_equal(json_object_size(sched), 8);
	json_object_foreach(sched, name, value) expect_true(json_is_null(value));
}

int main(void)
{
	return tests_main();
}
