/* The tuning cache, shared by processes and threads that may die at any moment. */
#include <pthread.h>
#include <stdatomic.h>
#include <sys/time.h>

#include "cache_support.h"

static const struct stint_cache_key wanted = STINT_INIT(stint_cache_key, .name = "wanted");

static void unmap(void *counter)
{
	munmap(counter, sizeof(atomic_int));
}

static atomic_int *shared_counter(void)
{
	atomic_int *counter = mmap(NULL, sizeof *counter, PROT_READ | PROT_WRITE,
				   MAP_SHARED | MAP_ANONYMOUS, -1, 0);

	defer(unmap, counter);
	return counter;
}

/* What a child or a thread does, with a handle that it was given or else with its own. */
struct errand {
	int (*work)(stint_cache *cache, atomic_int *counter);
	stint_cache *cache;
	atomic_int *counter;
};

static void *perform(void *data)
{
	const struct errand *errand = data;
	stint_cache *cache = errand->cache;

	if ((!cache && cache_try_open(&cache) < 0) || errand->work(cache, errand->counter) < 0) {
		fprintf(stderr, "%s\n", stint_last_error());
		return data;
	}
	return NULL;
}

static pid_t start_child(struct errand errand)
{
	const pid_t pid = fork();

	if (pid == 0)
		_exit(perform(&errand) != NULL);
	expect_at_least(pid, 1);
	return pid;
}

static int status_of(pid_t pid)
{
	int status = -1;

	waitpid(pid, &status, 0);
	return status;
}

static void kill_child(pid_t pid)
{
	expect_true(signal_descendant(pid, SIGKILL));
	expect_result(status_of(pid), SIGKILL);
}

static void run_children(struct errand errand, int count)
{
	for (int i = 0; i < count; i++)
		start_child(errand);
	for (int i = 0; i < count; i++)
		expect_result(status_of(-1), 0);
}

static void run_threads(struct errand errand)
{
	pthread_t threads[4];
	void *failed;

	for (size_t i = 0; i < LENGTH(threads); i++)
		expect_result(pthread_create(&threads[i], NULL, perform, &errand), 0);
	for (size_t i = 0; i < LENGTH(threads); i++) {
		pthread_join(threads[i], &failed);
		expect_true(!failed);
	}
}

static int sum(struct stint_value *kept, const void *offered, size_t size, void *data)
{
	(void)size, (void)data;
	*(int *)kept->data += *(const int *)offered;
	return 1;
}

static int add_one(stint_cache *cache)
{
	return stint_cache_put(
		cache, KEY(.name = "sum", .join = sum),
		ENTRY(.verdict = STINT_OK, .data = &(int){1}, .data_size = sizeof(int)));
}

static int stored_sum(stint_cache *cache)
{
	return *(const int *)entry_at(cache, KEY(.name = "sum"))->data;
}

static int add_fifty(stint_cache *cache, atomic_int *counter)
{
	int r = 0;

	(void)counter;
	for (int i = 0; r >= 0 && i < 50; i++)
		r = add_one(cache);
	return r;
}

TEST(many_processes_make_the_cache_at_once_and_lose_no_join)
{
	run_children((struct errand){.work = add_fifty}, 16);
	expect_result(stored_sum(cache_open()), 16 * 50);
}

TEST(one_handle_serves_threads_and_forked_children)
{
	const struct errand errand = {.work = add_fifty, .cache = cache_open()};

	run_threads(errand);
	run_children(errand, 4);
	expect_result(stored_sum(errand.cache), 8 * 50);
}

static int add_for_ever(stint_cache *cache, atomic_int *committed)
{
	int r;

	while ((r = add_one(cache)) >= 0)
		++*committed;
	return r;
}

