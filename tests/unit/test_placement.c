#include "host/placement.h"
#include "machine.h"

/* Lists that are left out mean every CPU, every node, and no busy core. */
struct question {
	struct stint_spec spec;
	const char *cpus, *nodes, *busy;
	int current_cpu;
};

#define ASK(...) (&(struct question){__VA_ARGS__})

static int plan(const struct topology *topology, const struct question *question,
		struct placement *ret)
{
	cpu_set_t cpus = set_of(question->cpus ? question->cpus : "0-1023");
	cpu_set_t nodes = set_of(question->nodes ? question->nodes : "0-1023");

	return placement_plan(topology, &question->spec, &cpus, &nodes, question->current_cpu, ret);
}

/* "CPUS on NODES", or the message of a refusal. */
static const char *answer(const struct topology *topology, const struct question *question)
{
	static char text[3 * CPUS_TEXT_MAX];
	char cpus_text[CPUS_TEXT_MAX], nodes_text[CPUS_TEXT_MAX];
	cpu_set_t busy = set_of(question->busy ? question->busy : "1023"), cores, cpus, nodes;
	const struct placement_core *chosen;
	struct placement placement;

	if (plan(topology, question, &placement) < 0)
		return error_message();
	for (size_t i = 0; i < placement.core_count; i++)
		placement.cores[i].load = CPU_ISSET(placement.cores[i].id, &busy);
	chosen = placement_choose(&placement);
	CPU_ZERO(&cores);
	for (size_t i = 0; i < placement.wanted; i++)
		CPU_SET(chosen[i].id, &cores);
	placement_resolve(topology, &placement, &cores, &cpus, &nodes);
	placement_free(&placement);
	snprintf(text, sizeof text, "%s on %s", cpus_format(&cpus, cpus_text),
		 cpus_format(&nodes, nodes_text));
	return text;
}

#define GETS(wanted, ...) assert_string_equal(answer(&topology, ASK(__VA_ARGS__)), wanted)
#define REFUSES(part, ...) assert_contains(answer(&topology, ASK(__VA_ARGS__)), part)

UNIT_TEST(a_default_box_gets_the_callers_cpu_or_the_nearest_idle_core)
{
	AUTO_TOPOLOGY struct topology topology = machine_of(TWO_SOCKETS);

	GETS("13 on 1", .current_cpu = 13);
	GETS("14 on 1", .current_cpu = 13, .busy = "12");
	GETS("8 on 1", .current_cpu = 13, .busy = "12-15");
	GETS("0 on 0", .current_cpu = 13, .busy = "8-15");
	GETS("0 on 0", .current_cpu = -1);
}

UNIT_TEST(a_box_sees_one_thread_of_each_core_or_all_with_smt)
{
	AUTO_TOPOLOGY struct topology topology = machine_of("core:3 pu:2(indexes=0,3,1,4,2,5)");

	GETS("0-1 on 0", .spec.cores = 2);
	GETS("0-1,3-4 on 0", .spec.cores = 2, .spec.smt = true);
	GETS("1,4 on 0", .spec.smt = true, .current_cpu = 4);
	GETS("0-2 on 0", .spec.cores = STINT_CORES_ALL);
}

UNIT_TEST(cores_share_an_l3_and_a_node_where_they_fit)
{
	AUTO_TOPOLOGY struct topology topology = machine_of(TWO_SOCKETS);

	GETS("4,6 on 0", .spec.cores = 2, .busy = "0");
	GETS("12,14 on 1", .spec.cores = 2, .busy = "0,4,8");
	GETS("8,10,12 on 1", .spec.cores = 3, .busy = "0,4");
	GETS("0,2,4,6,8 on 0-1", .spec.cores = 5);
	GETS("0,8,10,12,14 on 0-1", .spec.cores = 5, .current_cpu = 9);
}

UNIT_TEST(busy_cores_are_chosen_over_a_scattered_placement)
{
	AUTO_TOPOLOGY struct topology topology = machine_of(TWO_SOCKETS);

	GETS("0,2 on 0", .spec.cores = 2, .busy = "0,4,8,12");
}

UNIT_TEST(an_l3_that_spans_nodes_is_divided_by_them)
{
	AUTO_TOPOLOGY struct topology topology =
		machine_of("pack:2 l3:1 group:2 [numa(memory=4096)] core:2 pu:1");

	GETS("2-3 on 1", .spec.cores = 2, .busy = "0");
	GETS("4-6 on 2-3", .spec.cores = 3, .busy = "0,2");
}

UNIT_TEST(cores_are_of_the_fastest_kind_that_has_enough)
{
	hwloc_topology_t machine = machine_load("l3:1 core:7 pu:1");
	AUTO_TOPOLOGY struct topology topology = {0};

	machine_add_kind(machine, "0", 0);
	machine_add_kind(machine, "1-4", 1);
	machine_add_kind(machine, "5-6", 2);
	topology = machine_flatten(machine);
	GETS("5 on 0", .current_cpu = 0);
	GETS("1 on 0", .busy = "5-6");
	GETS("5 on 0", .spec.cores = 1, .busy = "5-6");
	GETS("5-6 on 0", .spec.cores = 2);
	GETS("1-3 on 0", .spec.cores = 3);
	GETS("1-2 on 0", .spec.cores = 2, .cpus = "0-5");
	GETS("1-3,5-6 on 0", .spec.cores = 5);
	GETS("0-6 on 0", .spec.cores = STINT_CORES_ALL);
}

