/* Tasks among themselves: turns, futures, deadlocks and failures. */
#include <stdatomic.h>
#include <sys/eventfd.h>

#include "task_support.h"

#define STEP(...)                                                                                  \
	{                                                                                          \
		.function = __VA_ARGS__                                                            \
	}
#define AWAIT(awaited)                                                                             \
	{                                                                                          \
		.function = await_key, .data = (awaited)                                           \
	}
#define SET(set)                                                                                   \
	{                                                                                          \
		.function = set_key, .data = (set)                                                 \
	}

TEST(ids_follow_the_tree_and_the_oldest_goes_first)
{
	expect_equal(story(NULL, await_steps,
			   STEPS(STEP(await_steps, STEPS(SET("a"), SET("b"))), SET("c"))),
		     "1.2 ok; 1.1.1 ok; 1.1.2 ok; 1.1 ok; 1 ok; ");
}

static int set_each(stint_task *task, void *keys)
{
	FOR_EACH_STRING (key, keys)
		stint_future_set(task, future_at(task, *key), NULL, 0);
	return noted(task, 0);
}

TEST(the_turn_goes_by_age_and_not_by_the_order_of_waking)
{
	expect_equal(
		story(NULL, spawn_steps,
		      STEPS(AWAIT("a"), AWAIT("b"), AWAIT("c"), AWAIT("d"), AWAIT("e"), AWAIT("a"),
			    STEP(set_each, WORDS("d", "b", "e", "a", "c")), SET("z"))),
		"1.7 ok; 1.1 ok; 1.2 ok; 1.3 ok; 1.4 ok; 1.5 ok; 1.6 ok; 1.8 ok; ");
}

struct crowd {
	int limit;
	atomic_int now;
	atomic_bool full, overfull;
};

static int stand_in_crowd(stint_task *task, void *data)
{
	struct crowd *crowd = data;
	const int now = ++crowd->now;
	const uint64_t give_up = clock_now() + MS(10000);

	(void)task;
	crowd->overfull |= now > crowd->limit;
	crowd->full |= now == crowd->limit;
	do
		sleep_ns(MS(1));
	while (!crowd->full && clock_now() < give_up);
	crowd->now--;
	return 0;
}

static int gather_crowd(stint_task *task, void *crowd)
{
	for (int i = 0; i < 24; i++)
		stint_task_spawn(task, NULL, stand_in_crowd, crowd, NULL);
	return 0;
}

TEST(as_many_are_active_as_allowed_and_no_more)
{
	for (uint32_t active = 0; active <= 4; active += 2) {
		struct crowd crowd = {.limit = MAX((int)active, 1)};

		expect_equal(story(TASKS(.active = active), gather_crowd, &crowd), "");
		expect_true(crowd.full && !crowd.overfull);
	}
}

static atomic_int evaluations;
static char numbers[301];

/* Its data points into `numbers`. The sums wrap round. */
static int fibonacci(stint_task *task, void *data)
{
	const ptrdiff_t n = (char *)data - numbers;
	stint_future *parts[2];
	uint64_t sum = n == 1;

	evaluations++;
	for (int i = 0; n > 1 && i < 2; i++) {
		char key[32];

		snprintf(key, sizeof key, "%td", n - 1 - i);
		if (stint_task_spawn_once(task, key, fibonacci, numbers + n - 1 - i, &parts[i]) < 0)
			return -EIO;
	}
	for (int i = 0; n > 1 && i < 2; i++) {
		const void *value;
		size_t size;

		if (stint_await(task, parts[i], &value, &size) < 0 || size != sizeof sum)
			return -EIO;
		sum += *(const uint64_t *)value;
	}
	if (n == 90)
		note("%ju", (uintmax_t)sum);
	return stint_task_return(task, &sum, sizeof sum);
}

TEST(equal_work_runs_once)
{
	for (uint32_t active = 1; active <= 8; active *= 8) {
		evaluations = 0;
		expect_equal(story(TASKS(.active = active), fibonacci, numbers + 300),
			     "2880067194370816120; ");
		expect_between(evaluations, 301, 301);
	}
}

static int keep_least(struct stint_value *kept, const void *offered, size_t size, void *task)
{
	if (*(const int *)offered < 0)
		return stint_task_check(task);
	return *(const int *)offered < *(int *)kept->data ? stint_value_set(kept, offered, size)
							  : 0;
}

