/* --workdir, --collect, --expect, --checker and --interactor. */
#include "support/support.h"

static void write_script(const char *path, const char *body)
{
	file_write(path, format("#!/bin/sh\n%s\n", body));
	shell_ok("chmod +x '%s'", path);
}

static void expect_refused(const char *options, const char *named)
{
	struct run *run = shell("$STINT run %s echo ran", options);

	expect_status(run, 125);
	expect_contains(run->err, named);
	expect_equal(run->out, "");
}

/* The first has no size, the second also refuses sendfile, and the third is its owner's alone. */
TEST(the_kernels_own_files_serve_as_input_and_answer)
{
	write_script("check", "cmp $1 $2 && cmp $2 $3");
	FOR_EACH_STRING (path, WORDS("/proc/version", format("/proc/%d/comm", getpid()),
				     format("/proc/%d/environ", getpid()))) {
		shell_ok("cat %s >copy", *path);
		expect_equal(box_ok("--stdin %s cksum", *path), shell_ok("cksum <copy"));
		box_ok("--stdin %s --expect copy --checker ./check cat", *path);
		box_ok("--stdin copy --expect %s --checker ./check cat", *path);
	}
}

TEST(a_checker_sees_the_input_that_the_program_saw)
{
	write_script("check", "test -s $1 && cmp $1 $2");
	box_ok("--stdin /proc/sys/kernel/random/uuid --checker ./check cat");
}

TEST(workdir_is_a_writable_copy_that_is_thrown_away)
{
	const char *listing = "find . -printf '%p %y %T@ %l\\n' | sort";

	shell_ok(
		"mkdir -p dir/sub; cd dir; echo old >sub/file; chmod 400 sub/file; ln -s sub/file link; cp /bin/sh shell");
	const char *before = shell_ok("cd dir; %s", listing);

	expect_equal(box_ok("--workdir dir sh -c \"%s\"", listing), before);
	expect_equal(
		box_ok("--workdir dir ./shell -c 'echo new >>link; mv sub moved; cat moved/file'"),
		"old\nnew\n");
	expect_equal(shell_ok("cd dir; %s", listing), before);
}

TEST(workdir_counts_against_disk)
{
	shell_ok("mkdir dir; head -c 600K /dev/urandom >dir/data");
	expect_verdict(box("--workdir dir --disk 1M cp data /tmp/more"), "disk", 1);
	expect_refused("--workdir dir --disk 512K", "--disk");
}

TEST(workdir_follows_no_link_and_opens_no_special_file)
{
	shell_ok(
		"mkdir here dir; echo secret >private; ln -s ../private dir/link; mkfifo dir/pipe");
	expect_equal(shell("cd here; $STINT run --workdir ../dir sh -c 'ls; cat link'")->out,
		     "link\n");
}

TEST(workdir_is_copied_afresh_for_each_run)
{
	stint_supervisor *supervisor = supervisor_open();

	shell_ok("mkdir dir");
	for (int i = 0; i < 5; i++) {
		file_write("dir/script", format("exit %d", i));
		assert_int_equal(
			library_run(supervisor, WORDS("sh", "script"), SPEC(.workdir = "dir"))
				->exit_code,
			i);
	}
}

TEST(a_workdir_past_the_limit_of_depth_is_refused)
{
	shell_ok("mkdir -p dir/$(seq -s/ 130)");
	expect_refused("--workdir dir", "levels");
}

TEST(collect_keeps_files_for_the_caller)
{
	shell_ok("mkdir dir folder; echo old >one");
	box_ok("--workdir dir --collect one --collect sub/two:renamed --collect sub/two:folder sh -c 'echo 1 >one; chmod +x one; mkdir sub; echo 2 >sub/two'");
	expect_equal(shell_ok("cat one renamed folder/two; ls -A dir"), "1\n2\n2\n");
	shell_ok("test -x one -a -O one -a ! -x renamed");
}

TEST(collect_keeps_what_a_failed_run_left)
{
	expect_verdict(
		box("--workdir . --collect log --collect none sh -c 'echo why >log; exit 3'"),
		"exit", 3);
	expect_equal(file_text("log"), "why\n");
}

