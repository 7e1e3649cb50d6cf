/* Bad input is named, exits with 125, runs nothing and spoils no file. */
#include "support/support.h"

static void expect_refusal(const char *options, const char *named)
{
	file_write("out", "kept");
	file_write("err", "kept");
	struct run *run =
		shell("$STINT run --stdout out --stderr err --rw . %s -- touch ran", options);

	expect_status(run, 125);
	expect_contains(run->err, "stint: ");
	expect_contains(run->err, named);
	expect_true(!file_exists("ran"));
	expect_equal(file_text("out"), "kept");
	expect_equal(file_text("err"), "kept");
}

TEST(good_input_runs)
{
	shell_ok("$STINT run --stdout out --stderr err --rw . --supervisor private -- touch ran");
	expect_true(file_exists("ran"));
}

TEST(values_that_cannot_be_meant_are_refused)
{
	static const char *const cases[][2] = {
		{"-m 256", "256M"},
		{"-t 1,5", "1.5"},
		{"-t -1", "-1"},
		{"-t 0", "--time"},
		{"-t ''", "--time"},
		{"-t inf", "inf"},
		{"-c nan", "nan"},
		{"-c 5x", "5x"},
		{"-t 99999999999999999999h", "9999"},
		{"-m 99999999999T", "9999"},
		{"-m 0", "--memory"},
		{"--pids 0", "--pids"},
		{"--pids 4294967297", "4294967297"},
		{"--max-output lots", "lots"},
		{"--disk -1M", "-1M"},
		{"--stack 1", "--stack"},
		{"--cores 0", "--cores"},
		{"--cpuset 3-1", "3-1"},
		{"--node x", "--node"},
		{"-e =x", "=x"},
		{"--ro ''", "--ro"},
		{"--supervisor elsewhere", "elsewhere"},
	};

	for (size_t i = 0; i < LENGTH(cases); i++)
		expect_refusal(cases[i][0], cases[i][1]);
}

TEST(every_spelling_of_a_duration_is_taken)
{
	static const char *const spellings[] = {"-t 20ms", "-t20000us", "--time=0.02s",
						"--time 0.02"};

	for (size_t i = 0; i < LENGTH(spellings); i++)
		expect_contains(string(box("%s sleep 600", spellings[i]), "message"), " 20 ms");
}

TEST(unknown_and_contradictory_options_are_refused)
{
	expect_refusal("--timeout 1", "--timeout");
	expect_refusal("-Z", "Z");
	expect_refusal("--net=yes", "--net");
	expect_refusal("--no-sandbox", "--no-sandbox");
	expect_refusal("--cores 1 --cpuset 0", "--cpuset");
}

TEST(a_placement_that_can_never_be_granted_is_refused)
{
	expect_refusal("--cores 1000", "1000");
	expect_refusal("--cpuset 1000", "1000");
	expect_refusal("--node 60", "60");
}

TEST(a_missing_path_is_named)
{
	static const char *const options[] = {"ro",    "rw",    "hide",   "device", "root",
					      "chdir", "stdin", "report", "policy"};

	for (size_t i = 0; i < LENGTH(options); i++)
		expect_refusal(format("--%s missing/path", options[i]), "missing/path");
}

TEST(a_path_of_the_wrong_kind_is_named)
{
	shell_ok("touch plain; mkdir folder");
	expect_refusal("--root plain", "plain");
	expect_refusal("--device plain", "plain");
	expect_refusal("--chdir plain", "plain");
	expect_refusal("--stdin folder", "folder");
	expect_refusal("--report folder", "folder");
	expect_refusal("--policy folder", "folder");
}

TEST(a_bad_policy_is_named)
{
	file_write("broken.json", "{\"defaultAction\": ");
	expect_refusal("--policy broken.json", "broken.json");
	expect_refusal("--policy lenient", "lenient");
	expect_refusal(
		format("--policy %s",
		       policy_file("{\"names\": [\"ptrase\"], \"action\": \"SCMP_ACT_ERRNO\"}")),
		"ptrase");
}

TEST(one_bad_output_does_not_truncate_the_other)
{
	expect_refusal("--stderr missing/path", "missing/path");
}

TEST(a_missing_program_truncates_nothing)
{
	file_write("out", "kept");
	expect_status(shell("$STINT run --stdout out no-such-program"), 127);
	expect_equal(file_text("out"), "kept");
}

TEST(a_bad_option_does_not_truncate_the_report)
{
	file_write("report", "kept");
	expect_status(shell("$STINT run --report report -t soon true"), 125);
	expect_equal(file_text("report"), "kept");
}

TEST(input_is_not_truncated_to_be_the_output)
{
	expect_refusal("--stdin out", "out");
}

TEST(an_incomplete_command_line_is_refused)
{
	static const char *const cases[][2] = {{"run", "command"},
					       {"run -t 1s --", "command"},
					       {"run --time", "--time"},
					       {"walk", "walk"},
					       {"host --nope", "--nope"}};

	for (size_t i = 0; i < LENGTH(cases); i++) {
		struct run *run = shell("$STINT %s", cases[i][0]);

		expect_status(run, 125);
		expect_contains(run->err, cases[i][1]);
	}
}

TEST(a_runtime_directory_that_others_can_write_is_refused)
{
	struct run *run = shell("mkdir -m 777 open; STINT_RUNTIME_DIR=$PWD/open $STINT run true");

	expect_status(run, 125);
	expect_contains(run->err, "STINT_RUNTIME_DIR");
}

/* A pipe keeps the limit off the message. */
static const char *under_file_limit(int bytes, const char *arguments)
{
	return shell_ok("(prlimit --fsize=%d $STINT %s; echo status $?) 2>&1 | cat", bytes,
			arguments);
}

TEST(a_low_limit_on_a_files_size_is_named)
{
	box_ok("true");
	/* The runtime directory is ready, but no cache knows this policy. */
	shell_ok("echo '{\"defaultAction\": \"SCMP_ACT_ALLOW\", \"comment\": \"'$PWD'\"}' >p");
	for (int bytes = 0; bytes <= 512; bytes += 512) {
		const char *said = under_file_limit(bytes, "run --policy ./p true");

		expect_contains(said, "ulimit -f");
		expect_contains(said, "status 125");
	}
	expect_contains(under_file_limit(0, "--help >help"), "status 125");
	expect_contains(
		shell("ulimit -f 200; STINT_BPF=off STINT_RUNTIME_DIR=$PWD/fresh $STINT run true")
			->err,
		"ulimit -f");
}

TEST(help_and_version_go_to_stdout)
{
	expect_contains(shell_ok("$STINT --help"), "run");
	expect_contains(shell_ok("$STINT run --help"), "--cpu-time");
	expect_contains(shell_ok("$STINT --version"), stint_version());
	expect_status(shell("$STINT --help >/dev/full"), 125);
}

int main(void)
{
	return tests_main();
}
