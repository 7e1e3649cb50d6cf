/* What each tenant may have, and in which order. */
#include "daemon/tenants.h"
#include "support/functions.h"

static int64_t first_cpu(const struct run *run)
{
	return json_integer_value(json_array_get(field(run, "placement.cpus"), 0));
}

/* A partition takes it out of this process's own affinity. */
static int job_cpu(void)
{
	return atoi(string(status_as(0), "cpus"));
}

static void need_job_cores(int count)
{
	skip_unless(json_array_size(field(box_as(0, "--cores all true"), "placement.cpus")) >=
			    (size_t)count,
		    format("needs %d cores", count));
}

TEST(what_can_never_fit_is_refused_at_once_with_the_quotas_name)
{
	daemon_start_on_one_core("[default]\ncores = 1\nmemory = 64M\npids = 20\ntime = 1m\n"
				 "net = no\npolicies = default\ndevices = /dev/nul*\n");
	/* Each would have to wait for this one first. */
	holder_as(BEN, "--cores 1");
	expect_refused_as(ADA, "--cores 2", "cores");
	expect_refused_as(ADA, "-m 65M", "memory");
	expect_refused_as(ADA, "--pids 21", "pids");
	expect_refused_as(ADA, "-t 61s", "time");
	expect_refused_as(ADA, "--net", "net");
	expect_refused_as(ADA, "--policy strict", "policies");
	expect_refused_as(ADA, format("--policy %s", policy_file("")), "policies");
	expect_refused_as(ADA, "--no-sandbox", "policies");
	expect_refused_as(ADA, "--device /dev/zero", "devices");
}

TEST(what_the_quota_allows_runs)
{
	daemon_start(format(
		"[default]\nmemory = 64M\npids = 20\ntime = 1m\ndevices = /dev/nul*\n"
		"policies = default\n[group %d]\npolicies = files no-sandbox strict\ndevices = any",
		STAFF));
	box_ok_as(ADA, "-m 64M --pids 20 -t 1m --net --device /dev/null true");
	box_ok_as(CLEO, format("--policy %s true", policy_file("")));
	box_ok_as(CLEO, "--policy strict true");
	expect_equal(box_ok_as(CLEO, "--no-sandbox id -u"), format("%d\n", CLEO));
	expect_refused_as(CLEO, "", "policies");
}

TEST(a_device_is_judged_by_what_it_is_and_not_by_its_name)
{
	daemon_start("[default]\ndevices = /dev/null*, /tmp/*/null\n");
	shell_ok("ln -s /dev/ptmx null");
	expect_refused_as(ADA, "--device $PWD/null", "devices");
	expect_refused_as(ADA, "--device /dev/null/../ptmx", "/dev/");
	expect_failure(
		box_as(ADA, "--rw /dev/ptmx:/tmp/device sh -c 'exec 3<>/tmp/device' || exit 1"));
	expect_failure(box_as(ADA, "--rw /dev:/tmp/dev sh -c 'exec 3<>/tmp/dev/zero || exit 1'"));
}

TEST(the_defaults_are_relative_to_the_quota)
{
	daemon_start(format("[default]\ncores = 1\nmemory = 64M\npids = 20\n[user %d]\ntime = 50ms",
			    BEN));
	assert_int_equal(json_array_size(field(box_as(ADA, "--cores all true"), "placement.cpus")),
			 1);
	box_ok_as(ADA, "$PAYLOAD hog 24 0");
	expect_verdict(box_as(ADA, "$PAYLOAD hog 40 0"), "memory", 137);
	expect_between(atoi(box_as(ADA, "$PAYLOAD threads 100")->out), 10, 10);
	expect_verdict(box_as(BEN, "$PAYLOAD wait"), "time", 124);
	expect_verdict(box_as(BEN, "-c 40ms $PAYLOAD wait"), "time", 124);
}

static void expect_second_waits(const char *quota, const char *options)
{
	struct run *first, *second;

	daemon_start(format("[default]\n%s", quota));
	first = holder_as(ADA, options);
	second = waiter_as(ADA, format("%s true", options));
	terminate(first);
	expect_verdict(finish(second), "ok", 0);
	expect_at_least(number(second, "queued_ns"), 1);
}

TEST(cores_are_counted_over_all_boxes)
{
	expect_second_waits("cores = 1", "--cores 1");
}

TEST(boxes_are_counted)
{
	expect_second_waits("boxes = 1", "");
}