static int offer_values(stint_task *task, void *rule)
{
	static const int offers[] = {5, 5, 7, 3, -1};
	const void *first = NULL, *latest = NULL;
	stint_future *best;

	stint_future_new(task, "best", (stint_join *)rule, task, &best);
	for (size_t i = 0; i < LENGTH(offers); i++) {
		const int r = stint_future_set(task, best, &offers[i], sizeof *offers);

		stint_await(task, best, i == 0 ? &first : &latest, NULL);
		note("%d", r);
	}
	note("first %d, latest %d", *(const int *)first, *(const int *)latest);
	return stint_task_spawn_once(task, "best", break_down, NULL, NULL);
}

TEST(a_second_value_is_joined_and_the_first_stays_readable)
{
	expect_equal(story(NULL, offer_values, (void *)keep_least),
		     format("1; 0; 0; 1; %d; first 5, latest 3; ", -EPERM));
	expect_equal(story(NULL, offer_values, NULL), "1; 0; 1; 1; 1; first 5, latest -1; ");
}

TEST(a_deadlock_goes_to_the_oldest_and_names_the_cycle)
{
	expect_equal(
		story(NULL, await_steps,
		      STEPS({await_key, "b", "a"}, {await_key, "c", "b"}, {await_key, "b", "c"})),
		"1 EDEADLK; 1.1 ECANCELED; 1.2 ECANCELED; 1.3 ECANCELED; "
		"EDEADLK: task 1: deadlock: 1.3 (c) -> 1.2 (b) -> 1.3 (c)");
	expect_equal(story(NULL, spawn_steps, STEPS({await_key, "me", "me"})),
		     "1.1 EDEADLK; EDEADLK: task 1.1 (me): deadlock: 1.1 (me) -> 1.1 (me)");
	expect_contains(
		story(TASKS(.active = 4), spawn_steps, STEPS(AWAIT("x"), AWAIT("y"))),
		"task 1.1: deadlock: no task is left to set a future: 1.1 awaits \"x\", 1.2 awaits \"y\"");
}

static int break_cycle(stint_task *task, void *unused)
{
	(void)unused;
	if (await_key(task, (void *)"b") == -EDEADLK)
		return set_key(task, (void *)"a");
	return -EIO;
}

TEST(a_task_can_recover_from_a_deadlock)
{
	expect_equal(
		story(NULL, spawn_steps, STEPS({break_cycle, NULL, "a"}, {await_key, "a", "b"})),
		"1.1 EDEADLK; 1.1 ok; 1.2 ok; ");
}

static int await_descriptor(stint_task *task, void *fd)
{
	return noted(task, stint_await_fd(task, *(int *)fd)) ?: set_key(task, (void *)"read");
}

static void *write_later(void *fd)
{
	sleep_ns(MS(50));
	eventfd_write(*(int *)fd, 1);
	return NULL;
}

TEST(there_is_no_deadlock_while_a_descriptor_is_awaited)
{
	int fd = keep_fd(eventfd(0, 0)), file = keep_fd(open("/proc/self/exe", O_RDONLY)),
	    closed = -1;
	pthread_t writer;
	const char *told;

	pthread_create(&writer, NULL, write_later, &fd);
	told = story(
		NULL, await_steps,
		STEPS(AWAIT("read"), STEP(await_descriptor, &fd), STEP(await_descriptor, &fd)));
	pthread_join(writer, NULL);
	FOR_EACH_STRING (part, WORDS("1.1 ok", "1.2 ok", "1.3 ok", "; 1 ok"))
		expect_contains(told, *part);
	expect_equal(story(NULL, await_descriptor, &file), "1 ok; 1 ok; ");
	expect_contains(story(NULL, await_descriptor, &closed), "EBADF: task 1: cannot await");
}

TEST(the_first_failure_wakes_every_waiter_and_children_unwind_first)
{
	int silent = keep_fd(eventfd(0, 0));

	expect_equal(story(NULL, await_steps,
			   STEPS(AWAIT("never"), STEP(await_descriptor, &silent),
				 {break_down, NULL, "bad"}, SET("unstarted"))),
		     "1.1 ECANCELED; 1.2 ECANCELED; 1 ECANCELED; EDOM: task 1.3 (bad): it broke");
}

TEST(by_option_a_failure_reaches_only_its_dependants)
{
	expect_equal(
		story(TASKS(.keep_going = true), await_steps,
		      STEPS({await_key, "bad", "direct"}, AWAIT("direct"), AWAIT("fine"),
			    {break_down, NULL, "bad"}, SET("fine"), SET("bad"))),
		"1.1 EDOM; 1.2 EDOM; 1.5 ok; 1.3 ok; 1.6 EDOM; 1 ok; EDOM: task 1.4 (bad): it broke");
}

static int compute_until_cancelled(stint_task *task, void *unused)
{
	int r;

	(void)unused;
	while ((r = stint_task_check(task)) == 0)
		sleep_ns(MS(1));
	note("%s", stint_last_error());
	noted(task, stint_task_spawn(task, NULL, break_down, NULL, NULL));
	return r;
}

