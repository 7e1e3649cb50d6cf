/* Pipes, files and terminals behave as with any command. */
#include "support/support.h"

/* A limit on output makes stint relay it. */
#define WAYS WORDS("", "--max-output 1G")

TEST(bytes_pass_through_pipes_unchanged)
{
	shell_ok("head -c 3M /dev/urandom >data");
	FOR_EACH_STRING (way, WAYS)
		assert_string_equal(shell_ok("cat data | $STINT run %s cat | cmp - data", *way),
				    "");
}

/* Past 8 MiB the pipe is widened. */
TEST(a_flood_is_kept_whole_up_to_the_limit)
{
	shell_ok("head -c 11M /dev/urandom >input");
	expect_verdict(box("--max-output 10M --stdin input --stdout output cat"), "output", 153);
	shell_ok("head -c 10M input | cmp - output");
}

TEST(a_slow_reader_gets_everything)
{
	FOR_EACH_STRING (way, WAYS)
		expect_equal(shell_ok("$STINT run %s head -c 100000 /dev/zero | (sleep 0.2; wc -c)",
				      *way),
			     "100000\n");
}

TEST(the_streams_stay_apart)
{
	FOR_EACH_STRING (way, WAYS) {
		struct run *run = box("-q %s sh -c 'echo out; echo err >&2'", *way);

		expect_equal(run->out, "out\n");
		expect_equal(run->err, "err\n");
	}
}

TEST(joined_streams_keep_their_order)
{
	const char *script = "sh -c 'echo 1; echo 2 >&2; echo 3; echo 4 >&2'";

	FOR_EACH_STRING (way, WAYS)
		expect_equal(box_ok("-q %s %s 2>&1", *way, script), "1\n2\n3\n4\n");
	box_ok("--stdout both --stderr both %s", script);
	expect_equal(file_text("both"), "1\n2\n3\n4\n");
}

TEST(a_closed_pipe_is_sigpipe)
{
	FOR_EACH_STRING (way, WAYS)
		expect_equal(
			shell_ok("($STINT run -q %s yes; echo $? >status) | head -n 1; cat status",
				 *way),
			"y\n141\n");
}

TEST(closing_stdout_ends_the_pipe_before_the_program_ends)
{
	await_output(
		shell_start("$STINT run sh -c 'exec >&-; sleep 600' | (cat; echo ended; kill 0)"),
		"ended");
}

TEST(redirections_read_and_replace_files)
{
	file_write("in", "text\n");
	file_write("out", "something longer\n");
	expect_equal(box_ok("--stdin in --stdout out --stderr err sh -c 'cat; echo oops >&2'"), "");
	expect_equal(file_text("out"), "text\n");
	expect_equal(file_text("err"), "oops\n");
}

TEST(an_inherited_file_keeps_its_position)
{
	shell_ok("printf 'one\\ntwo\\nthree\\n' >in");
	expect_equal(shell_ok("(read -r first; $STINT run head -n 1; cat) <in"), "two\nthree\n");
	FOR_EACH_STRING (way, WAYS)
		expect_equal(
			shell_ok(
				"(echo a; $STINT run %s echo b; echo c) >out; $STINT run %s echo d >>out; cat out",
				*way, *way),
			"a\nb\nc\nd\n");
}

TEST(streams_can_be_reopened_by_name)
{
	const char *script = "sh -c 'cat /dev/stdin >/dev/stdout'";

	shell_ok("umask 077; echo text >in");
	FOR_EACH_STRING (way, WAYS) {
		expect_equal(shell_ok("cat in | $STINT run %s %s | cat", *way, script), "text\n");
		expect_equal(shell_ok("$STINT run %s %s <in >out; cat out", *way, script),
			     "text\n");
	}
	box_ok("--stdin in --stdout named %s", script);
	expect_equal(file_text("named"), "text\n");
}

TEST(a_large_private_input_can_be_reopened_and_not_changed)
{
	shell_ok("umask 077; head -c 3M /dev/urandom >in; cp in copy");
	shell_ok(
		"$STINT run sh -c 'cat /dev/stdin; echo >/dev/stdin; chmod 666 /dev/stdin' <in | cmp - copy && cmp in copy");
	expect_equal(shell_ok("stat -c %%a in"), "600\n");
}

