/* --trace, and the recorder that makes it. */
#include "support/recording.h"
#include "support/support.h"

#include <math.h>
#include <poll.h>

#define TRACE "--trace out.json "

#define FOR_EACH_EVENT(event, trace)                                                               \
	for (size_t index = 0;                                                                     \
	     ((event) = json_array_get(json_object_get(trace, "traceEvents"), index)); index++)

static const char *text_of(const json_t *object, const char *key)
{
	return json_string_value(json_object_get(object, key)) ?: "";
}

static int64_t integer_of(const json_t *object, const char *key)
{
	return json_integer_value(json_object_get(object, key));
}

static int64_t ns_of(const json_t *event, const char *key)
{
	expect_true(json_is_number(json_object_get(event, key)));
	return llround(1000 * json_number_value(json_object_get(event, key)));
}

static bool is(const json_t *event, const char *phase, const char *name)
{
	return streq(text_of(event, "ph"), phase) && streq(text_of(event, "name"), name);
}

/* The first event of this kind, with this name among its arguments, if one is given. */
static json_t *find(const json_t *trace, const char *phase, const char *name, const char *argument)
{
	json_t *event;

	FOR_EACH_EVENT(event, trace)
	if (is(event, phase, name) &&
	    (!argument || streq(text_of(json_object_get(event, "args"), "name"), argument)))
		return event;
	fail_with("the trace has no %s %s", name, argument ?: "");
}

static int64_t track_named(const json_t *trace, const char *name)
{
	return integer_of(find(trace, "M", "thread_name", name), "tid");
}

/* In slices of this name, and under this key in merged ones. */
static int64_t spent(const json_t *trace, int64_t track, const char *name, const char *key)
{
	int64_t sum = 0;
	json_t *event;

	FOR_EACH_EVENT(event, trace)
	if (integer_of(event, "tid") == track)
		sum += is(event, "X", name) ? ns_of(event, "dur") + 1
					    : integer_of(json_object_get(event, "args"), key);
	return sum;
}

/* Perfetto drops a slice that overlaps another of its track. */
static json_t *read_trace(const struct run *run)
{
	json_t *trace = json_file("out.json"), *ends = json_object(), *event;

	FOR_EACH_EVENT(event, trace)
	{
		char track[32];

		expect_true(strchr("MXisf", *text_of(event, "ph")) && *text_of(event, "name"));
		expect_true(integer_of(event, "pid") > 0 && integer_of(event, "tid") > 0);
		expect_between(ns_of(event, "ts"), 0, number(run, "wall_ns"));
		if (!streq(text_of(event, "ph"), "X"))
			continue;
		snprintf(track, sizeof track, "%d", (int)integer_of(event, "tid"));
		expect_at_least(ns_of(event, "ts"), integer_of(ends, track));
		expect_between(ns_of(event, "dur"), 0, number(run, "wall_ns") - ns_of(event, "ts"));
		json_object_set_new(ends, track,
				    json_integer(ns_of(event, "ts") + ns_of(event, "dur") + 1));
	}
	json_decref(ends);
	return trace;
}

static int64_t fact(const json_t *trace, const char *key)
{
	return integer_of(json_object_get(trace, "otherData"), key);
}

TEST(each_thread_has_a_track_with_what_it_did)
{
	need_bpf();
	struct run *run = box(TRACE "--cpuset %d $PAYLOAD spin_then_sleep 100 100", last_cpu());
	const json_t *trace = read_trace(run);
	const int64_t spinner = track_named(trace, "spinner"),
		      sleeper = track_named(trace, "sleeper");
	const int64_t cpu = track_named(trace, format("CPU %d", last_cpu()));
	const int64_t running = spent(trace, spinner, "running", "running_ns");

	/* A slice also holds what the hypervisor took meanwhile. */
	expect_between(running, MS(99), MS(100) + slow_ms(100));
	assert_int_equal(spent(trace, cpu, "spinner", ""), running);
	expect_between(spent(trace, spinner, "sleeping", ""), 0, slow_ms(10));
	expect_between(spent(trace, sleeper, "sleeping", ""), MS(100) - slow_ms(5),
		       MS(100) + slow_ms(100));
	expect_between(spent(trace, sleeper, "running", ""), 1, slow_ms(30));
	assert_int_equal(integer_of(find(trace, "i", "new thread", NULL), "tid"),
			 track_named(trace, "payload"));
	assert_int_equal(fact(trace, "events"), number(run, "recording.events"));
	expect_between(number(run, "recording.lost_events"), 0, 5);
}

