/* Timed calls: verdicts, limits and figures. */
#include "support/functions.h"

#include <poll.h>
#include <sys/wait.h>

#define LONG slow_ms(20000)

TEST(a_worker_stays_warm_between_calls)
{
	stint_invoker *invoker = invoker_open(NULL, NULL);

	for (int i = 1; i <= 3; i++) {
		assert_int_equal(number_of(invoke(invoker, "count", 0, i == 2 ? 0 : LONG)), i);
		sleep_ns(MS(2));
	}
	assert_int_equal(number_of(invoke(invoker, "count_setups", 0, 0)), 1);
}

TEST(duplicate_and_unknown_names_are_errors)
{
	stint_invoker *invoker = invoker_open(NULL, NULL);

	assert_int_equal(
		stint_register("echo", (stint_function *)(void (*)(void))abort, NULL, NULL),
		-EEXIST);
	assert_int_equal(stint_register_check("absent", NULL), -ENOENT);
	assert_int_equal(stint_invoke(invoker, "absent", NULL, 0, 0, result_new()), -ENOENT);
	expect_contains(stint_last_error(), "absent");
	assert_int_equal(stint_invoke(invoker, "", NULL, 0, 0, result_new()), -EINVAL);
	assert_int_equal(stint_invoke(invoker, "echo", NULL, 1, 0, result_new()), -EINVAL);
	assert_int_equal(stint_invoke(invoker, "echo", NULL, 0, 0, &(struct stint_result){0}),
			 -EINVAL);
	assert_int_equal(number_of(invoke(invoker, "count", 0, 0)), 1);
}

static struct stint_result *expect_end_of_worker(stint_invoker *invoker, const char *name,
						 int64_t input, int64_t timeout_ns,
						 enum stint_verdict verdict)
{
	struct stint_result *result = invoke(invoker, name, input, timeout_ns);

	expect_result(result, verdict);
	assert_non_null(result->message);
	assert_int_equal(number_of(invoke(invoker, "count", 0, LONG)), 1);
	return result;
}

static void expect_each_ending(const struct stint_invoker_options *options)
{
	const char *rule = "{\"names\": [\"uname\"], \"action\": \"SCMP_ACT_KILL_PROCESS\"}";
	stint_invoker *invoker = invoker_open(SPEC(.policy = policy_file(rule)), options);

	expect_at_least(
		expect_end_of_worker(invoker, "spin", MS(600000), MS(5), STINT_TIME)->wall_ns,
		MS(5));
	expect_end_of_worker(invoker, "wait_for_ever", 0, MS(5), STINT_TIME);
	expect_end_of_worker(invoker, "wait_for_ever", 0, 1, STINT_TIME);
	assert_int_equal(expect_end_of_worker(invoker, "die", SIGSEGV, 0, STINT_SIGNAL)->signal,
			 SIGSEGV);
	assert_int_equal(expect_end_of_worker(invoker, "leave", 0, 0, STINT_EXIT)->exit_code, 0);
	expect_end_of_worker(invoker, "die", SIGSTOP, MS(20), STINT_TIME);
	expect_contains(expect_end_of_worker(invoker, "call_uname", 0, 0, STINT_SYSCALL)->message,
			"uname");
	assert_int_equal(number_of(invoke(invoker, "retire", 0, 0)), 7);
	assert_int_equal(number_of(invoke(invoker, "count", 0, 0)), 1);
}

TEST(each_ending_has_its_verdict_and_the_next_call_works)
{
	expect_each_ending(NULL);
}

TEST(the_same_without_a_spare)
{
	expect_each_ending(OPTIONS(.no_spare = true));
}

TEST(a_hog_gets_the_memory_verdict)
{
	need_cgroup("memory");
	expect_end_of_worker(invoker_open(SPEC(.memory_bytes = 96 * MIB), NULL), "hog", 0, 0,
			     STINT_MEMORY);
}

