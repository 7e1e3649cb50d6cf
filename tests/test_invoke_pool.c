/* Many workers, threads, calls that do not wait, spares and forks. */
#include "support/functions.h"

#include <glob.h>
#include <poll.h>
#include <pthread.h>
#include <stdatomic.h>
#include <sys/wait.h>

static void free_pending(void *pending)
{
	stint_pending_free(pending);
}

static stint_pending *start(stint_invoker *invoker, const char *name, int64_t input,
			    int64_t timeout_ns)
{
	stint_pending *pending;

	expect_success(stint_invoke_start(invoker,
					  INVOCATION(.name = name, .input = &input,
						     .input_size = sizeof input,
						     .timeout_ns = (uint64_t)timeout_ns),
					  &pending));
	defer(free_pending, pending);
	return pending;
}

static struct stint_result *await(stint_pending *pending)
{
	struct stint_result *result = result_new();

	expect_success(stint_pending_wait(pending, (uint64_t)slow_ms(20000), result));
	return result;
}

/* Returns once the function runs. The caller frees it. */
static stint_pending *start_waiter(stint_invoker *invoker)
{
	stint_pending *pending;
	void *begun;

	expect_success(stint_shared_new(invoker, sizeof(int64_t), true, &begun));
	expect_success(stint_invoke_start(invoker,
					  INVOCATION(.name = "wait_for_ever", .output = begun,
						     .output_capacity = sizeof(int64_t)),
					  &pending));
	WAIT_UNTIL(*(volatile int64_t *)begun);
	return pending;
}

static atomic_int next_number, right_answers;

static void *call_many(void *invoker)
{
	for (int i = 0; i < rounds(500); i++) {
		struct stint_result result = STINT_INIT(stint_result);
		const int64_t number = next_number++;

		if (number % 97 == 0)
			right_answers += stint_invoke(invoker, "wait_for_ever", NULL, 0, MS(1),
						      &result) == 0 &&
					 result.verdict == STINT_TIME;
		else
			right_answers += stint_invoke(invoker, "echo", &number, sizeof number, 0,
						      &result) == 0 &&
					 result.verdict == STINT_OK &&
					 *(const int64_t *)result.data == number;
		stint_result_release(&result);
	}
	return NULL;
}

TEST(threads_share_a_pool)
{
	stint_invoker *invoker = invoker_open(NULL, OPTIONS(.workers = 3));
	pthread_t threads[8];

	for (size_t i = 0; i < LENGTH(threads); i++)
		assert_int_equal(pthread_create(&threads[i], NULL, call_many, invoker), 0);
	for (size_t i = 0; i < LENGTH(threads); i++)
		pthread_join(threads[i], NULL);
	assert_int_equal(right_answers, LENGTH(threads) * rounds(500));
}

TEST(workers_have_a_core_each)
{
	need_cores(2);
	stint_invoker *invoker = invoker_open(SPEC(.cores = 1), OPTIONS(.workers = 2));
	stint_pending *one = start(invoker, "nap", slow_ms(300), 0),
		      *other = start(invoker, "nap", slow_ms(300), 0);

	assert_int_not_equal(number_of(await(one)), number_of(await(other)));
}

TEST(each_successor_has_the_same_core)
{
	stint_invoker *invoker = invoker_open(SPEC(.cores = 1), NULL);
	const int64_t cpu = number_of(invoke(invoker, "cpus", 0, 0));

	expect_at_least(cpu, 0);
	for (int i = 0; i < 5; i++) {
		expect_result(invoke(invoker, "wait_for_ever", 0, MS(1)), STINT_TIME);
		assert_int_equal(number_of(invoke(invoker, "cpus", 0, 0)), cpu);
	}
}

TEST(an_invoker_keeps_its_cores_through_a_crash)
{
	stint_invoker *invoker =
		invoker_open(SPEC(.cores = STINT_CORES_ALL), OPTIONS(.no_spare = true));
	stint_job *rival = library_start(supervisor_open(), WORDS("true"), SPEC(.cores = 1));

	assert_int_equal(stint_wait(rival, slow_ms(30), report_new()), -EAGAIN);
	expect_result(invoke(invoker, "die", SIGKILL, 0), STINT_SIGNAL);
	expect_result(invoke(invoker, "count", 0, 0), STINT_OK);
	assert_int_equal(stint_wait(rival, slow_ms(30), report_new()), -EAGAIN);
}