TEST(collect_takes_only_regular_files)
{
	static const char *const makers[] = {"true",
					     "mkdir -p a/out",
					     "mkdir a; mkfifo a/out",
					     "mkdir a; ln -s $0/private/out a/out",
					     "ln -s $0/private a",
					     "mkdir a; truncate -s 1T a/out"};

	shell_ok("mkdir dir private; echo secret >private/out; echo kept >out");
	for (size_t i = 0; i < LENGTH(makers); i++) {
		struct run *run = box("--workdir dir --collect a/out sh -c '%s' $PWD", makers[i]);

		expect_verdict(run, "wrong", 1);
		expect_contains(run->err, "a/out");
		expect_equal(file_text("out"), "kept\n");
	}
}

TEST(bad_grading_options_are_refused)
{
	shell_ok("echo 1 >answer; printf '\\377\\3761\\0' >wide; ln -s answer link");
	expect_refused("--collect a", "--workdir");
	expect_refused("--workdir answer", "answer");
	expect_refused("--workdir . --collect ../a", "../a");
	expect_refused("--workdir . --collect a:missing/b", "missing");
	expect_refused("--workdir . --collect a:link", "link");
	expect_refused("--workdir . --collect a/x --collect b/x", "same file");
	expect_refused("--expect missing", "missing");
	expect_refused("--expect .", "--expect");
	expect_refused("--expect wide", "UTF-16");
	expect_refused("--expect answer --stdout answer", "answer");
	expect_refused("--expect answer --report answer", "answer");
	expect_refused("--expect answer --workdir . --collect answer", "answer");
	expect_refused("--checker 'sh answer' --stdout answer", "answer");
	expect_refused("--report answer <answer", "answer");
	expect_refused("--checker ./missing", "./missing");
	expect_refused("--interactor ./answer", "not executable");
	expect_refused("--checker 'cat | cat'", "shell");
	expect_refused("--checker \"cat '\"", "not closed");
	expect_refused("--interactor cat --stdout out", "--stdout");
	expect_status(shell("echo | $STINT run --checker true true"), 125);
	expect_equal(file_text("answer"), "1\n");
}

TEST(expect_ignores_how_the_tokens_are_laid_out)
{
	static const char *const answers[] = {"1 22\n333\n", "1 22\r\n333\r\n",
					      "\357\273\2771\t22 333", "\n 1\r22\n\n333 \n\n"};

	for (size_t i = 0; i < LENGTH(answers); i++) {
		file_write("answer", answers[i]);
		expect_equal(box_ok("--expect answer echo 1 22 333"), "");
	}
	shell_ok("echo 1 | $STINT run --expect /dev/fd/3 echo 1 3<&0 </dev/null");
	shell_ok("echo 1 | $STINT run --expect /dev/fd/3 --policy /dev/stdin echo 1 3<&0 <%s",
		 policy_file(""));
	box_ok("--expect /dev/null echo");
}

TEST(expect_names_the_first_difference)
{
	static const char *const cases[][2] = {
		{"1 22\\n334", "line 2, token 3: expected \"333\", got \"334\""},
		{"1 2 2 333", "line 1, token 2: expected \"22\", got \"2\""},
		{"1 222 333", "line 1, token 2: expected \"22\", got \"222\""},
		{"1 22", "line 1, token 3: expected \"333\", got the end"},
		{"1 22 333 4", "line 1, token 4: expected the end, got \"4\""},
		{"1\\0 22 333", "line 1, token 1: expected \"1\", got \"1\\x00\""},
	};

	file_write("answer", "1 22\n333\n");
	for (size_t i = 0; i < LENGTH(cases); i++) {
		struct run *run = box("--expect answer printf '%s'", cases[i][0]);

		expect_verdict(run, "wrong", 1);
		expect_equal(string(run, "message"), cases[i][1]);
	}
}

TEST(expect_reads_long_output_to_its_end)
{
	shell_ok("seq 300000 | tr '\\n' ' ' >answer");
	box_ok("--expect answer seq 300000");
	expect_contains(string(box("--expect answer seq 300001"), "message"), "line 300001,");
}