TEST(an_active_task_learns_of_a_failure_when_it_checks)
{
	expect_equal(
		story(TASKS(.active = 2), await_steps,
		      STEPS(STEP(compute_until_cancelled), STEP(break_down))),
		"cancelled by task 1.2: it broke; 1.1 ECANCELED; 1 ECANCELED; EDOM: task 1.2: it broke");
}

static void log_as_note(const char *line, void *data)
{
	note("%s%s", (const char *)data, line);
}

static int chatter(stint_task *task, void *unused)
{
	(void)unused;
	stint_task_log(task, "tile %d\n\033[2J", 8);
	return -ENOENT;
}

TEST(the_log_has_ids_and_only_text)
{
	expect_equal(
		story(TASKS(.log = log_as_note, .log_data = (void *)">"), spawn_steps,
		      STEPS({chatter, NULL, "talk"})),
		">1: started; >1: ended; >1.1 (talk): started; >1.1 (talk): tile 8\\x0a\\x1b[2J; "
		">1.1 (talk): ended: task 1.1 (talk): No such file or directory; "
		"ENOENT: task 1.1 (talk): No such file or directory");
}

static int descend(stint_task *task, void *depth)
{
	if (--*(int *)depth > 0)
		return stint_task_spawn(task, NULL, descend, depth, NULL);
	note("%zu", strlen(stint_task_id(task)));
	return break_down(task, NULL);
}

TEST(a_deep_id_is_whole_when_asked_for_and_short_in_a_message)
{
	expect_equal(story(NULL, descend, &(int){100000}),
		     "199999; EDOM: task ...1.1.1.1.1.1.1.1.1.1.1.1.1.1.1.1.1.1.1: it broke");
}

struct ring {
	int size, next;
};

static int await_neighbour(stint_task *task, void *data)
{
	struct ring *ring = data;
	char key[16];

	snprintf(key, sizeof key, "%d", ++ring->next % ring->size);
	return stint_await(task, future_at(task, key), NULL, NULL);
}

static int form_ring(stint_task *task, void *data)
{
	struct ring *ring = data;
	char key[16];

	for (int i = 0; i < ring->size; i++) {
		snprintf(key, sizeof key, "%d", i);
		stint_task_spawn_once(task, key, await_neighbour, ring, NULL);
	}
	if (stint_await(task, future_at(task, "0"), NULL, NULL) == -EDEADLK)
		note("%s", stint_last_error());
	set_key(task, (void *)"0");
	return noted(task, stint_await_children(task));
}

TEST(ten_thousand_tasks_can_wait)
{
	struct ring ring = {.size = rounds(10000)};
	const char *told = story(TASKS(.stack_bytes = 256 * KIB), form_ring, &ring);

	skip_unless(!strstr(told, "EAGAIN"), "needs room for 10,000 threads");
	expect_contains(told, "deadlock: 1.1 (0) -> 1.2 (1) -> ");
	expect_contains(told, format("-> %d more -> 1.1 (0); 1 ok; 1 ok; ", ring.size - 6));
	expect_between(ring.next, ring.size, ring.size);
}

static int use_foreign(stint_task *task, void *outer)
{
	void **handles = outer;

	noted(task, stint_task_check(handles[0]));
	noted(task, stint_await(task, handles[1], NULL, NULL));
	return 0;
}

static int misuse(stint_task *task, void *unused)
{
	stint_future *future = future_at(task, NULL);

	noted(task, stint_task_spawn(task, NULL, NULL, unused, NULL));
	noted(task, stint_task_spawn_once(task, NULL, misuse, NULL, NULL));
	noted(task, stint_await(task, NULL, NULL, NULL));
	noted(task, stint_future_set(task, future, NULL, 1));
	noted(task, stint_await_job(task, NULL, NULL));
	return stint_tasks_run(NULL, use_foreign, (void *[]){task, future});
}

TEST(misuse_is_refused)
{
	expect_equal(story(NULL, misuse, NULL),
		     "1 EINVAL; 1 EINVAL; 1 EINVAL; 1 EINVAL; 1 EINVAL; 1 EPERM; 1 EINVAL; ");
	expect_contains(story(&(struct stint_tasks_options){0}, misuse, NULL), "STINT_INIT");
	expect_contains(story(TASKS(.stack_bytes = 1), misuse, NULL), "too small");
	expect_contains(story(TASKS(.stack_bytes = SIZE_MAX / 4), misuse, NULL),
			"task 1: cannot start a thread");
	expect_contains(story(NULL, NULL, NULL), "function is NULL");
}

int main(void)
{
	return tests_main();
}