TEST(forks_execs_and_the_kill_are_marked)
{
	need_bpf();
	struct run *run =
		box(TRACE "-t %s sh -c 'sleep 60 & echo child $!; wait'", slow_option(200));
	const json_t *trace = read_trace(run), *fork = find(trace, "i", "fork", NULL);
	const json_t *exec = find(trace, "i", "exec", "sleep");
	const int64_t child = keyed_number(run->out, "child"), wall = number(run, "wall_ns");

	expect_verdict(run, "time", 124);
	assert_int_equal(ns_of(find(trace, "i", "exec", "sh"), "ts"), 0);
	assert_int_equal(integer_of(json_object_get(fork, "args"), "child"), child);
	assert_int_equal(integer_of(exec, "pid"), child);
	assert_int_equal(integer_of(find(trace, "f", "birth", NULL), "tid"), child);
	expect_at_least(ns_of(exec, "ts"), ns_of(fork, "ts"));
	assert_int_equal(ns_of(find(trace, "i", "killed: time limit", NULL), "ts"), wall);
	/* Now and then the kernel skips a hook. */
	if (fact(trace, "lost_events") == 0)
		assert_int_equal(spent(trace, child, "sleeping", "") +
					 spent(trace, child, "running", "") +
					 spent(trace, child, "waiting for a CPU", "") +
					 spent(trace, child, "waiting for I/O", ""),
				 wall - ns_of(fork, "ts"));
}

TEST(a_rival_is_drawn_and_not_named)
{
	need_bpf();
	struct run *rival = rival_start();
	struct run *run = box(TRACE "--cpuset %d $PAYLOAD burn 1 1 100", last_cpu());
	const json_t *trace = read_trace(run);
	const int64_t waited = spent(trace, track_named(trace, "payload"), "waiting for a CPU", "");

	terminate(rival);
	expect_at_least(waited, MS(20));
	expect_between(
		spent(trace, track_named(trace, format("CPU %d", last_cpu())), "other tasks", ""),
		waited / 10 * 9, waited / 10 * 11);
	expect_lacks(file_text("out.json"), "secret");
}

TEST(a_run_of_endless_switches_is_merged_and_keeps_its_end)
{
	need_bpf();
	struct run *run =
		box(TRACE "--max-output 10 --ro $PAYLOAD sh -c \"$PAYLOAD rally 40000; exec yes\"");
	const json_t *trace = read_trace(run);
	const int64_t first = track_named(trace, "payload");

	expect_verdict(run, "output", 153);
	expect_at_least(fact(trace, "events") + fact(trace, "lost_events"), 79000);
	expect_between(file_size("out.json"), 1, 20 * MIB);
	expect_at_least(fact(trace, "merged_up_to_ns"), 1);
	expect_contains(run->err, "short slices were merged");
	expect_at_least(spent(trace, first, "", "running_ns"), MS(1));
	expect_at_least(spent(trace, track_named(trace, "yes"), "running", ""), 1);
	find(trace, "i", "killed: output limit", NULL);
}

static pid_t recorder_of(const struct run *run)
{
	for (int nth = 0; child_of(run->pid, nth); nth++)
		if (streq(file_text(format("/proc/%d/comm", child_of(run->pid, nth))),
			  "stint-recorder\n"))
			return child_of(run->pid, nth);
	fail_with("stint has no recorder");
}

static const char *status_of(pid_t pid)
{
	return file_text(format("/proc/%d/status", pid));
}

TEST(events_that_find_no_room_are_counted_and_shown)
{
	need_bpf();
	shell_ok("mkfifo go");
	const int go = keep_fd(open("go", O_RDWR | O_CLOEXEC));
	struct run *run = box_start("--trace out.svg --ro $PAYLOAD sh -c \"echo ready; read go; "
				    "$PAYLOAD rally 40000; echo done\" <go");

	await_output(run, "ready");
	const pid_t recorder = recorder_of(run);

	signal_descendant(recorder, SIGSTOP);
	assert_int_equal(write(go, "\n", 1), 1);
	await_output(run, "done");
	signal_descendant(recorder, SIGCONT);
	const int64_t lost = number(finish(run), "recording.lost_events");

	expect_at_least(lost, 1000);
	expect_at_least(lost + number(run, "recording.events"), 79000);
	expect_contains(picture_texts("out.svg"), format("gaps in the trace: %d\n", (int)lost));
}

TEST(names_stay_text)
{
	const char *command = "$PAYLOAD spin_as \"$(printf '<script>\"\\377\\n&\\033')\" 1";

	need_bpf();
	track_named(read_trace(box(TRACE "%s", command)), "<script>\"\ufffd\n&\033");
	box_ok("--trace out.svg %s", command);
	expect_contains(picture_texts("out.svg"), "\n<script>\"\\xff\\x0a&\\x1b ");
}

