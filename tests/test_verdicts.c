/* How a run ends: its verdict, its exit status and its summary. */
#include "support/support.h"

#include <sys/stat.h>

TEST(success_is_ok)
{
	struct run *run = box("-- /bin/echo hello");

	expect_verdict(run, "ok", 0);
	expect_equal(run->out, "hello\n");
	assert_int_equal(number(run, "exit_code"), 0);
	expect_true(is_null(run, "signal"));
}

TEST(any_exit_code_is_the_programs_own)
{
	static const int codes[] = {1, 124, 125, 126, 127, 137, 153, 159, 255};

	for (size_t i = 0; i < LENGTH(codes); i++) {
		struct run *run = box("$PAYLOAD exit %d", codes[i]);

		expect_verdict(run, "exit", codes[i]);
		assert_int_equal(number(run, "exit_code"), codes[i]);
		expect_true(is_null(run, "signal"));
	}
}

TEST(a_signal_that_stint_did_not_send_is_no_limit)
{
	static const int signals[] = {SIGKILL, SIGSEGV, SIGTERM, SIGINT, SIGXCPU, SIGXFSZ, SIGSYS};

	for (size_t i = 0; i < LENGTH(signals); i++) {
		struct run *run = box("-t 10m -c 10m sh -c 'kill -%d $$'", signals[i]);

		expect_verdict(run, "signal", 128 + signals[i]);
		assert_int_equal(run->signal, 0);
		assert_int_equal(number(run, "signal"), signals[i]);
		expect_true(is_null(run, "exit_code"));
	}
}

TEST(a_timeout_names_its_limit)
{
	struct run *run = box("-t 250ms sleep 600");

	expect_verdict(run, "time", 124);
	expect_equal(string(run, "message"), "wall time limit of 250 ms reached");
	assert_int_equal(number(run, "signal"), SIGKILL);
	expect_true(is_null(run, "exit_code"));
}

TEST(a_missing_program_is_127)
{
	static const char *const names[] = {"no-such-program", "./no-such", "/usr/bin/no-such"};

	for (size_t i = 0; i < LENGTH(names); i++) {
		struct run *run = box("%s", names[i]);

		expect_verdict(run, "error", 127);
		expect_contains(run->err, names[i]);
	}
}

TEST(what_cannot_be_executed_is_126)
{
	file_write("plain", "text\n");
	assert_return_code(mkdir("folder", 0755), errno);
	expect_verdict(box("./plain"), "error", 126);
	expect_verdict(box("./folder"), "error", 126);
}

TEST(a_missing_interpreter_is_an_error_that_names_the_script)
{
	struct run *run;

	shell_ok("echo '#!/no/such/interpreter' >script; chmod +x script");
	run = box("./script");
	expect_equal(string(run, "verdict"), "error");
	expect_between(run->status, 126, 127);
	expect_contains(run->err, "script");
}

TEST(a_killing_rule_names_the_call)
{
	const char *rule = "{\"names\": [\"uname\"], \"action\": \"SCMP_ACT_KILL_PROCESS\"}";
	struct run *run = box("--policy %s uname", policy_file(rule));

	expect_verdict(run, "syscall", 159);
	expect_contains(string(run, "message"), "uname");
}

TEST(denied_calls_get_an_error_and_are_counted)
{
	const char *rule = "{\"names\": [\"uname\"], \"action\": \"SCMP_ACT_ERRNO\"}";
	struct run *run = box("--policy %s sh -c 'uname || uname || uname'", policy_file(rule));

	expect_verdict(run, "exit", 1);
	expect_equal(field_line(run, "denied"), "{\"uname\":3}\n");
	expect_contains(string(run, "hint"), "--policy");
}

TEST(a_run_ends_with_its_first_process)
{
	expect_verdict(box("sh -c 'sleep 600 &'"), "ok", 0);
	expect_verdict(box("sh -c 'setsid sleep 600 & exit 5'"), "exit", 5);
	expect_verdict(box("--no-sandbox sh -c 'setsid sleep 600 & exit 5'"), "exit", 5);
}

TEST(a_run_outlasts_its_main_thread)
{
	expect_verdict(box("-t 10m $PAYLOAD exit_from_thread 6"), "exit", 6);
}

TEST(an_orphans_status_is_not_the_programs)
{
	expect_verdict(box("sh -c '(exit 9 &); (sh -c \"kill -9 \\$\\$\" &); sleep 0.1'"), "ok", 0);
}

TEST(a_signal_sent_to_stint_cancels_at_once)
{
	static const int signals[] = {SIGINT, SIGTERM, SIGHUP};

	for (size_t i = 0; i < LENGTH(signals); i++) {
		struct run *run =
			box_start("sh -c 'trap \"\" INT TERM HUP; echo ready; sleep 600'");

		await_output(run, "ready");
		kill(run->pid, signals[i]);
		expect_verdict(finish(run), "cancelled", 128 + signals[i]);
		assert_int_equal(run->signal, signals[i]);
	}
}

TEST(a_signal_that_the_caller_ignores_does_not_cancel)
{
	struct run *run = shell_start("exec nohup $STINT run sh -c 'echo ready; sleep 0.3'");

	await_output(run, "ready");
	kill(run->pid, SIGHUP);
	expect_status(finish(run), 0);
}

TEST(a_caller_that_ignores_sigchld_still_gets_the_status)
{
	expect_status(shell("env --ignore-signal=CHLD $STINT run $PAYLOAD exit 7"), 7);
}

TEST(the_summary_is_one_line_unless_quiet_or_verbose)
{
	const char *usual = box("/bin/true")->err, *full = box("-v /bin/true")->err;

	expect_contains(usual, "ok");
	expect_equal(strchr(usual, '\n'), "\n");
	expect_at_least(strlen(full), strlen(usual) + 1);
	expect_equal(box("-q /bin/false")->err, "");
}

TEST(options_end_at_the_command)
{
	expect_equal(box_ok("printf '[%%s]' -t 1 '' 'a b' -- --help"),
		     "[-t][1][][a b][--][--help]");
}

int main(void)
{
	return tests_main();
}