UNIT_TEST(a_box_stays_within_what_the_caller_may_use)
{
	AUTO_TOPOLOGY struct topology topology = machine_of(TWO_SOCKETS);

	GETS("3 on 0", .cpus = "3");
	GETS("3-5 on 0", .spec.cores = STINT_CORES_ALL, .spec.smt = true, .cpus = "3-5");
	GETS("4,6 on 0", .spec.cores = 2, .cpus = "2-7");
	GETS("0 on 1", .nodes = "1");
	REFUSES("only 2 physical cores are available (CPUs 0-3)", .spec.cores = 3, .cpus = "0-3");
	REFUSES("CPU 4 is not available. Choose from 0-3", .spec.cpuset = "3-4", .cpus = "0-3");
	REFUSES("CPU 16 is not available. Choose from 0-15", .spec.cpuset = "16");
	REFUSES("node 1 is not available. Choose from 0", .spec.node = "1", .nodes = "0");
	REFUSES("node 2 is not available. Choose from 0-1", .spec.node = "2");
	REFUSES("--node 1 has no CPU that you may use", .spec.node = "1", .cpus = "0-7");
	REFUSES("none of the caller's CPUs", .cpus = "99");
}

UNIT_TEST(cpuset_and_node_are_taken_at_their_word)
{
	AUTO_TOPOLOGY struct topology topology = machine_of(TWO_SOCKETS);

	GETS("1-3,15 on 0-1", .spec.cpuset = "1-3,15");
	GETS("8 on 1", .spec.node = "1");
	GETS("8,10,12,14 on 1", .spec.node = "1", .spec.cores = STINT_CORES_ALL);
	GETS("0 on 1", .spec.node = "1", .spec.cpuset = "0");
	REFUSES("only 4 physical cores", .spec.node = "1", .spec.cores = 5);
}

UNIT_TEST(a_limit_larger_than_the_node_adds_nodes_unless_one_was_named)
{
	AUTO_TOPOLOGY struct topology topology = machine_of(TWO_SOCKETS);

	GETS("0 on 0", .spec.memory_bytes = GIB);
	GETS("0 on 0-1", .spec.memory_bytes = GIB + 1);
	GETS("0 on 0", .spec.memory_bytes = 2 * GIB, .nodes = "0");
	GETS("0 on 0", .spec.memory_bytes = 2 * GIB, .spec.node = "0");
}

UNIT_TEST(a_node_without_memory_borrows_from_the_nearest)
{
	hwloc_topology_t machine = machine_load("pack:3 [numa(memory=4096)] core:1 pu:1");
	hwloc_uint64_t distances[] = {10, 30, 30, 30, 10, 12, 30, 12, 10};
	AUTO_TOPOLOGY struct topology topology = {0};
	hwloc_distances_add_handle_t matrix = hwloc_distances_add_create(
		machine, NULL, HWLOC_DISTANCES_KIND_FROM_USER | HWLOC_DISTANCES_KIND_MEANS_LATENCY,
		0);
	hwloc_obj_t nodes[3];

	for (unsigned i = 0; i < LENGTH(nodes); i++)
		nodes[i] = hwloc_get_numanode_obj_by_os_index(machine, i);
	nodes[1]->attr->numanode.local_memory = 0;
	assert_int_equal(hwloc_distances_add_values(machine, matrix, 3, nodes, distances, 0), 0);
	assert_int_equal(hwloc_distances_add_commit(machine, matrix, 0), 0);
	topology = machine_flatten(machine);
	GETS("1 on 2", .current_cpu = 1, .nodes = "0,2");
	GETS("1 on 2", .spec.node = "1", .nodes = "0,2");
	GETS("1 on 0", .current_cpu = 1, .nodes = "0");
}

UNIT_TEST(a_node_without_cpus_gives_memory_only_when_named)
{
	AUTO_TOPOLOGY struct topology topology =
		machine_of("pack:1 [numa(memory=4096)] [numa(memory=4096)] core:2 pu:1");

	GETS("0 on 0", .current_cpu = 0);
	GETS("0 on 1", .spec.node = "1", .spec.cpuset = "0");
	REFUSES("add --cpuset", .spec.node = "1");
}

int main(void)
{
	const struct CMUnitTest tests[] = {
		cmocka_unit_test(a_default_box_gets_the_callers_cpu_or_the_nearest_idle_core),
		cmocka_unit_test(a_box_sees_one_thread_of_each_core_or_all_with_smt),
		cmocka_unit_test(cores_share_an_l3_and_a_node_where_they_fit),
		cmocka_unit_test(busy_cores_are_chosen_over_a_scattered_placement),
		cmocka_unit_test(an_l3_that_spans_nodes_is_divided_by_them),
		cmocka_unit_test(cores_are_of_the_fastest_kind_that_has_enough),
		cmocka_unit_test(a_box_stays_within_what_the_caller_may_use),
		cmocka_unit_test(cpuset_and_node_are_taken_at_their_word),
		cmocka_unit_test(a_limit_larger_than_the_node_adds_nodes_unless_one_was_named),
		cmocka_unit_test(a_node_without_memory_borrows_from_the_nearest),
		cmocka_unit_test(a_node_without_cpus_gives_memory_only_when_named),
	};

	return cmocka_run_group_tests(tests, NULL, NULL);
}
