/* Where each thread's time went, and what others took. */
#include "support/support.h"

static int64_t figure(const json_t *life, const char *key)
{
	if (!json_is_integer(json_object_get(life, key)))
		fail_with("%s is not a number", key);
	return json_integer_value(json_object_get(life, key));
}

static json_t *named(const struct run *run, const char *list, const char *name)
{
	json_t *life;
	size_t i;

	json_array_foreach(field(run, list), i,
			   life) if (streq(json_string_value(json_object_get(life, "name")),
					   name)) return life;
	fail_with("%s has no %s", list, name);
}

static int64_t waits(const json_t *account, size_t from_bucket)
{
	const json_t *latency = json_object_get(account, "latency");
	int64_t count = 0;

	for (size_t i = from_bucket; i < json_array_size(latency); i++)
		count += json_integer_value(json_array_get(latency, i));
	return count;
}

static void expect_lives_add_up(const struct run *run)
{
	json_t *thread;
	size_t i;

	expect_at_least(json_array_size(field(run, "threads")), 1);
	json_array_foreach(field(run, "threads"), i, thread)
	{
		const int64_t life = figure(thread, "life_ns");

		expect_between(figure(thread, "running_ns") + figure(thread, "waiting_ns") +
				       figure(thread, "sleeping_ns") + figure(thread, "io_ns"),
			       life - life / 100, life + life / 100);
		expect_between(figure(thread, "born_ns") + life, 0,
			       number(run, "wall_ns") + slow_ms(5));
	}
}

static void start_rival(int cpu)
{
	await_output(shell_start("exec taskset -c %d $PAYLOAD spin", cpu), "ready");
}

TEST(spinning_and_sleeping_go_to_the_threads_that_did_them)
{
	need_bpf();
	struct run *run = box("$PAYLOAD spin_then_sleep 100 200");
	const json_t *spinner = named(run, "threads", "spinner"),
		     *sleeper = named(run, "threads", "sleeper");
	const json_t *process = named(run, "processes", "payload");

	expect_lives_add_up(run);
	expect_between(figure(spinner, "running_ns"), MS(99), MS(100) + slow_ms(5));
	expect_between(figure(spinner, "sleeping_ns"), 0, slow_ms(5));
	expect_between(figure(sleeper, "sleeping_ns"), MS(200) - slow_ms(5), MS(200) + slow_ms(50));
	expect_between(figure(sleeper, "running_ns"), 1, slow_ms(10));
	expect_between(figure(sleeper, "switches") - figure(sleeper, "preemptions"), 10, 14);
	expect_at_least(waits(sleeper, 0), 11);
	expect_at_least(figure(sleeper, "born_ns"), MS(99));

	assert_int_equal(json_array_size(field(run, "processes")), 1);
	assert_int_equal(json_array_size(field(run, "threads")), 3);
	assert_int_equal(figure(spinner, "pid"), figure(process, "pid"));
	assert_int_not_equal(figure(spinner, "tid"), figure(sleeper, "tid"));
	assert_int_equal(figure(process, "running_ns"), number(run, "total.running_ns"));
	expect_between(figure(process, "running_ns"), number(run, "cpu_ns") / 100 * 99,
		       number(run, "cpu_ns") / 100 * 101);
}

TEST(the_figures_agree_with_schedstat_and_getrusage)
{
	need_bpf();
	start_rival(last_cpu());
	struct run *run = box("--cpuset %d $PAYLOAD confess", last_cpu());
	const json_t *thread = json_array_get(field(run, "threads"), 1);
	const int64_t running = keyed_number(run->out, "running"),
		      waiting = keyed_number(run->out, "waiting");
	const int64_t switches = keyed_number(run->out, "switches"),
		      faults = keyed_number(run->out, "faults");
	const int64_t preemptions = keyed_number(run->out, "preemptions");

	/* It lived a little beyond its confession, and the kernel's waiting leaves out stolen time.
	 */
	expect_at_least(waiting, MS(10));
	expect_between(figure(thread, "running_ns"), running - running / 100, running + slow_ms(5));
	expect_between(figure(thread, "waiting_ns"), waiting - waiting / 50 - slow_ms(1),
		       waiting + number(run, "interference.hypervisor_ns") + slow_ms(100));
	expect_between(figure(thread, "switches"), switches - 2, switches + 5);
	expect_between(figure(thread, "preemptions"), preemptions - 2, preemptions + 5);
	expect_between(figure(thread, "minor_faults"), faults, faults + 20);
	expect_at_least(faults, 256);
	expect_lives_add_up(run);
}

