/* Ways in which a tenant could get past its quota, or at another tenant, and cannot. */
#include <sys/ptrace.h>
#include <sys/wait.h>

#include "daemon/tenants.h"

static void need_job_cores(void)
{
	need_cores(2);
	daemon_start("");
}

TEST(init_lends_no_capability_to_what_it_writes)
{
	daemon_start("");
	struct run *victim = shell_start("exec $PAYLOAD wait");
	const char *slack = format("/proc/%d/timerslack_ns", victim->pid);

	await_output(victim, "ready");
	skip_unless(shell("cat %s", slack)->status == 0, "needs root");
	const char *before = file_text(slack);

	expect_verdict(box_as(ADA, format("-t 1m echo 9000000000 >%s", slack)), "error", 125);
	expect_equal(file_text(slack), before);
}

TEST(files_in_memory_stay_in_the_quota_while_the_tenant_is_idle)
{
	struct run *daemon = daemon_start("[default]\nmemory = 64M");
	const char *cgroups = format("find /sys/fs/cgroup -name 'stint-%d-*' -prune", daemon->pid);

	box_ok_as(ADA, "true");
	const char *housed = shell_ok("%s", cgroups);

	expect_contains(housed, "stint-");
	/* Past the time for which prepared boxes are kept. */
	skip_unless(rounds(2) == 2, "needs a fast machine");
	sleep_ns(MS(11500));
	expect_equal(shell_ok("%s", cgroups), housed);
}

/* A traced process cannot be reaped by its init until the tracer has seen it die. */
TEST(boxes_that_cannot_die_hold_up_only_their_tenant)
{
	struct run *daemon = daemon_start("");
	pid_t programs[17];
	struct run *waiter;

	for (size_t i = 0; i < LENGTH(programs); i++) {
		struct run *holder = holder_as(ADA, "--hide /usr/share");
		const pid_t init = child_of(daemon->pid, (int)i);

		programs[i] = child_of(init, 0);
		assert_int_equal(ptrace(PTRACE_SEIZE, programs[i], NULL, NULL), 0);
		signal_descendant(init, SIGKILL);
		expect_verdict(finish(holder), "error", 125);
	}
	waiter = waiter_as(ADA, "true");
	box_ok_as(BEN, "true");
	for (size_t i = 0; i < LENGTH(programs); i++)
		assert_int_equal(waitpid(programs[i], NULL, __WALL), programs[i]);
	expect_verdict(finish(waiter), "ok", 0);
}

TEST(init_and_the_recorder_keep_to_the_tenants_core_and_cgroup)
{
	need_bpf();
	need_job_cores();
	shell_ok("install -m666 /dev/null trace.json");
	holder_as(ADA, format("--cpuset %d --trace trace.json", last_cpu()));
	const pid_t daemon = child_of(getpid(), 0), init = child_of(daemon, 0),
		    recorder = child_of(daemon, 1);
	const char *cpus = format("Cpus_allowed_list:\t%d\n", last_cpu());

	expect_contains(file_text(format("/proc/%d/status", init)), cpus);
	expect_contains(file_text(format("/proc/%d/status", recorder)), cpus);
	expect_equal(file_text(format("/proc/%d/cgroup", recorder)),
		     file_text(format("/proc/%d/cgroup", init)));
	assert_string_not_equal(file_text(format("/proc/%d/cgroup", init)),
				file_text(format("/proc/%d/cgroup", daemon)));
}

/* Its view lies in none of the host's directories, so its boxes can be prepared. */
static struct run *plain_start(uid_t tenant)
{
	return shell_start("cd / && exec %s $STINT run --cores 1 $PAYLOAD wait", as(tenant));
}

static struct run *plain_holder(uid_t tenant)
{
	struct run *run = plain_start(tenant);

	await_output(run, "ready");
	return run;
}

TEST(no_box_is_prepared_on_the_core_of_another_tenants_job)
{
	struct run *daemon =
		daemon_start_from(format("taskset -c %d $BUILD/bin/stintd", last_cpu()), "");
	struct run *second, *stranger;
	pid_t init;

	terminate(plain_holder(ADA));
	WAIT_UNTIL(!child_of(daemon->pid, 0));
	second = plain_holder(ADA);
	init = init_of(daemon);
	stranger = plain_start(BEN);
	WAIT_UNTIL(job_count(BEN) == 1);
	terminate(second);
	await_output(stranger, "ready");
	/* The next boxes would have been begun before the last was collected. */
	WAIT_UNTIL(!file_exists(format("/proc/%d", init)));
	assert_int_equal(child_of(daemon->pid, 1), 0);
	terminate(stranger);
	terminate(plain_holder(ADA));
	WAIT_UNTIL(child_of(daemon->pid, 1));
}

