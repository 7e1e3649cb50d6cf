/* stint batch as a tenant: no job fails for how many the batch runs at a time. */
#include "batch.h"
#include "daemon/tenants.h"

/* Fails beside another of its kind. */
#define ALONE "'rw': '.', 'command': ['sh', '-c', 'mkdir busy && sleep 0.05 && rmdir busy']"

static void copies(int count, const char *members)
{
	const char *text = "";

	for (int i = 0; i < count; i++)
		text = format("%s{'id': %d, %s}\n", text, i, members);
	jobs(text);
}

static struct run *batch_start_as(uid_t tenant, const char *options)
{
	return shell_start("exec %s $STINT batch %s jobs", as(tenant), options);
}

static const char *batch_ok_as(uid_t tenant, const char *options)
{
	const struct run *run = finish(batch_start_as(tenant, options));

	expect_status(run, 0);
	return run->out;
}

/* /tmp is as large as the memory limit. */
static int64_t default_memory_as(uid_t tenant, const char *options)
{
	copies(2, "'command': ['sh', '-c', 'echo $(($(stat -fc %b*%S /tmp)))']");
	return strtoll(string(result_of(batch_ok_as(tenant, options), "0"), "stdout"), NULL, 10);
}

TEST(the_lanes_and_the_memory_are_the_quotas)
{
	need_cores(2);
	daemon_start(format("[default]\nmemory = 1G\ncores = 1\n[user %d]\ncores = 2\n"
			    "[user %d]\ncores = 2\nmemory = 200M\n",
			    BEN, CLEO));
	expect_true(default_memory_as(ADA, "") == 512 * MIB);
	expect_true(default_memory_as(BEN, "") == 256 * MIB);
	expect_true(default_memory_as(CLEO, "") == 100 * MIB);
	expect_true(default_memory_as(CLEO, "-j2") == 50 * MIB);
	copies(3, ALONE);
	batch_ok_as(ADA, "");
	batch_ok_as(CLEO, "");
}

TEST(more_lanes_than_the_quota_has_places_fail_no_job)
{
	daemon_start("[default]\nboxes = 2\nqueue = 2\n");
	copies(12, "'command': ['true'], 'checker': 'true'");
	batch_ok_as(ADA, "-j12");
}

TEST(jobs_whose_processes_do_not_fit_together_run_one_by_one)
{
	daemon_start("[default]\npids = 30\n");
	copies(3, "'pids': 20, " ALONE);
	batch_ok_as(ADA, "-j3");
}

TEST(jobs_share_no_core_while_another_tenant_has_the_rest)
{
	struct run *holder;

	need_cores(2);
	daemon_start(format("[stintd]\ncores = %d,%d\n", last_cpu() - 1, last_cpu()));
	skip_unless(number(status_as(ADA), "quota.cores") == 2, "needs two cores side by side");
	holder = holder_as(BEN, "--cores 1");
	copies(3, ALONE);
	batch_ok_as(ADA, "");
	terminate(holder);
}

TEST(it_waits_while_the_tenants_other_jobs_fill_the_queue)
{
	struct run *holder, *waiter, *run;

	daemon_start_on_one_core("[default]\nqueue = 1\n");
	holder = holder_as(BEN, "--cores 1");
	waiter = waiter_as(ADA, "true");
	copies(2, "'command': ['true']");
	run = batch_start_as(ADA, "");
	sleep_ns(slow_ms(300));
	terminate(holder);
	expect_verdict(finish(waiter), "ok", 0);
	expect_equal(verdicts(finish(run)->out), "0:ok 1:ok ");
}

TEST(a_daemon_that_stops_leaves_the_rest_to_be_resumed)
{
	struct run *daemon = daemon_start(""), *run;

	jobs("{'id': 'a', 'rw': '.', 'command': ['sh', '-c', ':>up; until [ -e go ]; do sleep 0.01; done']}\n"
	     "{'id': 'b', 'command': ['true']}\n{'id': 'c', 'command': ['true']}\n");
	run = batch_start_as(ADA, "-j1 --results results");
	WAIT_UNTIL(file_exists("up"));
	signal_descendant(daemon->pid, SIGTERM);
	WAIT_UNTIL(strstr(fd_text(daemon->err_fd), "stopping"));
	file_write("go", "");
	expect_status(finish(run), 125);
	expect_contains(run->err, "stintd");
	expect_equal(verdicts(file_text("results")), "a:ok ");
	finish(daemon);

	daemon_start("");
	batch_ok_as(ADA, "--results results --resume");
	expect_equal(verdicts(file_text("results")), "a:ok b:ok c:ok ");
}

int main(void)
{
	return tenants_main(tests_main);
}