TEST(the_picture_has_the_rows_and_the_kill)
{
	need_bpf();
	box("--trace out.svg -t %s --cpuset %d sh -c 'sleep 60; :'", slow_option(200), last_cpu());
	const char *texts = picture_texts("out.svg");

	expect_contains(texts, "\n2 threads on 1 CPU for ");
	expect_contains(texts, format("\nCPU %d\n", last_cpu()));
	expect_contains(texts, "\nexec sleep\n");
	expect_contains(texts, "\nkilled: time limit\n");
}

TEST(a_picture_of_many_threads_says_what_it_leaves_out)
{
	need_bpf();
	box_ok("--trace out.svg $PAYLOAD short_threads 150");
	expect_contains(picture_texts("out.svg"), "\n151 threads on 1 CPU");
	expect_contains(file_text("out.svg"), "Only the 100 threads that ran longest");
}

TEST(a_full_disk_is_an_error)
{
	need_bpf();
	shell_ok("ln -s /dev/full full.json");
	struct run *run = box("--trace full.json --profile out.svg true");

	expect_status(run, 125);
	expect_contains(run->err, "cannot write the trace");
	expect_contains(run->err, "No space left");
	expect_contains(file_text("out.svg"), "</svg>");
}

TEST(a_run_that_never_began_leaves_no_new_file_and_keeps_an_old_one)
{
	need_bpf();
	shell_ok("mkdir out; echo old >out/old.svg; : >out/empty.svg; : >data");
	expect_status(box("--trace out/new.json --profile out/old.svg no-such-command"), 127);
	expect_status(box("--trace out/empty.svg --profile out/new.svg ./data"), 126);
	expect_status(box("--trace out/new.json --profile out/new.svg --ro missing true"), 125);
	expect_equal(shell_ok("ls out; cat out/*"), "empty.svg\nold.svg\nold\n");
}

TEST(the_recorder_is_not_root_while_the_program_runs)
{
	need_bpf();
	struct run *run = box_start(TRACE "--profile out.folded $PAYLOAD wait");

	await_output(run, "ready");
	const char *status = status_of(recorder_of(run));
	const int64_t own = keyed_number(status, "Uid");
	const int64_t program = keyed_number(status_of(deepest_descendant(run->pid)), "Uid");

	expect_true(own != 0 && own != program);
	expect_contains(status, format("Uid:\t%d\t%d\t%d\t%d\n", (int)own, (int)own, (int)own,
				       (int)program));
	expect_contains(status, "CapPrm:\t0000000000000000");
	expect_verdict(terminate(run), "cancelled", 128 + SIGTERM);
	find(read_trace(run), "i", "killed: cancelled", NULL);
}

/* A pipe that nobody reads holds it in its last phase. What its caller ignores, it must not. */
TEST(the_recorder_writes_with_no_privilege_and_dies_with_stint)
{
	need_bpf();
	shell_ok("mkfifo pipe.json");
	struct pollfd pipe = {keep_fd(open("pipe.json", O_RDWR | O_CLOEXEC)), POLLIN, 0};
	struct run *run =
		shell_start("trap '' IO ALRM; exec $STINT run --no-sandbox --trace pipe.json "
			    "--profile out.folded $PAYLOAD rally 2000");

	WAIT_UNTIL(poll(&pipe, 1, 0) == 1);
	const pid_t recorder = recorder_of(run);
	const char *status = status_of(recorder);
	const char *held = shell_ok("ls -l /proc/%d/fd/; cat /proc/%d/maps", recorder, recorder);
	const int own = (int)keyed_number(status, "Uid");

	assert_int_not_equal(own, 0);
	expect_contains(status, format("Uid:\t%d\t%d\t%d\t%d\n", own, own, own, own));
	expect_contains(status, "CapPrm:\t0000000000000000");
	assert_int_equal(keyed_number(status, "Seccomp"), 2);
	assert_false(strtoull(strstr(status, "SigIgn:") + strlen("SigIgn:"), NULL, 16) &
		     1 << (SIGALRM - 1));
	expect_lacks(held, "bpf-");
	expect_lacks(held, "bpf_link");
	expect_lacks(held, "[perf_event]");
	expect_lacks(held, "-> /proc\n");
	signal_descendant(run->pid, SIGKILL);
	finish(run);
	WAIT_UNTIL(process_is_dead(recorder));
}

TEST(the_library_records_too)
{
	need_bpf();
	const struct stint_report *report =
		library_run(supervisor_open(), PAYLOAD("split", "100"),
			    SPEC(.trace = "out.json", .profile = "out.folded"));

	expect_ending(report, STINT_OK);
	assert_int_equal(fact(json_file("out.json"), "events"), report->recording.events);
	expect_contains(file_text("out.folded"), ";seventy");
}

int main(void)
{
	return tests_main();
}
