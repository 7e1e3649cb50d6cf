/* The command line itself: commands, --report's destinations, and stint host. */
#include "support/support.h"

static void expect_report(const char *path, const char *verdict)
{
	expect_equal(json_string_value(json_object_get(json_file(path), "verdict")), verdict);
}

TEST(a_mistyped_command_gets_a_suggestion)
{
	expect_contains(shell("$STINT rnu true")->err, "\"stint run\"");
	expect_contains(shell("$STINT ./a.out")->err, "\"stint run ./a.out");
	expect_contains(shell("$STINT -t 1s true")->err, "\"stint run -t");
}

TEST(help_fits_a_terminal)
{
	expect_equal(shell_ok("{ $STINT help; $STINT help run; $STINT help host; } 2>&1 | "
			      "awk 'length > 80'"),
		     "");
	expect_equal(shell_ok("$STINT help run"), shell_ok("$STINT run -h"));
}

TEST(output_to_a_closed_stdout_is_a_failure)
{
	expect_status(shell("$STINT --version >&-"), 125);
	expect_status(shell("$STINT run --report - true >&-"), 125);
}

TEST(a_report_on_a_stream_follows_what_is_there)
{
	static const char *const ways[] = {
		"--report - true >>log", "--report /dev/stdout true >>log",
		"--report /dev/stderr true 2>>log", "--report /dev/fd/7 true 7>>log"};

	for (size_t i = 0; i < LENGTH(ways); i++) {
		file_write("log", "earlier\n");
		shell_ok("$STINT run -q %s", ways[i]);
		expect_contains(file_text("log"), "earlier\n{\"schema\": 1");
	}
	expect_contains(shell_ok("$STINT run --report - echo first | cat"),
			"first\n{\"schema\": 1");
}

TEST(a_run_that_cannot_start_leaves_an_error_report)
{
	struct run *run = box("-q --ro missing true");

	expect_verdict(run, "error", 125);
	expect_contains(string(run, "message"), "missing");
	expect_contains(run->err, "missing");
}

TEST(a_report_does_not_take_the_file_of_a_stream)
{
	file_write("data", "kept");
	expect_status(shell("$STINT run --stdin data --report ./data true"), 125);
	expect_status(shell("$STINT run --stdout data --report ./data true"), 125);
	expect_equal(file_text("data"), "kept");
}

TEST(an_old_report_is_gone_before_the_program_starts)
{
	file_write("report", "{\"verdict\": \"ok\"}");
	expect_equal(shell_ok("$STINT run --report report cat report"), "");
}

TEST(whatever_the_box_does_to_the_file_the_report_is_true)
{
	static const char *const mischief[] = {
		"seq 10000 >>out/report",
		"chmod 0 out/report",
		"rm out/report",
		"mv out/report out/moved; ln -s moved out/report",
		"rm out/report; mkfifo out/report",
		"rm out/report; mkdir -p out/report/deep",
		"mv out old; mkdir out; echo {} >out/report",
	};

	for (size_t i = 0; i < LENGTH(mischief); i++) {
		shell_ok("rm -rf out old; mkdir out");
		expect_status(shell("$STINT run --rw . --report out/report sh -ec '%s; exit 3'",
				    mischief[i]),
			      3);
		expect_report("out/report", "exit");
		shell_ok("test -f out/report && test ! -L out/report");
	}
}

TEST(a_box_that_takes_the_reports_directory_fails_the_run)
{
	struct run *run = shell("mkdir out other; $STINT run --rw . --report out/report "
				"sh -c 'rm -r out; ln -s other out'");

	expect_status(run, 125);
	expect_contains(run->err, "no report in out/report");
	expect_true(!file_exists("other/report"));
}

TEST(a_reader_that_has_gone_does_not_change_the_status)
{
	expect_status(
		shell("mkfifo pipe; exec 7<>pipe 8>pipe 7<&-; $STINT run sh -c 'exit 3' 2>&8"), 3);
}

TEST(the_full_summary_quotes_the_command_as_a_shell_would)
{
	expect_contains(box("-v true -a=1 '' \"it's\" 'a;b'")->err,
			"command       true -a=1 '' 'it'\\''s' 'a;b'\n");
}

TEST(a_variable_is_passed_once_with_its_last_value)
{
	expect_equal(
		shell_ok(
			"env -i STINT_RUNTIME_DIR=\"$STINT_RUNTIME_DIR\" A=own AB=own $STINT run -e A=1 -e HOME=/ -e AB=2 -e A -e B "
			"-e AB= /usr/bin/env"),
		"HOME=/\nPATH=/usr/local/bin:/usr/bin:/bin\nA=own\nAB=\n");
}

TEST(host_agrees_with_what_a_run_gets)
{
	struct run *run = box("-t 1m true");
	json_t *features;

	shell_ok("$STINT host --json >host.json");
	features = json_object_get(json_file("host.json"), "features");
	expect_true(json_equal(json_object_get(json_object_get(features, "memory"), "by"),
			       field(run, "enforced_by.memory")));
	expect_true(json_is_true(json_object_get(json_object_get(features, "bpf"), "available")) ==
		    streq(string(run, "enforced_by.time"), "bpf"));
}

TEST(libcgroup_writes_nothing_to_the_output)
{
	/* With an empty runtime directory it must be asked. */
	shell_ok(
		"STINT_BPF=off STINT_RUNTIME_DIR=$PWD/fresh CGROUP_LOGLEVEL=DEBUG $STINT host --json >host.json");
	expect_true(json_is_object(json_file("host.json")));
}

TEST(host_gives_the_cause_of_what_is_missing)
{
	expect_contains(shell_ok("STINT_BPF=off $STINT host"), "Init enforces");
	expect_contains(shell_ok("STINT_BPF=off $STINT host --json"),
			"\"bpf\": {\"available\": false, \"by\": null, \"why_not\": \"");
}

int main(void)
{
	return tests_main();
}