static int tell_cpus(stint_call *call, void *data)
{
	cpu_set_t set;

	(void)call, (void)data;
	if (!getenv("SET_UP_TELLS") || sched_getaffinity(0, sizeof set, &set) < 0)
		return 0;
	for (int cpu = 0; cpu < CPU_SETSIZE; cpu++)
		if (CPU_ISSET(cpu, &set))
			printf("<%d>", cpu);
	return puts("") < 0;
}

TEST(a_spares_set_up_takes_no_time_from_a_call)
{
	need_cores(2);
	const int told = capture_open();
	stint_invoker *invoker =
		invoker_open(SPEC(.env = WORDS("SET_UP_TELLS=1"), .stdout_fd = told), NULL);
	const char *cpu = format("<%jd>", (intmax_t)number_of(invoke(invoker, "cpus", 0, 0)));
	/* The first spare has no call to disturb. */
	const char *first_two = format("%s\n%s\n", cpu, cpu), *third;

	WAIT_UNTIL(streq(fd_text(told), first_two));
	invoke(invoker, "retire", 0, 0);
	WAIT_UNTIL(strchr(third = fd_text(told) + strlen(first_two), '\n'));
	expect_contains(third, "<");
	expect_lacks(third, cpu);
}

TEST(workers_that_hold_every_core_are_replaced_too)
{
	stint_invoker *invoker = invoker_open(SPEC(.cores = STINT_CORES_ALL, .smt = true), NULL);

	for (int i = 0; i < 4; i++) {
		expect_result(invoke(invoker, "wait_for_ever", 0, MS(1)), STINT_TIME);
		assert_int_equal(number_of(invoke(invoker, "count", 0, 0)), 1);
	}
}

TEST(calls_that_do_not_wait_keep_their_order_and_their_deadlines)
{
	stint_invoker *invoker = invoker_open(NULL, NULL);
	stint_pending *late = start(invoker, "wait_for_ever", 0, slow_ms(200));
	stint_pending *counts[] = {start(invoker, "count", 0, slow_ms(100)),
				   start(invoker, "count", 0, 0)};
	struct pollfd event = {.fd = stint_pending_fd(late), .events = POLLIN};

	assert_int_equal(stint_pending_wait(late, 0, result_new()), -EAGAIN);
	assert_int_equal(poll(&event, 1, -1), 1);
	expect_result(await(late), STINT_TIME);
	assert_int_equal(stint_pending_wait(late, 0, result_new()), -EALREADY);
	assert_int_equal(number_of(await(counts[1])), 2);
	assert_int_equal(number_of(await(counts[0])), 1);
	assert_int_equal(
		stint_pending_wait(start(invoker, "absent", 0, 0), STINT_FOREVER, result_new()),
		-ENOENT);
	expect_contains(stint_last_error(), "absent");
}

TEST(the_caller_can_kill_a_worker_or_drop_a_call)
{
	stint_invoker *invoker = invoker_open(NULL, NULL);
	stint_pending *pending = start_waiter(invoker);

	expect_success(stint_invoker_kill(invoker));
	expect_result(await(pending), STINT_CANCELLED);
	stint_pending_free(pending);
	assert_int_equal(number_of(invoke(invoker, "count", 0, 0)), 1);
	expect_success(stint_invoker_kill(invoker));
	assert_int_equal(number_of(invoke(invoker, "count", 0, 0)), 1);
	stint_pending_free(start_waiter(invoker));
	assert_int_equal(number_of(invoke(invoker, "count", 0, 0)), 1);
}

TEST(freeing_the_invoker_cancels_its_calls_and_frees_its_cores)
{
	stint_supervisor *supervisor = supervisor_open();
	stint_invoker *invoker;

	expect_success(stint_invoker_new(supervisor, SPEC(.cores = STINT_CORES_ALL), &invoker));
	stint_pending *running = start_waiter(invoker), *queued = start(invoker, "count", 0, 0);

	stint_invoker_free(invoker);
	expect_result(await(running), STINT_CANCELLED);
	expect_result(await(queued), STINT_CANCELLED);
	stint_pending_free(running);
	expect_ending(library_run(supervisor, WORDS("true"), SPEC(.cores = STINT_CORES_ALL)),
		      STINT_OK);
}