TEST(a_reported_failure_keeps_the_worker)
{
	stint_invoker *invoker = invoker_open(NULL, NULL);

	invoke(invoker, "count", 0, 0);
	expect_result(invoke(invoker, "fail", 0, 0), STINT_FAILED);
	expect_equal(invoke(invoker, "fail", 0, 0)->message, "no luck");
	expect_equal(invoke(invoker, "fail", 5, 0)->message, "it returned 5");
	expect_equal(invoke(invoker, "fail_then_count", 5, 0)->message, "its init returned 5");
	expect_result(invoke(invoker, "echo_even", 3, 0), STINT_WRONG);
	expect_equal(invoke(invoker, "echo_even", 3, 0)->message, "3 is odd");
	assert_int_equal(number_of(invoke(invoker, "echo_even", 4, 0)), 4);
	assert_int_equal(number_of(invoke(invoker, "count", 0, 0)), 2);
}

TEST(init_and_check_are_outside_the_timeout_and_under_the_specs_limit)
{
	stint_invoker *invoker = invoker_open(SPEC(.time_ns = slow_ms(600)), NULL);

	FOR_EACH_STRING (name, WORDS("nap_then_count", "count_then_nap")) {
		struct stint_result *result = invoke(invoker, *name, slow_ms(200), slow_ms(100));

		expect_result(result, STINT_OK);
		expect_between(result->wall_ns, 1, slow_ms(100));
		expect_contains(
			expect_end_of_worker(invoker, *name, MS(600000), 0, STINT_TIME)->message,
			"its ");
	}
}

TEST(a_set_up_that_fails_or_hangs_is_an_error)
{
	stint_supervisor *supervisor = supervisor_open();
	stint_invoker *invoker = NULL;

	assert_int_equal(
		stint_invoker_new(supervisor, SPEC(.env = WORDS("SET_UP_FAILS=1")), &invoker),
		-ECHILD);
	expect_contains(stint_last_error(), "no device");
	assert_int_equal(stint_invoker_new(supervisor,
					   SPEC(.time_ns = MS(100),
						.env = WORDS("SET_UP_SPINS=600000000000")),
					   &invoker),
			 -ETIMEDOUT);
	expect_contains(stint_last_error(), "100 ms");
	assert_null(invoker);
}

TEST(a_call_is_never_blamed_for_an_earlier_deadline)
{
	stint_invoker *invoker = invoker_open(NULL, NULL);

	for (int i = 0; i < rounds(300); i++) {
		/* Its deadline falls about at its end, or else in the next call. */
		const enum stint_verdict close =
			invoke(invoker, "spin", 100000, 100000 + i * 1000)->verdict;

		expect_true(close == STINT_OK || close == STINT_TIME);
		expect_result(invoke(invoker, "spin", 400000, i % 2 ? LONG : 0), STINT_OK);
	}
}

TEST(a_short_deadline_holds_after_a_long_one)
{
	stint_invoker *invoker = invoker_open(NULL, NULL);

	invoke(invoker, "count", 0, MS(600000));
	expect_between(invoke(invoker, "wait_for_ever", 0, MS(2))->wall_ns, MS(2), LONG);
}

/* In a child, which is stopped for longer than the timeout while its function runs. */
static int call_while_stopped(const char *name, int64_t input)
{
	int begun[2], status;
	pid_t caller;

	assert_return_code(pipe2(begun, O_CLOEXEC), errno);
	caller = fork();
	if (caller == 0) {
		struct stint_result result = STINT_INIT(stint_result);
		stint_supervisor *supervisor;
		stint_invoker *invoker;

		if (stint_open(NULL, &supervisor) < 0 ||
		    stint_invoker_new(supervisor, NULL, &invoker) < 0 || write(begun[1], "", 1) < 0)
			_exit(STINT_ERROR);
		stint_invoke(invoker, name, &input, sizeof input, (uint64_t)slow_ms(400), &result);
		_exit(result.verdict);
	}
	close(begun[1]);
	assert_int_equal(read(keep_fd(begun[0]), &status, 1), 1);
	sleep_ns(slow_ms(30));
	kill(caller, SIGSTOP);
	sleep_ns(slow_ms(800));
	kill(caller, SIGCONT);
	assert_int_equal(waitpid(caller, &status, 0), caller);
	expect_no_processes();
	return WEXITSTATUS(status);
}

TEST(a_stopped_caller_changes_no_verdict_and_a_dead_one_leaves_no_worker)
{
	assert_int_equal(call_while_stopped("nap", slow_ms(100)), STINT_OK);
	assert_int_equal(call_while_stopped("nap", slow_ms(600)), STINT_TIME);
}

