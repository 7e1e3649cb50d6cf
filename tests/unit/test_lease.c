/* Two `struct leases` are as separate within one process as they are in two. */
#include <fcntl.h>
#include <poll.h>
#include <signal.h>
#include <stdatomic.h>
#include <stdio.h>
#include <sys/mman.h>
#include <sys/prctl.h>
#include <sys/wait.h>

#include "base/clock.h"
#include "base/io.h"
#include "base/rundir.h"
#include "machine.h"
#include "supervisor/lease.h"
#include "supervisor/lease_table.h"

#define THREE_CORES "core:3 pu:2"
#define PATIENCE_MS 60000
#define ANY (&(struct stint_spec){0})
#define CORES(count) (&(struct stint_spec){.cores = (count)})
#define CPUSET(list) (&(struct stint_spec){.cpuset = (list)})

static struct leases *one, *two;
static struct lease *made[64];

static struct leases *open_leases(void)
{
	struct topology topology = machine_of(THREE_CORES);
	struct leases *leases = NULL;

	assert_int_equal(leases_open_on(&topology, &leases), 0);
	return leases;
}

static struct lease *new_lease(struct leases *leases, const struct stint_spec *spec)
{
	struct caller caller = {set_of("0-5"), set_of("0"), .current_cpu = 2};
	struct lease *lease = NULL;

	assert_int_equal(lease_new(leases, spec, &caller, &lease), 0);
	return lease;
}

static struct lease **slot_of(const struct lease *lease)
{
	size_t i = 0;

	while (i < LENGTH(made) - 1 && made[i] != lease)
		i++;
	return &made[i];
}

static struct lease *tried(struct leases *leases, const struct stint_spec *spec, int result)
{
	struct lease *lease = *slot_of(NULL) = new_lease(leases, spec);

	assert_int_equal(lease_try(lease), result);
	return lease;
}

#define held(leases, spec) tried(leases, spec, 0)
#define waiting(leases, spec) tried(leases, spec, -EAGAIN)

static void end(struct lease *lease)
{
	lease_free(pointer_take(slot_of(lease)));
}

static bool readable(int fd, int timeout_ms)
{
	return poll(&(struct pollfd){.fd = fd, .events = POLLIN}, 1, timeout_ms) == 1;
}

static bool await(struct leases *leases, struct lease *lease)
{
	uint64_t give_up = clock_now() + PATIENCE_MS * STINT_MSEC;
	int r;

	while ((r = lease_try(lease)) == -EAGAIN && clock_now() < give_up &&
	       readable(leases_fd(leases), PATIENCE_MS))
		leases_drain(leases);
	return r == 0;
}

/* Of inotify, in this process. */
static int watch_count(void)
{
	char path[32], text[1024];
	int count = 0;

	for (int fd = 0; fd < 256; fd++) {
		snprintf(path, sizeof path, "/proc/self/fdinfo/%d", fd);
		count += io_read_text_at(AT_FDCWD, path, text, sizeof text) >= 0 &&
			 strstr(text, "inotify wd:");
	}
	return count;
}

static pid_t fork_child(void)
{
	pid_t pid = fork();

	assert_true(pid >= 0);
	if (pid == 0)
		prctl(PR_SET_PDEATHSIG, SIGKILL);
	return pid;
}

/* A process that has tried one lease, and then stopped. */
static pid_t stopped_process_with(const struct stint_spec *spec, int result)
{
	pid_t pid = fork_child();
	int status;

	if (pid == 0) {
		if (lease_try(new_lease(open_leases(), spec)) == result)
			raise(SIGSTOP);
		_exit(1);
	}
	assert_int_equal(waitpid(pid, &status, WUNTRACED), pid);
	assert_true(WIFSTOPPED(status));
	return pid;
}

static void kill_and_reap(pid_t pid)
{
	assert_int_equal(kill(pid, SIGKILL), 0);
	assert_int_equal(waitpid(pid, NULL, 0), pid);
}

UNIT_TEST(default_boxes_spread_out_and_then_share_the_least_busy_core)
{
	struct lease *first = held(one, ANY), *second = held(two, ANY), *third = held(one, ANY);

	assert_set(lease_cpus(first), "2");
	assert_set(lease_cpus(second), "0");
	assert_set(lease_cpus(third), "4");
	assert_set(lease_nodes(third), "0");
	assert_set(lease_cpus(held(two, ANY)), "2");
	assert_set(lease_cpus(held(two, ANY)), "0");
	assert_true(lease_exclusive(third));
}