TEST(a_dead_supervisor_is_an_error)
{
	stint_invoker *invoker = invoker_open(NULL, NULL);
	stint_pending *pending = start_waiter(invoker);

	signal_descendant(child_of(getpid(), 0), SIGKILL);
	assert_int_equal(stint_pending_wait(pending, STINT_FOREVER, result_new()), -EPIPE);
	stint_pending_free(pending);
	WAIT_UNTIL(stint_invoke(invoker, "count", NULL, 0, 0, result_new()) == -EPIPE);
	expect_no_processes();
}

static bool child_is_on_its_own(stint_supervisor *supervisor, stint_invoker *invoker,
				stint_pending *pending)
{
	struct stint_result result = STINT_INIT(stint_result);
	const bool refused = stint_invoke(invoker, "count", NULL, 0, 0, &result) == -ECHILD &&
			     stint_invoker_kill(invoker) == -ECHILD;

	stint_pending_free(pending);
	stint_invoker_free(invoker);
	stint_close(supervisor);
	return refused && stint_open(NULL, &supervisor) == 0 &&
	       stint_invoker_new(supervisor, NULL, &invoker) == 0 &&
	       stint_invoke(invoker, "count", NULL, 0, 0, &result) == 0 &&
	       *(const int64_t *)result.data == 1;
}

TEST(a_fork_leaves_its_parents_workers_alone_and_can_have_its_own)
{
	stint_supervisor *supervisor = supervisor_open();
	stint_invoker *invoker;
	int status;

	expect_success(stint_invoker_new(supervisor, NULL, &invoker));
	invoke(invoker, "count", 0, 0);
	stint_pending *pending = start(invoker, "nap", slow_ms(200), 0);

	sleep_ns(slow_ms(20));
	const pid_t child = fork();

	if (child == 0)
		_exit(!child_is_on_its_own(supervisor, invoker, pending));
	assert_int_equal(waitpid(child, &status, 0), child);
	assert_int_equal(status, 0);
	expect_result(await(pending), STINT_OK);
	assert_int_equal(number_of(invoke(invoker, "count", 0, 0)), 2);
	stint_invoker_free(invoker);
}

TEST(a_fork_does_not_keep_its_parents_workers_alive)
{
	int hold[2], told[2];
	pid_t caller, supervisor;

	assert_return_code(pipe2(hold, O_CLOEXEC) | pipe2(told, O_CLOEXEC), errno);
	caller = fork();
	if (caller == 0) {
		stint_supervisor *handle;
		stint_invoker *invoker;

		close(hold[1]);
		if (stint_open(NULL, &handle) < 0 || stint_invoker_new(handle, NULL, &invoker) < 0)
			_exit(1);
		supervisor = child_of(getpid(), 0);
		_exit(fork() == 0 ? read(hold[0], &caller, 1) < 0
				  : write(told[1], &supervisor, sizeof supervisor) < 0);
	}
	close(told[1]);
	close(hold[0]);
	assert_int_equal(read(keep_fd(told[0]), &supervisor, sizeof supervisor), sizeof supervisor);
	WAIT_UNTIL(process_is_dead(supervisor));
	close(hold[1]);
	expect_no_processes();
}

static size_t count_descriptors(void)
{
	glob_t found;
	size_t count;

	assert_int_equal(glob("/proc/self/fd/*", GLOB_NOSORT, NULL, &found), 0);
	count = found.gl_pathc;
	globfree(&found);
	return count;
}

TEST(many_deaths_leave_no_descriptor_behind)
{
	stint_invoker *invoker = invoker_open(NULL, NULL);
	struct stint_result result = STINT_INIT(stint_result);
	const size_t before = count_descriptors();

	for (int i = 0; i < rounds(200); i++) {
		expect_success(stint_invoke(invoker, "wait_for_ever", NULL, 0, 1000, &result));
		expect_result(&result, STINT_TIME);
		stint_result_release(&result);
	}
	WAIT_UNTIL(count_descriptors() <= before);
}

int main(int argc, char **argv)
{
	stint_register_setup(tell_cpus, NULL);
	functions_register(argc, argv);
	return tests_main();
}