TEST(memory_that_was_asked_for_is_set_aside)
{
	expect_second_waits("memory = 64M", "-m 40M");
}

TEST(a_job_keeps_its_groups_quota_when_another_login_lacks_the_group)
{
	struct run *holder, *waiter;

	daemon_start(format("[default]\nboxes = 1\nmemory = 32M\ntime = 1ms\n"
			    "[group %d]\nmemory = 64M\ntime = 1h",
			    STAFF));
	holder = holder_as(CLEO, "");
	waiter = waiter_as(CLEO, "-m 64M sleep 0.01");
	expect_contains(shell_ok("setpriv --reuid=%d --clear-groups $STINT status --json "
				 "--supervisor ./" DAEMON_SOCKET,
				 CLEO),
			"33554432");
	terminate(holder);
	WAIT_UNTIL(has_ended(waiter));
	expect_verdict(finish(waiter), "ok", 0);
}

TEST(a_job_gets_half_of_its_own_logins_memory_beside_one_of_a_richer_login)
{
	daemon_start(format("[default]\nmemory = 32M\n[group %d]\nmemory = 256M", STAFF));
	holder_as(CLEO, "");
	const struct run *poor = shell(
		"%s $STINT run sh -c 'head -c 24M /dev/zero >/tmp/a && echo fits'",
		format("setpriv --reuid=%d --regid=%d --clear-groups env STINT_SUPERVISOR=./" DAEMON_SOCKET
		       " STINT_RUNTIME_DIR=$PWD/.runtime-%d",
		       CLEO, CLEO, CLEO));

	expect_lacks(poor->out, "fits");
	expect_contains(poor->err, "memory");
}

/* Each has the default, which is half of the quota. */
static struct run *hog(void)
{
	return box_start_as(ADA, "sh -c 'head -c 26M /dev/zero >/tmp/a && echo ready && sleep 60'");
}

TEST(memory_is_counted_over_all_boxes)
{
	struct run *hogs[3], *victim = NULL;

	daemon_start("[default]\nmemory = 64M");
	await_output(hogs[0] = hog(), "ready");
	await_output(hogs[1] = hog(), "ready");
	hogs[2] = hog();
	for (size_t i = 0; !victim; i++, sleep_ns(MS(1))) {
		expect_between(i, 0, slow_ms(20000) / MS(1));
		victim = has_ended(hogs[i % 3]) ? hogs[i % 3] : NULL;
	}
	expect_verdict(finish(victim), "error", 125);
	expect_contains(victim->err, "quota");
}

TEST(processes_are_counted_over_all_boxes)
{
	struct run *holder;

	daemon_start("[default]\npids = 20");
	holder = box_start_as(
		ADA, "--pids 20 sh -c 'for i in $(seq 12); do sleep 60 & done; echo ready; wait'");
	await_output(holder, "ready");
	expect_between(atoi(box_as(ADA, "--pids 20 $PAYLOAD threads 100")->out), 1, 7);
	expect_true(!has_ended(holder));
}

static stint_invoker *invoker_on_the_daemon(void)
{
	stint_invoker *invoker;

	setenv("STINT_SUPERVISOR", format("%s/" DAEMON_SOCKET, getenv("PWD")), 1);
	invoker = invoker_open(NULL, NULL);
	unsetenv("STINT_SUPERVISOR");
	return invoker;
}

TEST(an_idle_worker_yields_its_core_and_the_next_call_works)
{
	stint_invoker *invoker;

	daemon_start_on_one_core("");
	invoker = invoker_on_the_daemon();
	assert_int_equal(number_of(invoke(invoker, "count", 0, 0)), 1);
	box_ok_as(BEN, "true");
	assert_int_equal(number_of(invoke(invoker, "count", 0, 0)), 1);
}

TEST(a_call_without_a_timeout_keeps_a_core_only_for_the_quotas_time)
{
	stint_invoker *invoker;
	struct run *other;

	daemon_start_on_one_core(format("[user root]\ntime = %s", slow_option(500)));
	invoker = invoker_on_the_daemon();
	other = box_start_as(BEN, "true");
	expect_result(invoke(invoker, "wait_for_ever", 0, 0), STINT_CANCELLED);
	expect_verdict(finish(other), "ok", 0);
}