UNIT_TEST(both_boxes_remember_that_they_shared)
{
	struct lease *owner = held(one, CORES(3));
	struct lease *guest;

	assert_true(lease_exclusive(owner));
	end(held(two, ANY));
	assert_false(lease_exclusive(owner));
	guest = held(two, ANY);
	end(owner);
	assert_false(lease_exclusive(guest));
	end(guest);
	assert_true(lease_exclusive(held(two, ANY)));
}

UNIT_TEST(a_default_box_shares_with_an_owner_only_as_the_last_resort)
{
	struct lease *owner = held(one, CPUSET("0-3"));

	for (int i = 0; i < 5; i++)
		assert_set(lease_cpus(held(two, ANY)), "4");
	assert_true(lease_exclusive(owner));
}

UNIT_TEST(a_lease_takes_both_threads_of_its_core)
{
	struct lease *owner = held(one, CPUSET("0"));
	struct lease *sibling = waiting(two, CPUSET("1"));

	assert_true(lease_exclusive(owner));
	end(owner);
	assert_true(readable(leases_fd(two), 0));
	assert_true(await(two, sibling));
	assert_true(lease_exclusive(sibling));
}

UNIT_TEST(an_owner_waits_for_default_boxes_in_its_own_process_too)
{
	struct lease *sharer = held(one, ANY);
	struct lease *owner;

	assert_int_equal(leases_fd(one), -1);
	owner = waiting(one, CORES(3));
	end(sharer);
	assert_true(await(one, owner));
	assert_set(lease_cpus(owner), "0,2,4");
}

UNIT_TEST(small_owners_do_not_overtake_a_large_one)
{
	struct lease *running = held(one, CORES(1)), *large = waiting(two, CORES(3));
	struct lease *small = waiting(one, CORES(1));

	end(running);
	assert_int_equal(lease_try(small), -EAGAIN);
	assert_true(await(two, large));
	end(large);
	assert_true(await(one, small));
}

UNIT_TEST(only_the_head_of_a_long_line_hears_the_bell)
{
	struct lease *owner = held(one, CORES(3)), *line[20], *last;

	for (size_t i = 0; i < LENGTH(line); i++)
		line[i] = waiting(one, CORES(3));
	last = waiting(two, CORES(3));
	assert_int_equal(watch_count(), 1);
	end(owner);
	for (size_t i = 0; i < LENGTH(line); i++) {
		assert_true(await(one, line[i]));
		if (i + 1 < LENGTH(line))
			assert_int_equal(lease_try(line[i + 1]), -EAGAIN);
		leases_drain(two);
		assert_int_equal(lease_try(last), -EAGAIN);
		end(line[i]);
	}
	assert_int_equal(watch_count(), 2);
	assert_true(await(two, last));
	leases_drain(one);
	leases_drain(one);
	assert_int_equal(watch_count(), 1);
}

UNIT_TEST(a_long_line_keeps_its_order_though_the_youngest_always_looks_first)
{
	struct lease *owner = held(one, CORES(3)), *line[24];

	for (size_t i = 0; i < LENGTH(line); i++)
		line[i] = waiting(i % 2 ? one : two, CORES(3));
	for (size_t next = 0; next < LENGTH(line); next++) {
		end(owner);
		end(waiting(one, CORES(1)));
		for (size_t i = LENGTH(line) - 1; i > next; i--) {
			leases_drain(i % 2 ? one : two);
			assert_int_equal(lease_try(line[i]), -EAGAIN);
		}
		assert_int_equal(lease_try(line[next]), 0);
		owner = line[next];
	}
}

UNIT_TEST(the_turn_of_dead_waiters_goes_to_the_next_in_line)
{
	struct lease *owner = held(one, CORES(3)), *next;
	const pid_t dead[] = {stopped_process_with(CORES(3), -EAGAIN),
			      stopped_process_with(CORES(3), -EAGAIN)};

	next = waiting(two, CORES(3));
	kill_and_reap(dead[0]);
	kill_and_reap(dead[1]);
	end(owner);
	waiting(one, CORES(1));
	assert_int_equal(lease_try(next), 0);
}