TEST(a_result_has_three_times)
{
	stint_invoker *invoker = invoker_open(NULL, NULL);
	const uint64_t before = clock_now();
	struct stint_result *result = invoke(invoker, "spin", MS(20), 0);

	expect_between(result->function_ns, MS(20), result->wall_ns);
	expect_between(result->wall_ns, MS(20), clock_now() - before);
	assert_int_equal(result->stated_ns, STINT_UNKNOWN);
	assert_int_equal(result->cpu_ns, STINT_UNKNOWN);
	assert_int_equal(invoke(invoker, "retire", 0, 0)->stated_ns, 1234);
	expect_at_least(invoke(invoker, "lie", MS(20), 0)->wall_ns, MS(20));
}

static struct stint_result *with_figures(stint_invoker *invoker, const char *name, int64_t input)
{
	struct stint_result *result = result_new();

	expect_success(stint_invoke_with(invoker,
					 INVOCATION(.name = name, .input = &input,
						    .input_size = sizeof input, .figures = true),
					 result));
	return result;
}

TEST(figures_are_those_of_the_call_alone)
{
	need_bpf();
	stint_invoker *invoker = invoker_open(NULL, NULL);
	struct stint_result *busy = with_figures(invoker, "spin", slow_ms(100));
	struct stint_result *idle = with_figures(invoker, "nap", slow_ms(100));

	expect_true(busy->sched.measured);
	expect_between(busy->cpu_ns + busy->sched.waiting_ns, slow_ms(95),
		       busy->wall_ns + slow_ms(20));
	expect_between(idle->cpu_ns, 1, slow_ms(10));
	expect_between(idle->sched.switches, 1, 20);
}

TEST(an_idle_worker_uses_no_cpu)
{
	stint_invoker *invoker = invoker_open(NULL, OPTIONS(.no_spare = true));
	const pid_t init = child_of(child_of(getpid(), 0), 0);
	const char *state =
		format("cat /proc/%d/schedstat /proc/%d/schedstat", init, child_of(init, 0));

	invoke(invoker, "count", 0, slow_ms(50));
	sleep_ns(slow_ms(200));
	const char *before = shell_ok("%s", state);

	sleep_ns(MS(300));
	expect_equal(shell_ok("%s", state), before);
}

TEST(a_worker_that_scribbles_cannot_crash_or_hang_its_caller)
{
	stint_invoker *invoker = invoker_open(SPEC(.stderr_path = "/dev/null"), NULL);

	for (int64_t seed = 0; seed < rounds(100); seed++) {
		stint_invoke(invoker, "scribble", &seed, sizeof seed, MS(10), result_new());
		stint_invoke(invoker, "scribble", &seed, sizeof seed, MS(10), result_new());
		expect_success(stint_invoker_kill(invoker));
		assert_int_equal(number_of(invoke(invoker, "count", 0, LONG)), 1);
	}
}

TEST(a_worker_that_cannot_wake_its_caller_is_replaced)
{
	stint_invoker *invoker = invoker_open(NULL, NULL);

	FOR_EACH_STRING (name, WORDS("close_all", "wipe")) {
		expect_result(invoke(invoker, *name, MS(5), 0), STINT_OK);
		for (int i = 0; i < 2; i++)
			expect_result(invoke(invoker, "nap", MS(2), 0), STINT_OK);
	}
}

static int dawdle_ms;

static void dawdle(int number)
{
	(void)number;
	poll(NULL, 0, dawdle_ms);
}

TEST(a_delay_in_the_caller_is_not_the_functions)
{
	stint_invoker *invoker = invoker_open(NULL, NULL);
	struct stint_result result = STINT_INIT(stint_result);
	int late = 0;

	dawdle_ms = (int)(slow_ms(30) / MS(1));
	sigaction(SIGALRM, &(struct sigaction){.sa_handler = dawdle}, NULL);
	for (int i = 0; i < rounds(60); i++) {
		const uint64_t end = clock_now() + slow_ms(2);

		ualarm(500 + (useconds_t)i, 0);
		while (clock_now() < end) {
			expect_success(
				stint_invoke(invoker, "echo", NULL, 0, slow_ms(25), &result));
			late += result.verdict != STINT_OK;
			stint_result_release(&result);
		}
	}
	ualarm(0, 0);
	signal(SIGALRM, SIG_DFL);
	assert_int_equal(late, 0);
}

