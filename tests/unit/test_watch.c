/* What the BPF programs do to a run, and what they say of it. */
#include "slots.h"
#include "watch_rig.h"

#define LIMIT_NS (100 * STINT_MSEC)
/* An end this late means that no timer fired, on the slowest machine too. */
#define FAR_NS (5 * STINT_SEC)

UNIT_TEST(wall_limit_kills_a_spinner_and_never_early)
{
	struct rig rig;

	for (uint64_t limit = STINT_MSEC; limit <= LIMIT_NS; limit *= 10) {
		rig_run(&rig, 1, "spin", limit, 0);
		assert_killed(&rig, WATCH_TIME);
		assert_in_range(rig.wall_ns, limit, FAR_NS);
	}
}

UNIT_TEST(wall_limit_kills_a_sleeper_when_it_wakes)
{
	struct rig rig;

	rig_run(&rig, 1, "await-go", LIMIT_NS, 0);
	assert_killed(&rig, WATCH_TIME);
	assert_in_range(rig.wall_ns, LIMIT_NS, FAR_NS);
}

UNIT_TEST(cpu_limit_counts_the_whole_tree)
{
	static const char *const payloads[] = {"spin", "spin-threads", "spin-children"};
	struct rig rig;

	for (size_t i = 0; i < LENGTH(payloads); i++)
		for (int cpus = 1; cpus <= 4; cpus *= 4) {
			rig_run(&rig, cpus, payloads[i], 0, 3 * LIMIT_NS);
			assert_killed(&rig, WATCH_CPU_TIME);
			assert_in_range(rig.result.cpu_ns, 3 * LIMIT_NS, 6 * LIMIT_NS);
			assert_true(rig.wall_ns * cpus >= (int64_t)(3 * LIMIT_NS * 99 / 100));
		}
}

UNIT_TEST(sleep_is_not_cpu_time)
{
	struct rig rig;
	int64_t allowed;

	rig_run(&rig, 1, "doze", 0, 0);
	allowed = 4 * rig.result.cpu_ns + (int64_t)LIMIT_NS;
	rig_make(&rig, 1);
	rig_start(&rig, "await-go", 0, allowed);
	nap(allowed + LIMIT_NS);
	rig.record->go = true;
	rig_finish(&rig);
	assert_int_equal(rig.end, WATCH_EXITED);
}

UNIT_TEST(limits_near_the_largest_number_do_not_wrap)
{
	struct rig rig;

	for (int shift = 0; shift <= 4; shift++) {
		rig_run(&rig, 1, "nothing", UINT64_MAX >> shift, UINT64_MAX >> shift);
		assert_int_equal(rig.end, WATCH_EXITED);
		assert_int_equal(rig.status, 0);
	}
}

UNIT_TEST(a_neighbour_on_the_cpu_survives_and_is_foreign)
{
	const struct stint_sched *sched;
	struct rig rig;
	pid_t neighbour;

	rig_make(&rig, 1);
	neighbour = rig_spawn(&rig, false, "spin");
	rig_start(&rig, "spin-threads", 0, 3 * LIMIT_NS);
	rig_finish(&rig);
	assert_int_equal(waitpid(neighbour, NULL, WNOHANG), 0);
	kill(neighbour, SIGKILL);
	waitpid(neighbour, NULL, 0);

	assert_killed(&rig, WATCH_CPU_TIME);
	sched = &rig.result.sched;
	assert_true(sched->disturbed);
	/* Eight threads wait for the same stretch, which counts once. */
	assert_in_range(sched->foreign_ns, rig.wall_ns / 50,
			rig.wall_ns - sched->running_ns + rig.wall_ns / 50);
	assert_true(sched->waiting_ns > sched->foreign_ns);
	assert_in_range(sched->preemptions, 1, sched->switches);
	assert_int_equal(sched->migrations, 0);
}

UNIT_TEST(the_wait_after_a_wake_up_is_not_sleep)
{
	const struct stint_sched *sched;
	struct rig rig;
	pid_t neighbour;

	rig_make(&rig, 1);
	neighbour = rig_spawn(&rig, false, "spin");
	rig_start(&rig, "doze-meekly", 0, 0);
	rig_finish(&rig);
	kill(neighbour, SIGKILL);
	waitpid(neighbour, NULL, 0);

	sched = &rig.result.sched;
	assert_true(rig.record->queued_ns > 0);
	assert_in_range(sched->waiting_ns, rig.record->queued_ns * 9 / 10, rig.wall_ns);
	assert_in_range(sched->foreign_ns, rig.record->queued_ns / 2, sched->waiting_ns);
	assert_true(sched->blocked_ns >= (int64_t)(NAPS * NAP_NS / 2));
}