UNIT_TEST(the_second_in_line_hears_the_bell_though_many_came_and_went_between)
{
	held(one, CORES(3));
	waiting(one, CORES(3));
	for (int i = 0; i < 20; i++)
		end(waiting(one, CORES(3)));
	waiting(two, CORES(3));
	assert_int_equal(watch_count(), 2);
}

UNIT_TEST(a_waiter_behind_one_that_is_no_longer_tried_is_woken)
{
	struct lease *younger;

	held(two, CORES(3));
	waiting(one, CORES(3));
	younger = waiting(one, CORES(3));
	for (int i = 0; i < 2; i++) {
		assert_true(readable(leases_fd(one), PATIENCE_MS));
		leases_drain(one);
		assert_int_equal(lease_try(younger), -EAGAIN);
	}
}

UNIT_TEST(a_waiter_delays_only_those_that_want_its_cores)
{
	struct lease *large, *behind;

	held(one, CPUSET("0"));
	large = waiting(two, CPUSET("0-3"));
	assert_set(lease_cpus(held(one, CORES(1))), "4");
	behind = waiting(one, CPUSET("2"));
	end(large);
	assert_int_equal(lease_try(behind), 0);
}

UNIT_TEST(default_boxes_keep_off_the_cores_that_are_awaited)
{
	struct lease *running = held(one, CPUSET("0")), *owner = waiting(two, CPUSET("0-3"));

	assert_set(lease_cpus(held(one, ANY)), "4");
	assert_set(lease_cpus(held(one, ANY)), "4");
	end(running);
	assert_true(await(two, owner));
	assert_true(lease_exclusive(owner));
}

UNIT_TEST(an_endless_relay_of_default_boxes_does_not_starve_an_owner)
{
	struct lease *sharer = held(one, ANY), *owner = waiting(two, CORES(3));

	for (int i = 0; i < 100 && lease_try(owner) == -EAGAIN; i++) {
		struct lease *next = held(one, ANY);

		end(sharer);
		sharer = next;
	}
	assert_int_equal(lease_try(owner), 0);
	assert_false(lease_exclusive(owner));
}

UNIT_TEST(a_lease_ends_with_its_holder)
{
	pid_t holder = stopped_process_with(CORES(3), 0);
	struct lease *next = waiting(one, CORES(3));

	kill_and_reap(holder);
	assert_true(await(one, next));
	end(next);

	kill_and_reap(stopped_process_with(ANY, 0));
	next = held(one, ANY);
	assert_set(lease_cpus(next), "2");
	assert_true(lease_exclusive(next));
}

UNIT_TEST(a_waiter_that_died_or_was_stopped_blocks_nobody)
{
	struct lease *next;
	pid_t waiter;

	held(one, CPUSET("0"));
	kill_and_reap(stopped_process_with(CORES(3), -EAGAIN));
	end(held(two, CORES(2)));

	waiter = stopped_process_with(CORES(3), -EAGAIN);
	next = *slot_of(NULL) = new_lease(two, CORES(2));
	assert_true(await(two, next));
	kill_and_reap(waiter);
}

UNIT_TEST(a_child_that_inherited_the_descriptor_prolongs_no_lease)
{
	struct lease *owner = held(one, CORES(3));
	pid_t child = fork_child();

	if (child == 0)
		_exit(pause());
	end(owner);
	held(two, CORES(3));
	kill_and_reap(child);
}

UNIT_TEST(a_table_full_of_rubbish_heals)
{
	AUTO_CLOSE int fd = openat(rundir_fd(), LEASE_FILE_NAME, O_WRONLY | O_CLOEXEC);
	char rubbish[4096];

	memset(rubbish, 0xa5, sizeof rubbish);
	assert_int_equal(write(fd, rubbish, sizeof rubbish), sizeof rubbish);
	assert_true(lease_exclusive(held(one, CORES(3))));
	waiting(two, CORES(1));
}

struct tally {
	_Atomic int boxes[6], owners[6];
};

/* Fails if two owners meet, or if a box that met another calls itself exclusive. */
static bool race(struct tally *tally, unsigned seed)
{
	struct leases *leases = open_leases();
	bool good = true;

	for (int round = 0; round < 300 && good; round++) {
		uint32_t cores = (uint32_t)rand_r(&seed) % 4;
		struct lease *lease = new_lease(leases, CORES(cores));
		bool met = false;

		good = await(leases, lease);
		FOR_EACH_CPU (cpu, lease_cpus(lease)) {
			met |= tally->boxes[cpu]++ > 0;
			good &= cores == 0 || tally->owners[cpu]++ == 0;
		}
		sched_yield();
		FOR_EACH_CPU (cpu, lease_cpus(lease)) {
			met |= --tally->boxes[cpu] > 0;
			tally->owners[cpu] -= cores > 0;
		}
		good &= !(met && lease_exclusive(lease));
		lease_free(lease);
	}
	return good;
}