TEST(expect_finds_a_difference_in_a_token_that_spans_two_reads)
{
	shell_ok("{ printf 'a\\n%%65530s' ''; echo 12345678; } >answer");
	box_ok("--expect answer echo a 12345678");
	shell_ok("sed s/78/79/ answer >output");
	expect_equal(string(box("--expect answer cat output"), "message"),
		     "line 2, token 2: expected \"12345678\", got \"12345679\"");
}

TEST(an_answer_from_a_pipe_is_checked_as_a_file_is)
{
	struct run *run = shell(
		"printf '\\377\\3761\\0' | $STINT run --expect /dev/fd/3 echo 1 3<&0 </dev/null");

	expect_status(run, 125);
	expect_contains(run->err, "UTF-16");
}

TEST(judged_output_is_kept_on_request_and_stderr_is_not_judged)
{
	file_write("answer", "right");
	box_ok("--expect answer --stdout both --stderr both sh -c 'echo right; echo noise >&2'");
	expect_equal(shell_ok("sort both"), "noise\nright\n");
}

TEST(a_failure_comes_before_the_answer)
{
	file_write("answer", "right");
	expect_verdict(box("--expect answer sh -c 'echo right; exit 3'"), "exit", 3);
	expect_verdict(box("--expect answer --max-output 1K yes"), "output", 153);
	expect_verdict(box("--checker true -t 20ms sleep 600"), "time", 124);
}

TEST(the_answer_and_the_judges_are_hidden)
{
	static const char *const views[] = {"", "--rw .", "--workdir .",
					    "--ro .:/data --chdir /data"};
	const char *peek = "sh -c 'cat answer check talk.sh input >&2; true'";

	shell_ok("echo ANSWER >answer; echo INPUT >input; echo 'exit 0 # TALK' >talk.sh");
	write_script("check", "exit 0 # CHECK");
	for (size_t i = 0; i < LENGTH(views); i++)
		FOR_EACH_STRING (secret, WORDS("ANSWER", "CHECK", "TALK", "INPUT")) {
			struct run *run = box(
				"%s --stdin input --expect answer --checker ./check --interactor 'sh talk.sh' %s",
				views[i], peek);

			expect_verdict(run, "ok", 0);
			expect_lacks(run->err, *secret);
			expect_contains(box("%s %s", views[i], peek)->err, *secret);
		}
}

TEST(a_program_cannot_swap_its_checker_or_plant_files_beside_it)
{
	shell_ok("mkdir judge");
	write_script("judge/check", "test -e planted");
	expect_verdict(box("--rw . --checker judge/check touch planted"), "wrong", 1);
	expect_verdict(
		box("--rw . --checker judge/check sh -c 'mv judge old && mkdir judge && cp /bin/true judge/check'"),
		"error", 125);
}

TEST(a_checker_sees_nothing_else_of_a_writable_directory_below_its_own)
{
	shell_ok("mkdir judge; touch beside");
	write_script("judge/check", "test -e beside -a ! -e judge/planted");
	box_ok("--rw judge --checker judge/check touch judge/planted");
}

TEST(a_program_cannot_forge_the_checkers_input)
{
	file_write("input", "5\n");
	write_script("check", "cmp $1 $2");
	expect_verdict(box("--rw . --stdin input --checker ./check sh -c 'echo 0 >input; echo 0'"),
		       "wrong", 1);
	expect_equal(file_text("input"), "5\n");
}

TEST(a_checker_that_is_found_by_path_is_hidden)
{
	shell_ok("mkdir bin");
	write_script("bin/check", "true");
	shell_ok("PATH=$PWD/bin:$PATH $STINT run --checker check sh -c '! cat bin/check'");
}

TEST(an_answer_that_is_made_anew_for_each_run_stays_hidden)
{
	stint_supervisor *supervisor = supervisor_open();

	for (int i = 0; i < 6; i++) {
		shell_ok("rm -f answer; echo 42 >answer");
		expect_ending(library_run(supervisor, WORDS("cat", "answer"),
					  SPEC(.ro = WORDS("."), .stderr_path = "/dev/null",
					       .expect = "answer")),
			      STINT_EXIT);
	}
}

