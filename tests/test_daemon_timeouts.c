/* What stintd does after a long time, on a build whose clocks the test can put forward. */
#include "daemon/clocks.h"
#include "daemon/tenants.h"

/* Longer than the daemon takes to look at the time. */
#define TWO_TICKS MS(250)

static struct run *steered_start(const char *config)
{
	return daemon_start_from("$BUILD/tests/stintd-steered", config);
}

static void put_clock_ahead(int seconds)
{
	shell_ok("truncate -s %d " CLOCK_SECONDS_AHEAD, seconds);
}

TEST(a_box_whose_init_was_stopped_ends_30_s_after_its_limit)
{
	struct run *daemon = steered_start(""), *holder = holder_as(ADA, "-t 100s");
	const pid_t init = init_of(daemon), program = child_of(init, 0);

	signal_descendant(init, SIGSTOP);
	put_clock_ahead(110);
	sleep_ns(TWO_TICKS);
	expect_true(!has_ended(holder) && !process_is_dead(program));
	put_clock_ahead(130);
	WAIT_UNTIL(has_ended(holder));
	expect_verdict(finish(holder), "error", 125);
	expect_contains(holder->err, "whose init was stopped");
	WAIT_UNTIL(process_is_dead(program) && process_is_dead(init));
	assert_int_equal(job_count(ADA), 0);
}

TEST(a_question_is_awaited_for_10_s_and_a_queued_job_for_ever)
{
	struct run *silent, *waiter;
	uint64_t began;

	steered_start("[default]\nboxes = 1");
	holder_as(ADA, "");
	waiter = waiter_as(ADA, "true");
	began = clock_now();
	silent = client_start_as(ADA, "silence -");
	await_output(silent, "ready");
	/* Connections are accepted in order. */
	status_as(ADA);
	put_clock_ahead(5);
	sleep_ns(TWO_TICKS);
	expect_true(!has_ended(silent) || clock_now() - began >= 5 * STINT_SEC);
	put_clock_ahead(10);
	expect_contains(finish(silent)->out, "waited 10 s for a question");
	expect_true(!has_ended(waiter));
}

static bool is_refused(const char *command)
{
	return strstr(shell("%s $STINT %s", as(ADA), command)->err, "you ask stintd too much");
}

/* Every question then seems to take the daemon most of a second. */
static void start_slow_daemon(void)
{
	steered_start("[default]\nmemory = 64M");
	shell_ok("truncate -s 20000 " CLOCK_CPU_FACTOR);
}

TEST(a_flood_of_status_questions_is_refused_for_a_while_and_costs_no_job)
{
	start_slow_daemon();
	WAIT_UNTIL(is_refused("status"));
	box_ok_as(ADA, "true");
	status_as(BEN);
	put_clock_ahead(2);
	status_as(ADA);
}

TEST(a_flood_of_refused_jobs_is_refused_and_jobs_that_run_cost_nothing)
{
	start_slow_daemon();
	for (int i = 0; i < 3; i++)
		box_ok_as(ADA, "true");
	WAIT_UNTIL(is_refused("run -m 65M true"));
	box_ok_as(BEN, "true");
	status_as(ADA);
}

TEST(questions_that_are_given_up_count_as_a_flood)
{
	start_slow_daemon();
	WAIT_UNTIL(finish(client_start_as(ADA, "give-up -"))->status == 0 &&
		   is_refused("run true"));
}

int main(void)
{
	return tenants_main(tests_main);
}