UNIT_TEST(racing_processes_all_finish_and_never_claim_a_shared_core_as_exclusive)
{
	const unsigned racers = 6;
	struct tally *tally = mmap(NULL, sizeof *tally, PROT_READ | PROT_WRITE,
				   MAP_SHARED | MAP_ANONYMOUS, -1, 0);
	int status;

	assert_ptr_not_equal(tally, MAP_FAILED);
	for (unsigned i = 0; i < racers; i++)
		if (fork_child() == 0)
			_exit(!race(tally, i));
	for (unsigned i = 0; i < racers; i++) {
		assert_true(wait(&status) > 0);
		assert_int_equal(status, 0);
	}
	munmap(tally, sizeof *tally);
}

UNIT_TEST(the_caller_is_described_by_its_affinity)
{
	struct caller caller;
	cpu_set_t affinity;

	assert_int_equal(caller_get(&caller), 0);
	assert_int_equal(sched_getaffinity(0, sizeof affinity, &affinity), 0);
	assert_true(CPU_EQUAL(&caller.cpus, &affinity));
	assert_true(CPU_ISSET(caller.current_cpu, &affinity));
	assert_true(CPU_COUNT(&caller.nodes) > 0);
}

static int set_up(void **state __attribute__((unused)))
{
	one = open_leases();
	two = open_leases();
	return 0;
}

static int tear_down(void **state __attribute__((unused)))
{
	for (size_t i = 0; i < LENGTH(made); i++)
		lease_free(pointer_take(&made[i]));
	leases_close(one);
	leases_close(two);
	return unlinkat(rundir_fd(), LEASE_FILE_NAME, 0);
}

#define LEASE_TEST(name) cmocka_unit_test_setup_teardown(name, set_up, tear_down)

int main(void)
{
	const struct CMUnitTest tests[] = {
		LEASE_TEST(default_boxes_spread_out_and_then_share_the_least_busy_core),
		LEASE_TEST(both_boxes_remember_that_they_shared),
		LEASE_TEST(a_default_box_shares_with_an_owner_only_as_the_last_resort),
		LEASE_TEST(a_lease_takes_both_threads_of_its_core),
		LEASE_TEST(an_owner_waits_for_default_boxes_in_its_own_process_too),
		LEASE_TEST(small_owners_do_not_overtake_a_large_one),
		LEASE_TEST(only_the_head_of_a_long_line_hears_the_bell),
		LEASE_TEST(a_long_line_keeps_its_order_though_the_youngest_always_looks_first),
		LEASE_TEST(the_turn_of_dead_waiters_goes_to_the_next_in_line),
		LEASE_TEST(the_second_in_line_hears_the_bell_though_many_came_and_went_between),
		LEASE_TEST(a_waiter_behind_one_that_is_no_longer_tried_is_woken),
		LEASE_TEST(a_waiter_delays_only_those_that_want_its_cores),
		LEASE_TEST(default_boxes_keep_off_the_cores_that_are_awaited),
		LEASE_TEST(an_endless_relay_of_default_boxes_does_not_starve_an_owner),
		LEASE_TEST(a_lease_ends_with_its_holder),
		LEASE_TEST(a_waiter_that_died_or_was_stopped_blocks_nobody),
		LEASE_TEST(a_child_that_inherited_the_descriptor_prolongs_no_lease),
		LEASE_TEST(a_table_full_of_rubbish_heals),
		LEASE_TEST(racing_processes_all_finish_and_never_claim_a_shared_core_as_exclusive),
		LEASE_TEST(the_caller_is_described_by_its_affinity),
	};
	char directory[] = "/tmp/stint-leases-XXXXXX";
	int failed;

	if (!mkdtemp(directory) || setenv("STINT_RUNTIME_DIR", directory, 1) < 0)
		return 1;
	failed = cmocka_run_group_tests(tests, NULL, NULL);
	return rmdir(directory) < 0 || failed;
}
