/* What works with a private supervisor works through stintd: the same tests, run by a tenant. */
#include "daemon/tenants.h"

static void expect_tenant_passes(const char *program, const char *names)
{
	struct run *daemon = daemon_start("");
	const char *log;
	int count = 1;

	for (const char *at = names; (at = strchr(at, '|')); at++)
		count++;
	shell_ok("cp $BUILD/tests/test_%s $STAGE/tests", program);
	log = shell_ok(
		"%s TMPDIR=$PWD STINT_TEST_ONLY='@(%s)' $STAGE/tests/test_%s 2>&1 | tail -n 40",
		as(ADA), names, program);
	expect_contains(log, format("[  PASSED  ] %d test(s)", count));
	expect_at_least(json_array_size(daemon_audit(daemon)), count);
}

TEST(a_tenant_has_each_verdict_and_the_kernels_limits)
{
	struct run *run;

	daemon_start("");
	run = box_as(ADA, "-t 30ms $PAYLOAD spin");
	expect_verdict(run, "time", 124);
	expect_true(boolean(run, "placement.exclusive"));
	expect_contains(string(run, "enforced_by.memory"), "cgroup");
	expect_contains(string(run, "enforced_by.cpus"), "cgroup");
	expect_equal(string(run, "enforced_by.time"),
		     host_enforces("time", "bpf") ? "bpf" : "init");
	expect_verdict(box_as(ADA, "-c 30ms $PAYLOAD spin"), "cpu-time", 124);
	expect_verdict(box_as(ADA, "-m 16M $PAYLOAD hog 32 0"), "memory", 137);
	expect_verdict(box_as(ADA, "--pids 5 $PAYLOAD threads 20"), "pids", 3);
	expect_verdict(box_as(ADA, "--max-output 1K yes"), "output", 153);
	expect_verdict(box_as(ADA, "$PAYLOAD exit 7"), "exit", 7);
	expect_verdict(box_as(ADA, "sh -c 'kill -ABRT $$'"), "signal", 128 + SIGABRT);
	expect_verdict(box_as(ADA, "./absent"), "error", 127);
	expect_verdict(terminate(holder_as(ADA, "")), "cancelled", 128 + SIGTERM);
}

TEST(streams)
{
	expect_tenant_passes("stdio",
			     "bytes_pass_through_pipes_unchanged|a_closed_pipe_is_sigpipe|"
			     "streams_can_be_reopened_by_name|a_terminal_on_stdin_can_be_read|"
			     "ctrl_c_reaches_a_program_that_handles_it_once");
}

TEST(the_library)
{
	expect_tenant_passes(
		"library", "what_the_program_did_is_a_verdict|a_long_command_line_arrives_whole|"
			   "a_job_can_be_polled_and_cancelled|close_returns_when_every_box_is_gone|"
			   "no_file_ipc_object_or_socket_carries_over");
}

TEST(calls)
{
	expect_tenant_passes("invoke",
			     "each_ending_has_its_verdict_and_the_next_call_works|"
			     "a_hog_gets_the_memory_verdict|figures_are_those_of_the_call_alone");
}

TEST(shared_buffers)
{
	expect_tenant_passes("invoke_data", "shared_buffers_serve_each_worker_and_can_be_replaced");
}

TEST(pools_of_workers)
{
	expect_tenant_passes(
		"invoke_pool",
		"an_invoker_keeps_its_cores_through_a_crash|each_successor_has_the_same_core");
}

TEST(grading)
{
	expect_tenant_passes(
		"grading",
		"collect_keeps_files_for_the_caller|the_answer_and_the_judges_are_hidden|"
		"an_interactor_talks_to_the_program_and_feeds_the_checker");
}

TEST(timelines)
{
	need_bpf();
	expect_tenant_passes("trace",
			     "forks_execs_and_the_kill_are_marked|a_rival_is_drawn_and_not_named");
}

TEST(flame_graphs)
{
	expect_tenant_passes("profile", "a_killed_run_has_its_profile|"
					"samples_stand_for_the_cpu_time_of_the_box_alone");
}

TEST(batches)
{
	expect_tenant_passes("batch", "a_job_waits_for_those_it_comes_after|"
				      "it_fills_the_cores_and_gives_each_job_its_own");
}

TEST(comparisons)
{
	expect_tenant_passes("bench", "each_failure_is_shown_as_what_it_is_and_spoils_no_other");
}

int main(void)
{
	return tenants_main(tests_main);
}