/* It frees them as it ends, on that core. */
TEST(a_core_is_not_given_away_before_the_init_of_a_box_with_many_files_has_ended)
{
	struct run *daemon = daemon_start_on_one_core(""), *hoarder, *next;
	pid_t init;

	hoarder = box_start_as(
		ADA, format("sh -c 'cd /tmp; seq %d | xargs touch; echo ready; exec sleep 600'",
			    MAX(rounds(20000), 10000)));
	await_output(hoarder, "ready");
	init = init_of(daemon);
	next = waiter_as(BEN, "true");
	signal_descendant(hoarder->pid, SIGTERM);
	WAIT_UNTIL(!strstr(shell_ok("%s $STINT status --json", as(BEN)), "queued"));
	expect_true(process_is_dead(init));
	expect_verdict(finish(next), "ok", 0);
	finish(hoarder);
}

static void resume(void *run)
{
	signal_descendant(((struct run *)run)->pid, SIGCONT);
}

/* Freeing a large one takes its last holder seconds. */
TEST(a_scratch_space_does_not_pass_through_the_daemon)
{
	struct run *daemon = daemon_start(""), *job;

	shell_ok("mkdir dir");
	job = box_start_as(
		ADA,
		"--workdir dir --collect kept sh -c 'echo ready >kept; echo ready; exec sleep 600'");
	await_output(job, "ready");
	defer(resume, daemon);
	signal_descendant(daemon->pid, SIGSTOP);
	signal_descendant(deepest_descendant(init_of(daemon)), SIGTERM);
	WAIT_UNTIL(shell("cat /proc/%d/fd/*/work/kept", job->pid)->status == 0);
	resume(daemon);
	finish(job);
	expect_equal(file_text("kept"), "ready\n");
}

TEST(interactors_do_not_keep_a_core_from_draining)
{
	need_job_cores();
	shell_ok("printf '#!/bin/sh\\nsleep 0.2' >judge; chmod 755 judge");
	for (int i = 0; i < 6; i++)
		shell_start(
			"until [ -e enough ]; do %s $STINT run -q --interactor ./judge sleep 0.%d; done",
			as(ADA), 15 + i * 3);
	WAIT_UNTIL(job_count(ADA) >= 6);
	/* The load ends only after this job. */
	struct run *other = box_start_as(BEN, "true");

	WAIT_UNTIL(has_ended(other));
	expect_verdict(finish(other), "ok", 0);
	file_write("enough", "");
	WAIT_UNTIL(job_count(ADA) == 0);
}

TEST(a_job_that_is_drained_still_gets_its_checker)
{
	struct run *daemon = daemon_start("");
	struct run *job;

	shell_ok("printf '#!/bin/sh\\necho no; exit 1' >checker; chmod 755 checker");
	job = box_start_as(ADA, "--checker ./checker sleep 0.5");
	WAIT_UNTIL(job_count(ADA) == 1);
	signal_descendant(daemon->pid, SIGTERM);
	expect_verdict(finish(job), "wrong", 1);
	expect_status(finish(daemon), 0);
}

TEST(a_stopped_init_dies_with_the_daemon)
{
	struct run *daemon = daemon_start(""), *holder = holder_as(ADA, "");
	const pid_t init = init_of(daemon), program = child_of(init, 0);

	signal_descendant(init, SIGSTOP);
	signal_descendant(daemon->pid, SIGKILL);
	expect_contains(finish(holder)->err, "stintd has died");
	WAIT_UNTIL(process_is_dead(program) && process_is_dead(init));
	finish(daemon);
	daemon_start("");
}

TEST(a_subordinate_uid_is_no_tenant)
{
	daemon_start("");
	skip_unless(file_exists("/etc/subuid"), "needs /etc/subuid");
	file_write("subuid", format("other:1:5\nada:%d:1\n", BEN));
	shell_start(
		"exec unshare -m sh -c 'mount --bind subuid /etc/subuid && exec $BUILD/bin/stintd --socket own.sock'");
	WAIT_UNTIL(file_exists("own.sock") &&
		   shell("chmod 666 own.sock; $STINT status --supervisor ./own.sock")->status == 0);
	expect_contains(box_as(BEN, "--supervisor ./own.sock true")->err,
			"one of ada's subordinate ids");
	box_ok_as(CLEO, "--supervisor ./own.sock true");
	signal_descendant(child_of(getpid(), 1), SIGTERM);
	WAIT_UNTIL(!file_exists("own.sock") && process_is_dead(child_of(getpid(), 1)));
}

int main(void)
{
	return tenants_main(tests_main);
}
