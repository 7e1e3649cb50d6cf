/* Placement on the guest's machine: CPUs 2n and 2n+1 share a core, and 4 to 7 are node 1. */
#include "../support/support.h"

static struct run *hold(const char *arguments)
{
	struct run *run = box_start("%s", arguments);

	await_output(run, "ready");
	return run;
}

static int first_cpu(const struct run *run)
{
	return json_integer_value(json_array_get(field(run, "placement.cpus"), 0));
}

TEST(a_lease_takes_both_threads_of_its_core)
{
	struct run *holder = hold("--cpuset 2 $PAYLOAD wait");
	struct run *sibling = box_start("--cpuset 3 $PAYLOAD now");
	int64_t released;

	expect_equal(box_ok("--cores 3 --smt $PAYLOAD cpus"), "[0,1,4,5,6,7]\n");
	released = clock_now();
	expect_true(boolean(terminate(holder), "placement.exclusive"));
	expect_at_least(atoll(finish(sibling)->out), released);
}

TEST(four_boxes_get_four_cores_and_a_fifth_shares)
{
	struct run *holders[4];
	unsigned cores = 0;

	for (size_t i = 0; i < LENGTH(holders); i++)
		holders[i] = hold("$PAYLOAD wait");
	expect_true(!boolean(box("true"), "placement.exclusive"));
	for (size_t i = 0; i < LENGTH(holders); i++)
		cores |= 1U << first_cpu(terminate(holders[i])) / 2;
	assert_int_equal(cores, 0xf);
}

TEST(a_box_sees_the_second_thread_only_with_smt)
{
	expect_equal(box_ok("--node 1 --cores 2 $PAYLOAD cpus_after_asking_for_all"), "[4,6]\n");
	expect_equal(box_ok("--node 1 --cores 2 --smt $PAYLOAD cpus"), "[4,5,6,7]\n");
}

TEST(two_cores_come_from_one_node)
{
	struct run *holder = hold("--cpuset 0 $PAYLOAD wait");

	expect_equal(box_ok("--cores 2 $PAYLOAD cpus"), "[4,6]\n");
	terminate(holder);
}

/* By the kernel's count of where the pages of the program's largest mapping are. */
static void expect_pages_on(const char *options, int node)
{
	struct run *run = box_start("-m 128M %s $PAYLOAD hog 32 600000", options);
	const char *mapping;

	WAIT_UNTIL(*(mapping = shell("grep -E 'anon=8[0-9]{3} ' /proc/%d/numa_maps",
				     deepest_descendant(run->pid))
				       ->out));
	expect_equal(field_line(terminate(run), "placement.nodes"), format("[%d]\n", node));
	expect_contains(mapping, format(" N%d=", node));
	expect_lacks(mapping, format(" N%d=", !node));
}

TEST(memory_comes_from_the_node_of_the_core)
{
	expect_pages_on("--cpuset 1", 0);
	expect_pages_on("--cpuset 6", 1);
}

TEST(memory_comes_from_a_named_node_also_when_it_is_remote)
{
	expect_pages_on("--cpuset 1 --node 1", 1);
}

TEST(a_memory_limit_above_one_node_gets_both)
{
	expect_equal(field_line(box("-m 1500M --cpuset 0 true"), "placement.nodes"), "[0,1]\n");
}

int main(void)
{
	return tests_main();
}