TEST(a_reader_that_never_reads_holds_up_no_verdict)
{
	int ends[2];

	assert_return_code(pipe2(ends, O_CLOEXEC), errno);
	keep_fd(ends[0]);
	const int room = fcntl(keep_fd(ends[1]), F_GETPIPE_SZ);
	stint_invoker *invoker =
		invoker_open(SPEC(.max_output_bytes = 16 * MIB, .stdout_fd = ends[1]), NULL);

	expect_result(invoke(invoker, "flood_and_die", room + room / 2, 0), STINT_SIGNAL);
	expect_result(
		invoke(invoker_open(SPEC(.time_ns = slow_ms(500), .stdout_fd = ends[1]), NULL),
		       "print", 1, slow_ms(100)),
		STINT_OK);
}

TEST(an_earlier_output_is_not_charged_to_a_call)
{
	need_cgroup("memory");
	stint_invoker *invoker = invoker_open(SPEC(.memory_bytes = 128 * MIB), NULL);

	expect_result(invoke(invoker, "size_output", 70 * MIB, 0), STINT_OK);
	expect_result(invoke(invoker, "touch", 70 * MIB, 0), STINT_OK);
}

TEST(a_worker_is_in_a_box)
{
	const char *file = format("%s/file", getenv("PWD"));
	struct stint_result *result = result_new();

	file_write(file, "");
	expect_success(
		stint_invoke(invoker_open(NULL, NULL), "sees", file, strlen(file) + 1, 0, result));
	assert_int_equal(number_of(result), false);
	stint_result_release(result);
	expect_success(stint_invoke(invoker_open(SPEC(.no_sandbox = true), NULL), "sees", file,
				    strlen(file) + 1, 0, result));
	assert_int_equal(number_of(result), true);
}

TEST(what_workers_print_is_kept)
{
	stint_invoker *invoker;

	file_write("log", "old and long enough to outlast the new lines\n");
	expect_success(stint_invoker_new(supervisor_open(), SPEC(.stdout_path = "log"), &invoker));
	invoke(invoker, "print", 1, 0);
	invoke(invoker, "die", SIGKILL, 0);
	invoke(invoker, "print", 2, 0);
	stint_invoker_free(invoker);
	expect_equal(file_text("log"), "line 1\nline 2\n");
}

TEST(calls_in_the_callers_process_are_an_explicit_choice)
{
	stint_invoker *invoker = invoker_open(NULL, OPTIONS(.kind = STINT_WORKER_NONE));

	assert_int_equal(number_of(invoke(invoker, "echo_even", 4, 0)), 4);
	expect_result(invoke(invoker, "echo_even", 5, 0), STINT_WRONG);
	expect_result(invoke(invoker, "fail_then_count", 0, 0), STINT_FAILED);
	expect_at_least(invoke(invoker, "spin", MS(2), 0)->wall_ns, MS(2));
	assert_int_equal(stint_invoke(invoker, "count", NULL, 0, STINT_SEC, result_new()), -EINVAL);
	assert_int_equal(child_of(child_of(getpid(), 0), 0), 0);
}

TEST(a_spec_that_cannot_suit_workers_is_refused)
{
	stint_supervisor *supervisor = supervisor_open();
	stint_invoker *invoker;

	assert_int_equal(stint_invoker_new(supervisor, SPEC(.cpu_time_ns = STINT_SEC), &invoker),
			 -EINVAL);
	expect_between(stint_invoker_new_with(supervisor, SPEC(.cores = 500), OPTIONS(.workers = 2),
					      &invoker),
		       -4095, -1);
	expect_contains(stint_last_error(), "2 workers");
	assert_int_equal(stint_invoker_new(supervisor, SPEC(.ro = WORDS("missing")), &invoker),
			 -ENOENT);
	assert_int_equal(stint_invoker_new_with(
				 supervisor, NULL,
				 OPTIONS(.kind = STINT_WORKER_COMMAND, .command = WORDS("true")),
				 &invoker),
			 -ECHILD);
	expect_contains(stint_last_error(), "stint_worker_main");
}

int main(int argc, char **argv)
{
	functions_register(argc, argv);
	return tests_main();
}