TEST(a_rival_on_the_core_is_counted_and_not_named)
{
	need_bpf();
	shell_ok("cp $PAYLOAD secret-rival");
	await_output(shell_start("exec taskset -c %d ./secret-rival spin", last_cpu()), "ready");
	struct run *run = box("-v --cpuset %d $PAYLOAD burn 1 1 200", last_cpu());
	const int64_t waited = number(run, "total.waiting_ns");

	expect_at_least(waited, MS(50));
	expect_between(number(run, "interference.tasks_ns") +
			       number(run, "interference.hypervisor_ns"),
		       waited / 10 * 9, waited / 10 * 11);
	/* A rival's turn lasts more than 128 microseconds. */
	expect_at_least(waits(field(run, "total"), 8), 5);
	expect_true(boolean(run, "sched.disturbed"));
	expect_contains(run->err, "other tasks");
	expect_lacks(run->err, "secret");
	expect_lacks(file_text(run->report_path), "secret");
}

TEST(a_rival_on_the_sibling_is_counted)
{
	need_bpf();
	const char *sibling = shell_ok(
		"tr ,- '\\n\\n' </sys/devices/system/cpu/cpu%d/topology/thread_siblings_list | head -n 1",
		last_cpu());

	skip_unless(strtol(sibling, NULL, 10) != last_cpu(), "needs SMT");
	struct run *alone = box("--cpuset %d $PAYLOAD burn 1 1 300", last_cpu());
	struct run *both = box("--cores 1 --smt $PAYLOAD burn 1 2 300");

	start_rival((int)strtol(sibling, NULL, 10));
	struct run *beside = box("--cpuset %d $PAYLOAD burn 1 1 300", last_cpu());

	expect_between(number(alone, "interference.siblings_ns"), 0, MS(100));
	expect_between(number(both, "interference.siblings_ns"), 0, MS(100));
	expect_between(number(beside, "interference.siblings_ns"),
		       number(beside, "cpu_ns") / 10 * 8, number(beside, "wall_ns"));
	expect_true(boolean(beside, "sched.disturbed"));
}

TEST(timer_ticks_are_interrupts_and_the_programs_own_packets_are_not)
{
	need_bpf();
	struct run *spinning = box("$PAYLOAD burn 1 1 200"),
		   *talking = box("$PAYLOAD talk_to_loopback 200");

	expect_verdict(talking, "ok", 0);
	expect_between(number(spinning, "interference.interrupts_ns"), 1000, slow_ms(10));
	expect_between(number(talking, "interference.interrupts_ns"), 1000, slow_ms(10));
}

TEST(waiting_for_a_disk_is_told_from_sleeping)
{
	need_bpf();
	skip_unless(
		shell("dd if=/dev/zero of=probe bs=4k count=1 oflag=direct && stat -f -c %%T . | grep -Ex 'ext2/ext3|xfs'")
				->status == 0,
		"needs a disk");
	struct run *run = box(
		"--rw . sh -c 'sleep 0.05; dd if=/dev/zero of=file bs=4k count=200 oflag=direct'");

	expect_verdict(run, "ok", 0);
	expect_at_least(figure(named(run, "processes", "dd"), "io_ns"), 100000);
	expect_at_least(figure(named(run, "processes", "sleep"), "sleeping_ns"), MS(45));
	expect_between(figure(named(run, "processes", "sh"), "io_ns"), 0, MS(45));
	assert_int_equal(figure(named(run, "processes", "dd"), "parent"),
			 figure(named(run, "processes", "sh"), "pid"));
	expect_lives_add_up(run);
}

TEST(moves_between_cpus_are_counted)
{
	need_bpf();
	need_cores(2);
	struct run *run = box("--cores 2 $PAYLOAD hop 50");

	expect_verdict(run, "ok", 0);
	expect_between(number(run, "total.migrations"), 48, 55);
}

TEST(pids_are_those_of_the_box)
{
	need_bpf();
	struct run *run = box("sh -c 'echo pid $$'");

	assert_int_equal(figure(named(run, "processes", "sh"), "pid"),
			 keyed_number(run->out, "pid"));
}

