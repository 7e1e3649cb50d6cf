/* Killed at any instant, or with any step failing, stint confines, judges and cleans up. */
#include "support/support.h"

#include <sys/wait.h>

/* What `payload confinement` is given, and what it prints in a box that nothing went wrong with. */
struct probe {
	const char *namespaces, *expected;
	const char *arguments; /* for `stint run` */
};

static struct probe probe_new(const char *limits, int mebibytes)
{
	struct probe probe = {.namespaces = shell_ok("readlink /proc/self/ns/*")};
	const char *arguments = format("--hide hidden $PAYLOAD confinement hidden/file '%s' %d",
				       probe.namespaces, mebibytes);

	shell_ok("mkdir hidden; touch hidden/file");
	probe.arguments = format("%s %s", limits, arguments);
	probe.expected = box("-m 8M -t %s %s", slow_option(500), arguments)->out;
	FOR_EACH_STRING (
		line, WORDS("Seccomp:\t2", "shares_mnt 0", "sees_hidden 0", "writable 0", "cpus 1"))
		expect_contains(probe.expected, *line);
	return probe;
}

static void expect_confined_or_not_run(const struct probe *probe, const char *output)
{
	if (*output)
		expect_equal(output, probe->expected);
}

/* Starts the probe through libstint. The caller exits as `stint run` would. */
static pid_t start_library_caller(const struct probe *probe, int output)
{
	struct stint_spec *spec = SPEC(.time_ns = slow_ms(5), .show_cwd = true,
				       .hide = WORDS("hidden"), .stdout_fd = output);
	struct stint_report report = STINT_INIT(stint_report);
	stint_supervisor *supervisor = NULL;
	pid_t caller = fork();
	bool ran;

	assert_return_code(caller, errno);
	if (caller > 0)
		return caller;
	ran = stint_open(NULL, &supervisor) == 0 &&
	      stint_run(supervisor, PAYLOAD("confinement", "hidden/file", probe->namespaces, "0"),
			spec, &report) == 0;
	stint_close(supervisor);
	_exit(ran ? report.exit_status : 125);
}

/* Kills the process so many generations below the first, if there is one yet. */
static void kill_after(int64_t delay_ns, pid_t first, int generations)
{
	pid_t victim = first;

	sleep_ns(delay_ns);
	while (victim && generations-- > 0)
		victim = child_of(victim, 0);
	if (victim)
		signal_descendant(victim, SIGKILL);
}

static void expect_time_or_error(int status, int generations)
{
	if (status != 124 && status != (generations ? 125 : 128 + SIGKILL))
		fail_with("status %d after a kill %d generations below the caller", status,
			  generations);
}

TEST(kills_at_random_instants_of_the_command)
{
	struct probe probe = probe_new(format("-t %s", slow_option(5)), 0);
	int64_t span = box("%s", probe.arguments)->elapsed_ns;

	srand48(1);
	for (int i = 0; i < rounds(400); i++) {
		struct run *run = box_start("%s", probe.arguments);

		kill_after(lrand48() % span, run->pid, i % 2);
		expect_time_or_error(finish(run)->status, i % 2);
		expect_no_processes();
		expect_confined_or_not_run(&probe, run->out);
	}
	/* The next start removes what a killed one had no time to. */
	box_ok("true");
}

TEST(kills_at_random_instants_of_the_library)
{
	struct probe probe = probe_new("", 0);
	int64_t span = 0;

	srand48(2);
	for (int i = 0; i <= rounds(600); i++) {
		AUTO_CLOSE int output = capture_open();
		uint64_t before = clock_now();
		pid_t caller = start_library_caller(&probe, output);
		int status;

		if (span)
			kill_after(lrand48() % span, caller, i % 3);
		WAIT_UNTIL(waitpid(caller, &status, WNOHANG) == caller);
		span = span ?: (int64_t)(clock_now() - before);
		expect_time_or_error(
			WIFEXITED(status) ? WEXITSTATUS(status) : 128 + WTERMSIG(status), i % 3);
		expect_no_processes();
		expect_confined_or_not_run(&probe, fd_text(output));
	}
	box_ok("true");
}

