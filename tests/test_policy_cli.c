/* stint policy, and policy files given to stint run. */
#include "support/support.h"

static void write_rule(const char *path, const char *call, const char *action)
{
	file_write(path, format("{\"defaultAction\": \"SCMP_ACT_ALLOW\", \"syscalls\": [\n"
				"{\"names\": [\"%s\"], \"action\": \"SCMP_ACT_%s\"}]}\n",
				call, action));
}

static void expect_refusal(const char *arguments, const char *message)
{
	struct run *run = shell("$STINT %s", arguments);

	expect_status(run, 125);
	expect_contains(run->err, message);
	expect_equal(run->out, "");
}

TEST(a_failure_to_write_names_its_own_cause)
{
	expect_refusal("policy check default missing >/dev/full", "standard output: No space left");
}

TEST(each_listed_policy_is_shown_and_passes_its_check)
{
	struct run *run;

	expect_equal(shell_ok("$STINT policy list | cut -d' ' -f1"), "default\ngpu\nstrict\n");
	expect_contains(shell_ok("$STINT policy list"), "any other call kills\n");
	expect_equal(shell_ok("$STINT policy show"), shell_ok("$STINT policy show default"));
	run = shell("$STINT policy show strict >copy && $STINT policy check default gpu copy");
	expect_status(run, 0);
	expect_equal(run->out, "default: ok\ngpu: ok\ncopy: ok\n");
	expect_equal(run->err, "");
}

TEST(check_goes_on_after_an_error_and_a_warning_is_no_failure)
{
	struct run *run;

	write_rule("bad.json", "ptarce", "KILL");
	write_rule("odd.json", "ptarce", "ALLOW");
	run = shell("$STINT policy check bad.json odd.json");
	expect_status(run, 125);
	expect_contains(run->err, "stint: bad.json:2:12: unknown system call \"ptarce\"");
	expect_contains(run->err, "odd.json:2:12: warning: ");
	expect_equal(run->out, "odd.json: ok\n");
	expect_status(shell("$STINT policy check odd.json"), 0);
}

TEST(bad_input_is_named)
{
	expect_refusal("policy", "no action given");
	expect_refusal("policy chek", "Did you mean \"stint policy check\"?");
	expect_refusal("policy list extra", "unexpected argument \"extra\"");
	expect_refusal("policy check", "no policy to check");
	expect_refusal("policy show stric", "\"stric\" is neither a file nor built in");
	expect_refusal("policy check .", "Is a directory");
	expect_refusal("policy check /dev/zero", "larger than the limit of 1 MiB");
	expect_refusal("policy learn", "no command to learn from");
	expect_refusal("policy learn --policy strict -- true", "leave out --policy");
}

TEST(a_faulty_policy_stops_a_run_before_it_starts)
{
	write_rule("bad.json", "ptarce", "KILL");
	expect_refusal("run --policy bad.json -- echo ran", "bad.json:2:12: ");
}

TEST(an_edited_policy_applies_to_the_next_run)
{
	struct run *run;

	write_rule("p.json", "uname", "ALLOW");
	expect_equal(box_ok("--policy p.json -- uname"), "Linux\n");
	write_rule("p.json", "uname", "ERRNO");
	run = box("--policy p.json -- uname");
	expect_verdict(run, "exit", 1);
	expect_between(number(run, "denied.uname"), 1, 1);
	write_rule("p.json", "uname", "KILL");
	run = box("--policy p.json -- uname");
	expect_verdict(run, "syscall", 159);
	expect_contains(string(run, "message"), "uname");
}

TEST(strict_runs_a_filter_and_kills_a_writer)
{
	struct run *run;

	file_write("input", "b\na\n");
	expect_equal(box_ok("--policy strict --stdin input -- sort"), "a\nb\n");
	expect_equal(box_ok("--policy strict -- python3 -c 'print(6 * 7)'"), "42\n");
	run = box("--policy strict -- touch /tmp/file");
	expect_verdict(run, "syscall", 159);
	expect_contains(string(run, "message"), "openat");
}

TEST(a_learned_policy_allows_that_run_and_no_more)
{
	struct run *run = shell("$STINT policy learn -- echo hello >echo.json");

	expect_status(run, 0);
	expect_contains(run->err, "hello\n");
	expect_lacks(run->err, "denied");
	expect_lacks(file_text("echo.json"), "execve");
	expect_equal(shell("$STINT policy check echo.json")->err, "");

	run = box("--policy echo.json -- echo hello");
	expect_verdict(run, "ok", 0);
	expect_equal(run->out, "hello\n");
	expect_between(json_object_size(field(run, "denied")), 0, 0);
	expect_between(number(box("--policy echo.json -- uname"), "denied.uname"), 1, 1);
}

TEST(learning_follows_children_and_leaves_out_guarded_calls)
{
	struct run *run = shell("$STINT policy learn -- sh -c 'uname; chroot / true; exit 3'");

	expect_status(run, 3);
	expect_contains(run->out, "\"uname\"");
	expect_contains(run->out, "\"execve\"");
	expect_lacks(run->out, "chroot");
}

TEST(nothing_is_learned_from_a_run_that_was_cut_off)
{
	struct run *run = shell("$STINT policy learn -t 50ms -- sleep 60");

	expect_status(run, 124);
	expect_equal(run->out, "");
}

int main(void)
{
	return tests_main();
}