TEST(a_killed_tree_has_its_lives_up_to_the_kill)
{
	need_bpf();
	struct run *run = box("-t %s sh -c 'sleep 60 & while :; do :; done'", slow_option(100));
	const json_t *sleeper = named(run, "processes", "sleep");

	expect_verdict(run, "time", 124);
	assert_int_equal(figure(sleeper, "born_ns") + figure(sleeper, "life_ns"),
			 number(run, "wall_ns"));
	expect_lives_add_up(run);
}

TEST(threads_past_the_list_are_counted_and_in_the_total)
{
	need_bpf();
	struct run *run = box("-v $PAYLOAD short_threads 1500");

	assert_int_equal(json_array_size(field(run, "threads")), 1024);
	assert_int_equal(number(run, "unlisted_threads"), 1501 - 1024);
	expect_at_least(waits(field(run, "total"), 0), 1490);
	expect_contains(run->err, "477 later threads");
	expect_lives_add_up(run);
}

/* A process frees its memory after it has exited, which is much of so short a life. */
TEST(the_total_has_the_ends_of_threads_past_the_list)
{
	need_bpf();
	struct run *run = box("$PAYLOAD short_threads_then_processes 1024 %d", rounds(200));
	const int64_t cpu = number(run, "sched.running_ns");

	expect_at_least(number(run, "unlisted_threads"), 1);
	expect_between(number(run, "total.running_ns"), cpu - cpu / 25, cpu + cpu / 25);
	assert_int_equal(number(run, "total.switches"), number(run, "sched.switches"));
}

TEST(a_threads_name_stays_text)
{
	need_bpf();
	struct run *run = box("-v $PAYLOAD name_self \"$(printf '\\033[2J\"\\377\\n<')\"");

	named(run, "threads", "\033[2J\"\ufffd\n<");
	expect_lacks(run->err, "\033");
	expect_contains(run->err, "  \\x1b[2J\"\\xff\\x0a<\n");
}

TEST(the_library_has_the_lives_too)
{
	need_bpf();
	const struct stint_report *report =
		library_run(supervisor_open(), PAYLOAD("spin_then_sleep", "20", "20"), NULL);

	assert_int_equal(report->process_count, 1);
	assert_int_equal(report->thread_count, 3);
	expect_equal(report->threads[1].name, "spinner");
	expect_at_least(report->threads[1].account.running_ns, MS(19));
	expect_at_least(report->sched.interrupts_ns, 0);
}

TEST(counters_are_there_where_perf_has_them)
{
	need_program("/usr/bin/perf");
	const bool present =
		shell("perf stat -x, -e instructions:u true 2>&1 | grep '^[1-9]'")->status == 0;
	struct run *run = box("--counters $PAYLOAD burn 2 1 50");

	expect_true(is_null(box("true"), "counters.instructions"));
	if (present)
		expect_at_least(number(run, "counters.instructions"), 1000000);
	else
		expect_true(is_null(run, "counters.instructions"));
}

TEST(without_bpf_nothing_is_made_up_and_recordings_are_refused)
{
	shell_ok("STINT_BPF=off $STINT run -v --report report true; echo old >old.svg");
	struct run *refused = shell("STINT_BPF=off $STINT run --profile old.svg touch ran");

	expect_true(json_is_null(json_object_get(json_file("report"), "threads")));
	expect_true(json_is_null(json_object_get(json_file("report"), "total")));
	expect_status(refused, 125);
	expect_contains(refused->err, "--profile needs BPF: STINT_BPF is off. Unset it");
	expect_equal(file_text("old.svg"), "old\n");
}

TEST(a_recording_needs_a_format_and_a_file_of_its_own)
{
	file_write("data.json", "precious");
	expect_contains(shell("$STINT run --trace out.txt true")->err, "must end in .json or .svg");
	expect_contains(shell("$STINT run --profile out.json true")->err,
			"must end in .svg or .folded");
	expect_contains(shell("$STINT run --trace a.svg --profile a.svg true")->err,
			"is also the file of --trace");
	expect_contains(shell("$STINT run --trace r.json --report r.json true")->err,
			"is also the file of --trace");
	expect_contains(shell("$STINT run --trace data.json true <data.json")->err,
			"is also the file of stdin");
	expect_equal(file_text("data.json"), "precious");
}

int main(void)
{
	return tests_main();
}