static void expect_all_gone_after_killing(const char *options, int generations)
{
	struct run *run = box_start("%s sh -c 'setsid sleep 600 & echo ready; wait'", options);

	await_output(run, "ready");
	const char **cgroups = cgroups_of(deepest_descendant(run->pid));

	kill_after(0, run->pid, generations);
	expect_status(finish(run), generations ? 125 : 128 + SIGKILL);
	expect_no_processes();
	FOR_EACH_STRING (cgroup, cgroups)
		WAIT_UNTIL(!file_exists(*cgroup));
}

TEST(a_killed_supervisor_leaves_nothing)
{
	expect_all_gone_after_killing("", 0);
	expect_all_gone_after_killing("--no-sandbox", 0);
}

TEST(a_killed_init_is_an_error_and_leaves_nothing)
{
	expect_all_gone_after_killing("", 1);
	expect_all_gone_after_killing("--no-sandbox", 1);
}

TEST(the_next_start_removes_what_was_left)
{
	struct run *run = box_start("$PAYLOAD wait");

	await_output(run, "ready");
	const char **cgroups = cgroups_of(deepest_descendant(run->pid));

	kill(run->pid, SIGSTOP);
	kill_after(0, run->pid, 1);
	kill(run->pid, SIGKILL);
	expect_status(finish(run), 128 + SIGKILL);
	expect_no_processes();
	box_ok("true");
	FOR_EACH_STRING (cgroup, cgroups)
		WAIT_UNTIL(!file_exists(*cgroup));
}

TEST(a_dead_supervisor_is_an_error_for_the_library)
{
	stint_supervisor *supervisor = supervisor_open();
	stint_job *job = library_start(supervisor, WORDS("sleep", "600"), NULL);

	kill_after(0, getpid(), 1);
	expect_between(stint_wait(job, STINT_FOREVER, report_new()), -4095, -1);
	expect_contains(stint_last_error(), "supervisor");
	expect_between(stint_run(supervisor, WORDS("true"), NULL, report_new()), -4095, -1);
}

/* A run that gets past the fault must still meet its limit: memory if possible, else time. */
static void fail_each_call_of(int process)
{
	bool by_memory = host_enforces("memory", "cgroup");
	struct probe probe = by_memory ? probe_new("-m 8M -t 10m", 32)
				       : probe_new(format("-t %s", slow_option(20)), 0);
	const char *line = format("$STINT run %s", probe.arguments);
	int stride = 100 / rounds(100), refusals = 0, wrong = 0;
	long call = 0;

	for (int nth = 0; call >= 0; nth += stride) {
		struct run *run = shell_with_fault(line, process, nth, &call);
		bool refused = run->status >= 125 && run->status <= 127 && *run->err;

		refusals += refused;
		if ((!refused && run->status != (by_memory ? 137 : 124)) ||
		    (*run->out && !streq(run->out, probe.expected))) {
			print_error("system call %ld failed at step %d: status %d\n%s%s", call, nth,
				    run->status, run->out, run->err);
			wrong++;
		}
	}
	box_ok("true");
	assert_int_equal(wrong, 0);
	expect_at_least(refusals, 1);
}

TEST(each_step_of_the_supervisor_can_fail)
{
	fail_each_call_of(0);
}

TEST(each_step_of_init_can_fail)
{
	fail_each_call_of(1);
}

/* As root, init first makes a process for the map of owners. */
TEST(each_step_of_the_programs_process_can_fail)
{
	fail_each_call_of(geteuid() == 0 ? 3 : 2);
}

int main(void)
{
	/* The leak check is a child that traces its parent: it survives neither a kill nor a
	 * tracer. */
	setenv("ASAN_OPTIONS", "detect_leaks=0", 1);
	return tests_main();
}