TEST(kill_9_loses_nothing_that_was_committed)
{
	const struct errand errand = {.work = add_for_ever, .counter = shared_counter()};
	const int kills = rounds(20);

	for (int i = 0; i < kills; i++) {
		const int goal = *errand.counter + 1 + 37 * i;
		const pid_t writer = start_child(errand);

		WAIT_UNTIL(*errand.counter >= goal);
		kill_child(writer);
	}
	expect_between(stored_sum(cache_open()), *errand.counter, *errand.counter + kills);
	expect_equal(shell_ok("sqlite3 " DATABASE " 'pragma integrity_check'"), "ok\n");
}

TEST(a_child_goes_on_writing_after_its_parent_has_closed_the_cache)
{
	struct errand errand = {.work = add_for_ever, .counter = shared_counter()};
	pid_t writer;
	int goal;

	expect_success(cache_try_open(&errand.cache));
	expect_result(put_text(errand.cache, &wanted, "in use"), 1);
	writer = start_child(errand);
	WAIT_UNTIL(*errand.counter > 0);
	stint_cache_close(errand.cache);
	goal = *errand.counter + 100;
	WAIT_UNTIL(*errand.counter > goal);
	kill_child(writer);
	expect_between(stored_sum(cache_open()), *errand.counter, *errand.counter + 1);
}

static void open_during_fork(void *cache)
{
	if (cache_try_open(cache) < 0)
		fprintf(stderr, "%s\n", stint_last_error());
}

/* A hook stands for another thread, whose turn can come at the same moment. */
TEST(a_child_inherits_no_connection_that_was_opened_during_its_fork)
{
	stint_cache *cache = NULL;
	pid_t child;

	expect_success(stint_fork_register(&cache, open_during_fork, NULL, NULL));
	child = fork();
	if (child == 0)
		_exit(strstr(file_text("/proc/self/maps"), DATABASE) ||
		      put_text(cache, &wanted, "the child's") != 1);
	expect_success(stint_fork_unregister(&cache));
	defer(cache_close, cache);
	expect_result(status_of(child), 0);
	expect_equal(held_at(cache, &wanted), "the child's");
}

static void ignore(int number)
{
	(void)number;
}

static int put_under_a_timer(stint_cache *cache, atomic_int *unused)
{
	(void)unused;
	signal(SIGALRM, ignore);
	setitimer(ITIMER_REAL, &(struct itimerval){{0, 100}, {0, 100}}, NULL);
	return put_text(cache, &wanted, "waited");
}

TEST(signals_do_not_shorten_the_wait_for_another_writer)
{
	need_program("/usr/bin/sqlite3");
	stint_cache *cache = cache_open();
	struct run *rival = shell_start(
		"sqlite3 " DATABASE " 'BEGIN IMMEDIATE' '.shell echo locked; sleep 0.4' COMMIT");

	await_output(rival, "locked");
	expect_result(status_of(start_child((struct errand){put_under_a_timer, cache, NULL})), 0);
	expect_status(finish(rival), 0);
	expect_equal(held_at(cache, &wanted), "waited");
}

/* Two copies in one process would drop each other's locks on the database. */
TEST(a_program_with_its_own_sqlite_gets_no_second_copy)
{
	need_program("/usr/bin/cc");
	skip_unless(*shell_ok("cc -print-file-name=libsqlite3.a") == '/', "no static SQLite");
	skip_unless(!*shell("ldd $BUILD/lib/libstint.so | grep asan")->out,
		    "a sanitized library needs a sanitized host");
	file_write("own.c",
		   "#include <sqlite3.h>\n#include <stint.h>\n"
		   "int main(void) { stint_cache *cache;\n"
		   "return stint_cache_open(0, &cache) < 0 || sqlite3_memory_used() == 0; }\n");
	shell_ok("cc -I$BUILD/include own.c -L$BUILD/lib -Wl,-rpath,$BUILD/lib -lstint "
		 "-l:libsqlite3.a -lm && XDG_CACHE_HOME=$PWD ./a.out");
}

TEST(an_entry_with_a_later_versions_field_is_refused)
{
	stint_cache *cache = cache_open();
	struct {
		struct stint_cache_entry known;
		uint64_t unknown;
	} later = {.known = {.size = sizeof later, .verdict = STINT_OK}, .unknown = 1};

	expect_refusal(stint_cache_put(cache, &wanted, &later.known), E2BIG, "too old");
	later.unknown = 0;
	expect_result(stint_cache_put(cache, &wanted, &later.known), 1);
}

