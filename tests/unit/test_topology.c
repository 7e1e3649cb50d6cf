#include "machine.h"

UNIT_TEST(parts_are_named_by_their_lowest_cpu)
{
	AUTO_TOPOLOGY struct topology topology = machine_of(TWO_SOCKETS);
	const struct topology_cpu *cpu = topology_find(&topology, 15);

	assert_int_equal(topology.cpu_count, 16);
	assert_int_equal(cpu->core, 14);
	assert_int_equal(cpu->l3, 12);
	assert_int_equal(cpu->package, 8);
	assert_int_equal(cpu->node, 1);
	assert_int_equal(cpu->kind, 0);
	assert_null(topology_find(&topology, 16));
	assert_int_equal(topology.node_count, 2);
	assert_int_equal(topology.nodes[1].memory_bytes, GIB);
	assert_true(topology.distances[0] < topology.distances[1]);
}

UNIT_TEST(threads_of_a_core_follow_each_other_whatever_their_numbers)
{
	AUTO_TOPOLOGY struct topology topology = machine_of("core:2 pu:2(indexes=0,2,1,3)");

	assert_int_equal(topology.cpus[1].id, 2);
	assert_int_equal(topology.cpus[1].core, 0);
	assert_int_equal(topology_find(&topology, 3)->core, 1);
}

UNIT_TEST(a_machine_that_shows_only_cpus_has_a_core_for_each)
{
	AUTO_TOPOLOGY struct topology topology = machine_of("pu:3");

	assert_int_equal(topology.cpus[2].core, 2);
	assert_int_equal(topology.cpus[2].l3, 0);
	assert_int_equal(topology.cpus[2].l3_kib, 0);
	assert_int_equal(topology.node_count, 1);
}

UNIT_TEST(the_fastest_kind_is_kind_0)
{
	hwloc_topology_t machine = machine_load("core:3 pu:1");
	AUTO_TOPOLOGY struct topology topology = {0};

	machine_add_kind(machine, "0", 1);
	machine_add_kind(machine, "1", 9);
	topology = machine_flatten(machine);
	assert_int_equal(topology.cpus[0].kind, 1);
	assert_int_equal(topology.cpus[1].kind, 0);
	assert_int_equal(topology.cpus[2].kind, 2);
}

UNIT_TEST(kinds_that_hwloc_cannot_rank_go_by_their_top_frequency)
{
	static char tops[][5] = {"4400", "5000", "3800"};
	hwloc_topology_t machine = machine_load("core:3 pu:1");
	AUTO_TOPOLOGY struct topology topology = {0};

	/* It compares base frequencies where all have one, and gives up on a tie. */
	for (unsigned i = 0; i < LENGTH(tops); i++) {
		struct hwloc_info_s facts[] = {{(char[]){"FrequencyBaseMHz"}, (char[]){"3000"}},
					       {(char[]){"FrequencyMaxMHz"}, tops[i]}};
		hwloc_cpuset_t cpu = hwloc_get_obj_by_type(machine, HWLOC_OBJ_PU, i)->cpuset;

		assert_int_equal(hwloc_cpukinds_register(machine, cpu, -1, LENGTH(facts), facts, 0),
				 0);
	}
	topology = machine_flatten(machine);
	assert_int_equal(topology.cpus[0].kind, 1);
	assert_int_equal(topology.cpus[1].kind, 0);
	assert_int_equal(topology.cpus[2].kind, 2);
}

UNIT_TEST(too_many_cpus_are_refused)
{
	hwloc_topology_t machine;

	assert_int_equal(hwloc_topology_init(&machine), 0);
	assert_int_equal(hwloc_topology_set_synthetic(machine, "pu:2(indexes=0,1024)"), 0);
	assert_refused(discover_load(machine), "at most 1024 CPUs");
	hwloc_topology_destroy(machine);
}

UNIT_TEST(a_table_that_was_cut_short_is_refused)
{
	AUTO_TOPOLOGY struct topology whole = machine_of(TWO_SOCKETS);
	struct topology parsed;

	for (struct buffer part = whole.bytes; part.size-- > 0;)
		assert_refused(topology_parse(&part, &parsed), "damaged");
}

UNIT_TEST(this_machine_is_seen_whole_from_one_cpu)
{
	AUTO_TOPOLOGY struct topology topology = {0};
	hwloc_topology_t machine;
	cpu_set_t before, one, during;

	assert_int_equal(sched_getaffinity(0, sizeof before, &before), 0);
	CPU_ZERO(&one);
	CPU_SET(cpus_next(&before, 0), &one);
	assert_int_equal(sched_setaffinity(0, sizeof one, &one), 0);
	assert_int_equal(hwloc_topology_init(&machine), 0);
	assert_int_equal(discover_load(machine), 0);
	topology = machine_flatten(machine);
	assert_int_equal(sched_getaffinity(0, sizeof during, &during), 0);
	assert_int_equal(sched_setaffinity(0, sizeof before, &before), 0);

	assert_true(CPU_EQUAL(&one, &during));
	FOR_EACH_CPU (cpu, &before)
		assert_non_null(topology_find(&topology, cpu));
}

int main(void)
{
	const struct CMUnitTest tests[] = {
		cmocka_unit_test(parts_are_named_by_their_lowest_cpu),
		cmocka_unit_test(threads_of_a_core_follow_each_other_whatever_their_numbers),
		cmocka_unit_test(a_machine_that_shows_only_cpus_has_a_core_for_each),
		cmocka_unit_test(the_fastest_kind_is_kind_0),
		cmocka_unit_test(kinds_that_hwloc_cannot_rank_go_by_their_top_frequency),
		cmocka_unit_test(too_many_cpus_are_refused),
		cmocka_unit_test(a_table_that_was_cut_short_is_refused),
		cmocka_unit_test(this_machine_is_seen_whole_from_one_cpu),
	};

	return cmocka_run_group_tests(tests, NULL, NULL);
}