TEST(a_full_queue_refuses_only_its_tenant)
{
	struct run *holder, *waiters[3];

	daemon_start_on_one_core("[default]\nqueue = 2");
	holder = holder_as(ADA, "--cores 1");
	waiters[0] = waiter_as(ADA, "--cores 1 true");
	waiters[1] = waiter_as(ADA, "--cores 1 true");
	expect_refused_as(ADA, "--cores 1", "queue");
	waiters[2] = waiter_as(BEN, "--cores 1 true");
	terminate(holder);
	for (size_t i = 0; i < LENGTH(waiters); i++)
		expect_verdict(finish(waiters[i]), "ok", 0);
}

TEST(tenants_take_turns_and_are_told_their_places)
{
	struct run *holder, *many[4], *one;

	daemon_start_on_one_core("");
	holder = holder_as(ADA, "--cores 1");
	for (size_t i = 0; i < LENGTH(many); i++)
		many[i] = waiter_as(ADA, "--cores 1 true");
	WAIT_UNTIL(strstr(fd_text(many[3]->err_fd), "place 4"));
	one = waiter_as(BEN, "--cores 1 true");
	WAIT_UNTIL(strstr(fd_text(one->err_fd), "place 1"));
	terminate(holder);
	expect_verdict(finish(one), "ok", 0);
	for (size_t i = 0; i < LENGTH(many); i++)
		expect_at_least(number(finish(many[i]), "started_ns"),
				number(i > 0 ? many[i - 1] : one, "started_ns"));
}

TEST(newcomers_start_in_the_order_of_their_coming)
{
	struct run *holder, *first, *second;

	daemon_start_on_one_core("");
	holder = holder_as(ADA, "");
	first = waiter_as(BEN, "true");
	second = waiter_as(CLEO, "true");
	assert_int_equal(json_integer_value(json_object_get(
				 json_array_get(field(status_as(CLEO), "jobs"), 0), "place")),
			 2);
	terminate(holder);
	expect_at_least(number(finish(second), "started_ns"), number(finish(first), "started_ns"));
}

TEST(a_tenant_that_keeps_its_core_busy_cannot_keep_it)
{
	struct run *holder, *other, *next;

	daemon_start_on_one_core("");
	holder = holder_as(ADA, "");
	other = waiter_as(BEN, "true");
	/* Until then it would be taken for a part of the holder's pipeline. */
	sleep_ns(MS(1000));
	next = box_start_as(ADA, "$PAYLOAD wait");
	WAIT_UNTIL(job_count(ADA) == 2);
	terminate(holder);
	expect_verdict(finish(other), "ok", 0);
	await_output(next, "ready");
}

TEST(a_wide_job_is_not_starved_by_narrow_ones)
{
	struct run *holder, *wide, *narrow;

	daemon_start("");
	need_job_cores(2);
	holder = holder_as(ADA, "--cores 1");
	wide = waiter_as(BEN, "--cores all true");
	narrow = box_start_as(ADA, "--cores 1 $PAYLOAD wait");
	WAIT_UNTIL(job_count(ADA) == 2);
	terminate(holder);
	expect_verdict(finish(wide), "ok", 0);
	await_output(narrow, "ready");
}

TEST(a_tenant_shares_a_core_with_itself_and_never_with_another)
{
	struct run *first, *second, *stranger;

	daemon_start_on_one_core("");
	first = holder_as(ADA, "");
	second = box_as(ADA, "true");
	expect_true(!boolean(second, "placement.exclusive"));
	stranger = waiter_as(BEN, "true");
	waiter_as(BEN, format("--cpuset %d true", job_cpu()));
	expect_true(!boolean(terminate(first), "placement.exclusive"));
	expect_true(boolean(finish(stranger), "placement.exclusive"));
	expect_at_least(number(stranger, "started_ns"),
			number(first, "started_ns") + number(first, "wall_ns"));
}

TEST(two_tenants_run_side_by_side_on_the_job_cores)
{
	struct run *holder, *beside;

	daemon_start("");
	need_job_cores(2);
	holder = holder_as(ADA, "");
	beside = box_as(BEN, "$PAYLOAD cpus_after_asking_for_all");
	expect_true(first_cpu(terminate(holder)) != first_cpu(beside));
	expect_equal(beside->out, field_line(beside, "placement.cpus"));
}

TEST(a_cpu_that_is_not_for_jobs_is_refused)
{
	need_cores(2);
	daemon_start_on_one_core("");
	expect_refused_as(ADA, "--cpuset 0", "0");
	assert_int_equal(first_cpu(box_as(ADA, "true")), job_cpu());
}

int main(int argc, char **argv)
{
	functions_register(argc, argv);
	return tenants_main(tests_main);
}
