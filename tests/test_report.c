/* The fields of the JSON report. */
#include "support/support.h"

TEST(every_field_is_there_whatever_the_ending)
{
	static const char *const commands[] = {"/bin/true", "-t 1ms sleep 600", "no-such-program"};
	static const char *const paths[] = {"command",
					    "verdict",
					    "exit_code",
					    "signal",
					    "message",
					    "started_ns",
					    "wall_ns",
					    "setup_ns",
					    "queued_ns",
					    "cpu_ns",
					    "user_ns",
					    "system_ns",
					    "memory.peak_bytes",
					    "memory.peak_rss_bytes",
					    "memory.oom_kills",
					    "placement.cpus",
					    "placement.nodes",
					    "placement.exclusive",
					    "sched.running_ns",
					    "sched.waiting_ns",
					    "sched.blocked_ns",
					    "sched.foreign_ns",
					    "sched.switches",
					    "sched.preemptions",
					    "sched.migrations",
					    "sched.disturbed",
					    "denied",
					    "enforced_by.time",
					    "enforced_by.cpu_time",
					    "enforced_by.memory",
					    "enforced_by.pids",
					    "enforced_by.cpus"};

	for (size_t i = 0; i < LENGTH(commands); i++) {
		struct run *run = box("%s", commands[i]);

		assert_int_equal(number(run, "schema"), 1);
		for (size_t j = 0; j < LENGTH(paths); j++)
			assert_non_null(field(run, paths[j]));
	}
}

TEST(what_never_ran_has_no_figures)
{
	struct run *run = box("no-such-program");

	expect_true(is_null(run, "wall_ns"));
	expect_true(is_null(run, "cpu_ns"));
	expect_true(is_null(run, "exit_code"));
}

TEST(the_command_is_echoed_as_valid_json)
{
	struct run *run = box("true 'a\"b\\' '\n\033' 'é' '\xff'");

	expect_contains(field_line(run, "command"),
			"[\"true\",\"a\\\"b\\\\\",\"\\n\\u001B\",\"é\",");
}

TEST(a_name_cannot_put_escapes_on_the_terminal)
{
	struct run *run = box("'no-such\033[2J'");

	expect_contains(run->err, "no-such");
	expect_lacks(run->err, "\033[2J");
}

TEST(an_ordinary_program_has_no_denied_calls_and_no_hint)
{
	struct run *run = box("sh -c 'ls -l / | sort; exit 1'");

	expect_equal(field_line(run, "denied"), "{}\n");
	expect_true(is_null(run, "hint"));
}

TEST(user_and_system_time_are_told_apart)
{
	struct run *computing = box("$PAYLOAD burn 1 1 200");
	struct run *calling = box("-t 10m -c 200ms dd if=/dev/urandom of=/dev/null bs=1M");

	expect_at_least(number(computing, "user_ns"), number(computing, "system_ns"));
	expect_at_least(number(calling, "system_ns"), number(calling, "user_ns"));
}

TEST(without_bpf_the_killing_adds_no_more_cpu_time_than_there_was_time)
{
	need_cgroup("memory");
	shell("STINT_BPF=off $STINT run --report report -t 60ms -m 512M $PAYLOAD hog 4096 0");
	const json_t *report = json_file("report");

	expect_between(json_integer_value(json_object_get(report, "cpu_ns")), 1,
		       json_integer_value(json_object_get(report, "wall_ns")));
}

TEST(a_sleeper_is_blocked)
{
	need_bpf();
	struct run *run = box("sleep 0.2");

	expect_between(number(run, "sched.blocked_ns"), MS(150), number(run, "wall_ns"));
	expect_between(number(run, "sched.running_ns"), 1, number(run, "wall_ns") - MS(150));
	expect_at_least(number(run, "sched.switches"), 1);
	assert_int_equal(number(run, "sched.migrations"), 0);
}

TEST(threads_on_one_core_wait_for_each_other)
{
	need_bpf();
	struct run *run = box("$PAYLOAD burn 1 4 50");

	/* The first thread's clock also has the time before the exec. */
	expect_between(number(run, "sched.running_ns"), MS(200) - slow_ms(10),
		       number(run, "wall_ns") + MS(1));
	expect_at_least(number(run, "sched.waiting_ns"), MS(100));
	expect_between(number(run, "sched.preemptions"), 1, number(run, "sched.switches"));
}

TEST(a_neighbour_on_the_core_disturbs)
{
	need_bpf();
	await_output(shell_start("exec taskset -c %d $PAYLOAD spin", last_cpu()), "ready");
	struct run *run = box("--cpuset %d $PAYLOAD burn 1 1 200", last_cpu());

	expect_between(number(run, "sched.foreign_ns"), MS(20), number(run, "wall_ns"));
	expect_true(boolean(run, "sched.disturbed"));
}

TEST(a_report_replaces_a_longer_file)
{
	shell_ok("seq 10000 >report; $STINT run --report report true");
	assert_non_null(json_object_get(json_file("report"), "verdict"));
}

TEST(a_report_that_cannot_be_written_is_an_error)
{
	struct run *run = shell("$STINT run --report /dev/full true");

	expect_status(run, 125);
	expect_contains(run->err, "/dev/full");
}

TEST(host_describes_itself_as_text_and_as_json)
{
	expect_contains(shell_ok("$STINT host"), "emory");
	shell_ok("$STINT host --json >host.json");
	expect_at_least(json_object_size(json_file("host.json")), 1);
}

int main(void)
{
	return tests_main();
}