static int measure_unless_known(stint_cache *cache, atomic_int *measurements)
{
	CLEANUP(stint_cache_entry_release)
	struct stint_cache_entry entry = STINT_INIT(stint_cache_entry);
	stint_claim *claim = NULL;
	int r = stint_cache_claim(cache, &wanted, true, &entry, &claim);

	if (r != 0)
		return r < 0 || entry.data_size != strlen("measured") ? -1 : 0;
	++*measurements;
	sleep_ns(MS(50));
	r = put_text(cache, &wanted, "measured");
	stint_claim_free(claim);
	return r;
}

TEST(callers_that_want_a_key_at_once_share_one_measurement)
{
	struct errand errand = {.work = measure_unless_known, .counter = shared_counter()};

	run_children(errand, 8);
	expect_result(*errand.counter, 1);
	errand.cache = cache_open();
	expect_result(stint_cache_forget(errand.cache, &wanted), 1);
	run_threads(errand);
	expect_result(*errand.counter, 2);
}

/* Leaves a child, which must not keep the claim alive. */
static int claim_and_hang(stint_cache *cache, atomic_int *orphan)
{
	stint_claim *claim;

	if (stint_cache_claim(cache, &wanted, false, ENTRY(), &claim) != 0)
		return -1;
	if (fork() == 0) {
		stint_claim_free(claim);
		*orphan = getpid();
	}
	return pause();
}

TEST(a_waiter_takes_over_from_a_claimant_that_dies)
{
	stint_cache *cache = cache_open();
	atomic_int *orphan = shared_counter(), *measurements = shared_counter();
	const pid_t claimant = start_child((struct errand){claim_and_hang, cache, orphan});
	stint_claim *claim = NULL;
	pid_t waiter;

	WAIT_UNTIL(*orphan);
	expect_refusal(stint_cache_claim(cache, &wanted, false, ENTRY(), &claim), EBUSY, "wanted");
	waiter = start_child((struct errand){measure_unless_known, cache, measurements});
	sleep_ns(MS(50));
	expect_result(*measurements, 0);
	kill_child(claimant);
	WAIT_UNTIL(*measurements == 1);
	expect_result(status_of(waiter), 0);
	expect_equal(held_at(cache, &wanted), "measured");
	kill_child(*orphan);
}

TEST(a_claim_holds_only_its_key_and_can_be_given_up)
{
	stint_cache *cache = cache_open(), *other = cache_open();
	stint_claim *claim = NULL, *second = NULL;

	expect_result(stint_cache_claim(cache, &wanted, true, ENTRY(), &claim), 0);
	expect_result(stint_cache_claim(cache, &wanted, false, ENTRY(), &second), -EBUSY);
	expect_refusal(stint_cache_claim(cache, &wanted, true, ENTRY(), &second), EDEADLK,
		       "already");
	expect_result(stint_cache_claim(other, &wanted, false, ENTRY(), &second), -EBUSY);
	expect_result(stint_cache_claim(other, KEY(.name = "else"), false, ENTRY(), &second), 0);
	stint_claim_free(second);
	stint_claim_free(claim);

	expect_result(stint_cache_claim(other, &wanted, false, ENTRY(), &claim), 0);
	put_text(other, &wanted, "known");
	expect_result(stint_cache_claim(cache, &wanted, false, entry_new(), &second), 1);
	expect_true(!second);
	stint_claim_free(claim);
}

TEST(an_open_handle_goes_on_after_a_clear)
{
	stint_cache *cache = cache_open();

	expect_result(add_fifty(cache, NULL), 1);
	expect_equal(shell_ok(CACHE_COMMAND("clear")), "removed 1 entry\n");
	expect_result(add_one(cache), 1);
	expect_result(stored_sum(cache), 1);
}

int main(void)
{
	return tests_main();
}
