/* Which cores a box gets, and leases between processes. */
#include "support/support.h"

static struct run *hold(const char *options)
{
	struct run *run = box_start("%s $PAYLOAD wait", options);

	await_output(run, "ready");
	return run;
}

static size_t cpu_count(const struct run *run)
{
	return json_array_size(field(run, "placement.cpus"));
}

/* Runs a box, and checks its report against what the program saw. */
static struct run *placed(const char *options)
{
	struct run *run = box("%s $PAYLOAD cpus", options);

	expect_verdict(run, "ok", 0);
	expect_equal(run->out, field_line(run, "placement.cpus"));
	return run;
}

TEST(a_box_gets_one_core_by_default)
{
	struct run *run = placed("");

	assert_int_equal(cpu_count(run), 1);
	assert_int_equal(json_array_size(field(run, "placement.nodes")), 1);
	expect_true(boolean(run, "placement.exclusive"));
	assert_int_equal(cpu_count(placed("--no-sandbox")), 1);
}

TEST(cores_gives_one_thread_of_each)
{
	need_cores(2);
	assert_int_equal(cpu_count(placed("--cores 2")), 2);
}

TEST(all_cores_with_smt_is_all_that_the_caller_has)
{
	expect_equal(placed("--cores all --smt")->out, shell_ok("$PAYLOAD cpus"));
}

TEST(cpuset_is_obeyed)
{
	expect_equal(placed(format("--cpuset %d", last_cpu()))->out, format("[%d]\n", last_cpu()));
}

TEST(node_is_obeyed)
{
	int node = json_integer_value(json_array_get(field(placed(""), "placement.nodes"), 0));

	expect_equal(field_line(placed(format("--node %d", node)), "placement.nodes"),
		     format("[%d]\n", node));
}

TEST(a_box_stays_within_the_callers_affinity)
{
	const char *narrowed = format("taskset -c %d $STINT run", last_cpu());

	need_cores(2);
	expect_equal(shell_ok("%s --cores all --smt $PAYLOAD cpus", narrowed),
		     format("[%d]\n", last_cpu()));
	expect_status(shell("%s --cores 2 true", narrowed), 125);
	expect_status(shell("%s --cpuset %d true", narrowed, last_cpu() - 1), 125);
}

TEST(separate_processes_get_separate_cores)
{
	need_cores(2);
	struct run *first = hold(""), *second = placed("");

	assert_string_not_equal(field_line(terminate(first), "placement.cpus"), second->out);
	expect_true(boolean(first, "placement.exclusive"));
	expect_true(boolean(second, "placement.exclusive"));
}

TEST(boxes_that_shared_a_core_all_say_so)
{
	struct run *first = hold("--cores all"), *second = placed("");

	expect_true(!boolean(second, "placement.exclusive"));
	expect_true(!boolean(terminate(first), "placement.exclusive"));
}

TEST(a_pipeline_longer_than_the_cores_does_not_deadlock)
{
	const char *stage = format("taskset -c %d $STINT run", last_cpu());

	expect_equal(shell_ok("%s seq 100000 | %s cat | %s tail -n 1", stage, stage, stage),
		     "100000\n");
}

TEST(queueing_does_not_count_against_the_limit)
{
	const char *job =
		format("--cores all -t %s sleep %.1f", slow_option(1000), slow_ms(600) / 1e9);
	struct run *first = box_start("%s", job), *second = box_start("%s", job);

	expect_verdict(finish(first), "ok", 0);
	expect_verdict(finish(second), "ok", 0);
	expect_at_least(llabs(number(first, "started_ns") - number(second, "started_ns")),
			slow_ms(600));
	expect_at_least(number(first, "queued_ns") + number(second, "queued_ns"), 1);
	expect_true(boolean(first, "placement.exclusive") &&
		    boolean(second, "placement.exclusive"));
}

static struct run *start_queued(void)
{
	struct run *run = box_start("--cores 1 echo ran");

	sleep_ns(slow_ms(200));
	expect_true(!has_ended(run));
	return run;
}

TEST(a_lease_ends_with_its_holder)
{
	struct run *holder = hold("--cores all"), *waiter = start_queued();

	kill(holder->pid, SIGKILL);
	expect_verdict(finish(waiter), "ok", 0);
}

TEST(a_queued_run_can_be_cancelled)
{
	struct run *holder = hold("--cores all"), *waiter = terminate(start_queued());

	expect_status(waiter, 128 + SIGTERM);
	expect_equal(waiter->out, "");
	expect_true(boolean(terminate(holder), "placement.exclusive"));
}

int main(void)
{
	return tests_main();
}