TEST(closed_streams_are_not_filled_with_stints_descriptors)
{
	struct run *run = box("sh -c 'cat; echo forged; echo forged >&2; exit 4' <&- >&- 2>&-");

	expect_verdict(run, "exit", 4);
	expect_lacks(file_text(run->report_path), "forged\n");
}

TEST(output_that_cannot_be_stored_is_no_success)
{
	FOR_EACH_STRING (way, WAYS)
		expect_at_least(box("%s --stdout /dev/full echo text", *way)->status, 1);
}

TEST(the_program_starts_with_no_signal_blocked_or_ignored)
{
	const char *status = box_ok("cat /proc/self/status");

	expect_contains(status, "SigBlk:\t0000000000000000");
	/* The C library's own two signals, 32 and 33, are as the test's spawn left them. */
	expect_contains(format("%.25s", strstr(status, "SigIgn")), "0000000\n");
}

TEST(a_terminal_on_stdin_can_be_read)
{
	struct terminal terminal = terminal_open();
	struct run *run = box_start("sh -c 'test -t 0 && echo ready && cat' <%s", terminal.path);

	await_output(run, "ready");
	terminal_type(&terminal, "typed\n\004");
	expect_verdict(finish(run), "ok", 0);
	expect_equal(run->out, "ready\ntyped\n");
}

TEST(stdout_is_a_terminal_unless_it_is_counted)
{
	struct terminal terminal = terminal_open();

	expect_verdict(box("test -t 1 >%s", terminal.path), "ok", 0);
	expect_verdict(box("--max-output 1M test -t 1 >%s", terminal.path), "exit", 1);
}

static struct run *interrupted(const char *command)
{
	struct terminal terminal = terminal_open();
	struct run *run = box_start("%s <%s", command, terminal.path);

	await_output(run, "ready");
	terminal_type(&terminal, "\003");
	return finish(run);
}

TEST(ctrl_c_that_kills_the_program_cancels_the_run)
{
	static const char *const commands[] = {"$PAYLOAD wait", "--no-sandbox $PAYLOAD wait",
					       "--ro $PAYLOAD sh -c '$0 wait; true' $PAYLOAD"};

	for (size_t i = 0; i < LENGTH(commands); i++) {
		struct run *run = interrupted(commands[i]);

		expect_verdict(run, "cancelled", 128 + SIGINT);
		assert_int_equal(run->signal, SIGINT);
	}
}

TEST(ctrl_c_during_the_copy_of_a_workdir_cancels_the_run)
{
	struct terminal terminal = terminal_open();
	struct run *run;

	shell_ok("mkdir work; truncate -s 100M work/large");
	run = box_start("--workdir work --ro /dev/null:/built sleep 600 <%s", terminal.path);
	WAIT_UNTIL(file_exists(format("/proc/%d/root/built", deepest_descendant(run->pid))));
	terminal_type(&terminal, "\003");
	expect_verdict(finish(run), "cancelled", 128 + SIGINT);
}

TEST(ctrl_c_reaches_a_program_that_handles_it_once)
{
	expect_verdict(interrupted("$PAYLOAD count_interrupts"), "exit", 11);
	expect_verdict(interrupted("--no-sandbox $PAYLOAD count_interrupts"), "exit", 11);
}

TEST(a_killed_program_leaves_the_terminal_as_it_was)
{
	struct terminal terminal = terminal_open();

	shell_ok(
		"exec <%s >%s; stty -g >before; $STINT run -t %s sh -c 'stty raw -echo; sleep 600'; stty -g | cmp - before",
		terminal.path, terminal.path, slow_option(300));
}

TEST(a_program_that_suspends_itself_suspends_stint)
{
	struct terminal terminal = terminal_open();

	shell_ok(
		"exec <%s >%s; set -m; $STINT run sh -c 'kill -TSTP $$; exit 7'; test $? = 148 || exit 1; fg; test $? = 7",
		terminal.path, terminal.path);
}

TEST(a_signal_to_the_whole_process_group_cancels)
{
	for (int i = 0; i < rounds(20); i++) {
		struct run *run = box_start("$PAYLOAD wait <%s", terminal_open().path);

		await_output(run, "ready");
		kill(-run->pid, SIGTERM);
		expect_verdict(finish(run), "cancelled", 128 + SIGTERM);
	}
}

int main(void)
{
	return tests_main();
}