UNIT_TEST(boxes_on_one_cpu_keep_their_own_limits)
{
	struct rig brief, lasting;

	rig_make(&brief, 1);
	rig_make(&lasting, 1);
	rig_start(&lasting, "spin", 0, 3 * LIMIT_NS);
	rig_start(&brief, "spin", LIMIT_NS, 0);
	rig_finish(&brief);
	rig_finish(&lasting);
	assert_killed(&brief, WATCH_TIME);
	assert_killed(&lasting, WATCH_CPU_TIME);
	assert_true(lasting.wall_ns >= (int64_t)(3 * LIMIT_NS * 99 / 100));
}

UNIT_TEST(an_exec_before_arming_starts_nothing)
{
	struct rig rig;

	rig_make(&rig, 1);
	rig.first = rig_spawn(&rig, true, "await-go");
	while (!rig.record->cpu_at_start_ns)
		nap(NAP_NS);
	watch_arm(rig.slot, 1, 1, &rig.cpus);
	nap(LIMIT_NS);
	assert_int_equal(watch_started_ns(rig.slot), 0);
	rig.record->go = true;
	rig_finish(&rig);
	assert_int_equal(rig.status, 0);
	assert_int_equal(rig.result.cpu_ns, STINT_UNKNOWN);
	assert_false(rig.result.sched.measured);
}

UNIT_TEST(the_first_ending_stands_and_kills)
{
	struct rig rig;

	rig_make(&rig, 1);
	assert_int_equal(watch_end(rig.slot, WATCH_RUNNING), WATCH_RUNNING);
	assert_int_equal(watch_end(rig.slot, WATCH_STOPPED), WATCH_STOPPED);
	assert_int_equal(watch_end(rig.slot, WATCH_TIME), WATCH_STOPPED);
	rig_start(&rig, "spin", 0, 0);
	rig_finish(&rig);
	assert_killed(&rig, WATCH_STOPPED);
	assert_int_equal(rig.wall_ns, 0);
}

UNIT_TEST(an_ending_past_the_limit_is_the_limits)
{
	struct rig rig;

	rig_make(&rig, 1);
	rig_start(&rig, "await-go", LIMIT_NS, 0);
	while (!watch_started_ns(rig.slot))
		nap(STINT_MSEC);
	kill(rig.first, SIGSTOP);
	nap(LIMIT_NS);
	assert_int_equal(watch_end(rig.slot, WATCH_STOPPED), WATCH_TIME);
	kill(rig.first, SIGCONT);
	rig_finish(&rig);
	assert_killed(&rig, WATCH_TIME);
}

UNIT_TEST(a_run_lasts_as_long_as_its_first_process)
{
	static const char *const payloads[] = {"leader-exits-first", "exec-from-thread"};
	struct rig rig;

	for (size_t i = 0; i < LENGTH(payloads); i++) {
		rig_run(&rig, 2, payloads[i], 0, 0);
		assert_int_equal(rig.end, WATCH_EXITED);
		assert_int_equal(rig.status, 0);
		assert_in_range(rig.record->last_ns, 1, rig.result.ended_ns);
		assert_true(rig.result.sched.measured);
	}
	rig_run(&rig, 2, "leave-child", 0, 0);
	assert_int_equal(rig.end, WATCH_EXITED);
	assert_true(rig.result.sched.measured);
}

UNIT_TEST(cpu_time_lies_within_the_programs_own_clock)
{
	static const char *const payloads[] = {"work", "work-threads", "doze"};
	struct rig rig;

	for (size_t i = 0; i < LENGTH(payloads); i++) {
		rig_run(&rig, 2, payloads[i], 0, 0);
		uint64_t total = rig.record->cpu_at_end_ns;
		uint64_t in_main = total - rig.record->cpu_at_start_ns;

		assert_in_range(rig.result.cpu_ns, in_main * 99 / 100, total * 11 / 10);
	}
}