TEST(judged_output_can_be_added_to_a_log)
{
	expect_equal(
		shell_ok(
			"echo 42 >answer; echo old >log; for name in - /dev/stdout; do $STINT run --expect answer --stdout $name echo 42; done >>log; cat log"),
		"old\n42\n42\n");
}

TEST(a_checker_gets_input_output_and_answer)
{
	shell_ok("echo in >input; echo ans >answer");
	write_script("my check", "echo \"$1\" $(cat $2 $3 $4) >&2; exit 1");
	struct run *run = box(
		"--stdin input --expect answer --checker \"'./my check' 'a b'\" sh -c 'cat; echo out'");

	expect_verdict(run, "wrong", 1);
	expect_contains(string(run, "message"), "a b in in out ans");
	assert_int_equal(number(run, "exit_code"), 0);
	assert_int_equal(number(run, "checker.exit_code"), 1);
}

TEST(a_checker_that_fails_is_no_wrong_answer)
{
	expect_verdict(box("--checker true true"), "ok", 0);
	expect_verdict(box("--checker \"sh -c 'exit 2'\" true"), "wrong", 1);
	expect_verdict(box("--checker \"sh -c 'exit 3'\" true"), "error", 125);
	expect_verdict(box("--checker \"sh -c 'kill -SEGV \\$\\$'\" true"), "error", 125);
}

TEST(an_interactor_talks_to_the_program_and_feeds_the_checker)
{
	file_write("input", "21\n");
	file_write("answer", "42\n");
	write_script("talk", "cat $1; read -r reply; echo $reply >$2");
	write_script("check", "cmp $2 $3");
	const char *options = "--stdin input --expect answer --interactor ./talk --checker ./check";

	box_ok("%s sh -c 'read -r n; echo $((2 * n)); test -p /dev/stdin -a -p /dev/stdout'",
	       options);
	expect_verdict(box("%s sh -c 'read -r n; echo $n'", options), "wrong", 1);
}

static void expect_conversation(const char *interactor, const char *program, const char *verdict,
				int status, const char *first)
{
	write_script("talk", interactor);
	struct run *run = box("-t %s --interactor ./talk sh -c '%s'", slow_option(400), program);

	expect_verdict(run, verdict, status);
	expect_equal(string(run, "ended_first"), first);
	assert_non_null(string(run, "interactor.verdict"));
}

TEST(whoever_ends_first_and_badly_decides)
{
	expect_conversation("read -r x; exit 1", "echo; sleep 600", "wrong", 1, "interactor");
	expect_conversation("read -r x; exit 1", "yes", "wrong", 1, "interactor");
	expect_conversation("read -r x || exit 1", "exit 4", "exit", 4, "program");
	expect_conversation("read -r x || exit 1", "true", "wrong", 1, "program");
	expect_conversation("exec yes", "true", "wrong", 1, "program");
	expect_conversation("true", "cat", "ok", 0, "interactor");
	expect_conversation("exit 3", "cat", "error", 125, "interactor");
}

TEST(a_pair_in_which_one_never_reads_ends_in_time)
{
	expect_conversation("sleep 600", "yes", "time", 124, "program");
	expect_conversation("yes", "sleep 600", "time", 124, "program");
	expect_conversation("cat", "cat", "time", 124, "program");
}

TEST(cancelling_reaches_a_checker)
{
	struct run *run = box_start("--checker \"sh -c 'sleep 600'\" sh -c 'echo ready >&2'");

	WAIT_UNTIL(*fd_text(run->err_fd));
	sleep_ns(slow_ms(50));
	kill(run->pid, SIGTERM);
	expect_verdict(finish(run), "cancelled", 128 + SIGTERM);
}

TEST(the_library_judges_too)
{
	stint_supervisor *supervisor = supervisor_open();

	write_script("check", "cmp $2 $3");
	for (int i = 0; i < 6; i++) {
		file_write("answer", format("%d\n", i % 2));
		struct stint_report *report = library_run(
			supervisor, WORDS("echo", "0"),
			SPEC(.stdin_path = "/dev/null", .expect = "answer", .checker = "./check"));

		expect_ending(report, i % 2 ? STINT_WRONG : STINT_OK);
		assert_int_equal(report->checker->exit_code, i % 2);
	}
}

int main(void)
{
	return tests_main();
}