UNIT_TEST(one_threads_states_add_up_to_the_wall_time)
{
	const struct stint_sched *sched;
	struct rig rig;

	rig_run(&rig, 1, "doze", 0, 0);
	sched = &rig.result.sched;
	assert_in_range(sched->running_ns + sched->waiting_ns + sched->blocked_ns,
			rig.wall_ns * 8 / 10, rig.wall_ns * 12 / 10);
	assert_true(sched->blocked_ns >= (int64_t)(NAPS * NAP_NS / 2));
	assert_in_range(sched->switches - sched->preemptions, NAPS / 2, rig.record->switches);
	assert_true(sched->foreign_ns <= sched->waiting_ns);
}

/* The program's clock stops before the teardown, so the teardown would show as an excess. */
UNIT_TEST(freeing_memory_at_exit_is_not_counted)
{
	struct rusage before, after;
	struct rig rig;
	int64_t total_us, teardown;

	getrusage(RUSAGE_CHILDREN, &before);
	rig_run(&rig, 1, "fill-memory", 0, 0);
	getrusage(RUSAGE_CHILDREN, &after);
	total_us = (after.ru_utime.tv_sec + after.ru_stime.tv_sec - before.ru_utime.tv_sec -
		    before.ru_stime.tv_sec) *
			   1000000 +
		   after.ru_utime.tv_usec + after.ru_stime.tv_usec - before.ru_utime.tv_usec -
		   before.ru_stime.tv_usec;
	teardown = total_us * 1000 - (int64_t)rig.record->cpu_at_end_ns;
	assert_in_range(rig.result.cpu_ns, 1, rig.record->cpu_at_end_ns + teardown / 2);
}

UNIT_TEST(a_process_that_joins_late_voids_the_accounts)
{
	struct rig rig;

	rig_make(&rig, 1);
	rig_start(&rig, "await-go", 0, 0);
	while (!watch_started_ns(rig.slot))
		nap(STINT_MSEC);
	waitpid(rig_spawn(&rig, true, "nothing"), NULL, 0);
	assert_int_equal(watch_end(rig.slot, WATCH_RUNNING), WATCH_RUNNING);
	rig.record->go = true;
	rig_finish(&rig);
	assert_int_equal(rig.result.cpu_ns, STINT_UNKNOWN);
	assert_int_equal(rig.result.sched.running_ns, STINT_UNKNOWN);
}

/* A cgroup takes an id for each of its files too, and their number differs among hosts. */
UNIT_TEST(a_thousand_boxes_find_slots_whatever_the_stride_of_their_ids)
{
	for (uint64_t stride = 1; stride <= 200; stride++) {
		bool taken[SLOT_COUNT] = {0};
		uint64_t id = 1;

		for (int box = 0; box < 1000; box++) {
			for (int tries = 1; taken[slot_index(id += stride)]; tries++)
				assert_in_range(tries, 1, 32);
			taken[slot_index(id)] = true;
		}
	}
}

int main(int argc, char **argv)
{
	const struct CMUnitTest tests[] = {
		cmocka_unit_test(wall_limit_kills_a_spinner_and_never_early),
		cmocka_unit_test(wall_limit_kills_a_sleeper_when_it_wakes),
		cmocka_unit_test(cpu_limit_counts_the_whole_tree),
		cmocka_unit_test(sleep_is_not_cpu_time),
		cmocka_unit_test(limits_near_the_largest_number_do_not_wrap),
		cmocka_unit_test(a_neighbour_on_the_cpu_survives_and_is_foreign),
		cmocka_unit_test(the_wait_after_a_wake_up_is_not_sleep),
		cmocka_unit_test(boxes_on_one_cpu_keep_their_own_limits),
		cmocka_unit_test(an_exec_before_arming_starts_nothing),
		cmocka_unit_test(the_first_ending_stands_and_kills),
		cmocka_unit_test(an_ending_past_the_limit_is_the_limits),
		cmocka_unit_test(a_run_lasts_as_long_as_its_first_process),
		cmocka_unit_test(cpu_time_lies_within_the_programs_own_clock),
		cmocka_unit_test(one_threads_states_add_up_to_the_wall_time),
		cmocka_unit_test(freeing_memory_at_exit_is_not_counted),
		cmocka_unit_test(a_process_that_joins_late_voids_the_accounts),
		cmocka_unit_test(a_thousand_boxes_find_slots_whatever_the_stride_of_their_ids),
	};

	payload_main(argc, argv);
	return cmocka_run_group_tests(tests, open_watch, close_watch);
}
