/* stintd on cgroup v2, with sibling threads, and as its units start it. */
#include "../daemon/tenants.h"
#include "hosts.h"

#define MEMBER "setpriv --reuid=plain --regid=plain --groups=stint env HOME=/home/plain"
#define OVERRIDES "/etc/systemd/system/stintd.service.d"
#define JOURNAL "journalctl --sync; journalctl -q -o cat -u stintd.service"

static void stop_units(void *unused)
{
	(void)unused;
	shell_ok("systemctl stop stintd.socket stintd.service && rm -rf " OVERRIDES);
}

static void start_units(const char *config)
{
	shell_ok(
		"cd $BUILD/tests/systemd && systemd-sysusers $PWD/stint.sysusers && "
		"mkdir -p /etc/stint && cp stintd.socket /etc/systemd/system && "
		"sed \"s|@BINDIR@|$BUILD/bin|\" stintd.service.in >/etc/systemd/system/stintd.service");
	file_write("/etc/stint/stintd.conf", config);
	shell_ok("systemctl daemon-reload && systemctl start stintd.socket");
	defer(stop_units, NULL);
}

HOST_TEST(the_socket_unit_starts_a_daemon_that_can_do_everything)
{
	struct run *run;

	/* As in stintd(8). */
	shell_ok("mkdir -p " OVERRIDES);
	file_write(OVERRIDES "/override.conf",
		   "[Service]\nSlice=-.slice\n"
		   "ExecStartPre=-+sh -c 'echo 4-7 >/sys/fs/cgroup/%n/cpuset.cpus.exclusive'\n");
	start_units("[stintd]\ncores = 4-7");
	expect_contains(box_on("enter user", "--supervisor system true")->err, "group");
	run = box_on(MEMBER, "-t 200ms --trace trace.json --profile stacks.folded $PAYLOAD spin");
	expect_verdict(run, "time", 124);
	expect_equal(string(run, "enforced_by.time"), "bpf");
	expect_equal(string(run, "enforced_by.cpus"), "cgroup2");
	assert_int_equal(boolean(run, "placement.reserved"),
			 file_exists("/sys/fs/cgroup/stintd.service/cpuset.cpus.exclusive"));
	expect_contains(file_text("trace.json"), "payload");
	expect_contains(file_text("stacks.folded"), "payload");
	expect_verdict(box_on(MEMBER, "-m 16M $PAYLOAD hog 32 0"), "memory", 137);

	/* The unit confines the daemon, and not what a tenant may use. */
	run = box_on(MEMBER, "--net --rw /home/plain sh -c "
			     "'touch /home/plain/made && readlink /proc/self/ns/net'");
	expect_verdict(run, "ok", 0);
	expect_equal(run->out, shell_ok("readlink /proc/self/ns/net"));
	expect_verdict(box_on("", "--supervisor system --rw /home/plain rm /home/plain/made"), "ok",
		       0);
	expect_contains(shell_ok(JOURNAL), "\"uid\": 4000, \"command\": [\"sh\"");
}

HOST_TEST(the_service_reloads_drains_and_comes_back)
{
	struct run *run;

	start_units("");
	run = box_start_on(MEMBER,
			   "--rw . sh -c 'echo ready; until [ -e go ]; do sleep 0.2; done'");
	await_output(run, "ready");
	file_write("/etc/stint/stintd.conf", "[default]\nnet = perhaps");
	expect_failure(shell("systemctl reload stintd"));
	file_write("/etc/stint/stintd.conf", "[default]\nnet = no");
	shell_ok("systemctl reload stintd");
	WAIT_UNTIL(strstr(shell_ok("$STINT status"), "net       no"));

	shell_ok("systemctl stop --no-block stintd.service");
	WAIT_UNTIL(strstr(shell_ok(JOURNAL), "stopping when"));
	file_write("go", "");
	expect_verdict(finish(run), "ok", 0);
	shell_ok("systemctl stop stintd.service");

	run = box_start_on(MEMBER, "$PAYLOAD wait");
	await_output(run, "ready");
	shell_ok("systemctl kill --kill-whom=main -s KILL stintd");
	expect_contains(finish(run)->err, "stintd has died");
	expect_verdict(box_on(MEMBER, "true"), "ok", 0);
}

HOST_TEST(the_drop_in_keeps_sessions_off_the_job_cores)
{
	struct run *run;

	start_units("[stintd]\ncores = 2-7");
	shell_ok("install -D $BUILD/tests/systemd/keep-off-job-cores.conf "
		 "/etc/systemd/system/user.slice.d/stintd.conf && systemctl daemon-reload");
	run = box_on("enter login root sh -c '$0 cpus; exec \"$@\"' $PAYLOAD",
		     "--supervisor system --cores all $PAYLOAD cpus");
	shell_ok("rm -r /etc/systemd/system/user.slice.d && systemctl daemon-reload");
	expect_equal(run->out, "[0,1]\n[2,4,6]\n");
	expect_true(!boolean(run, "placement.reserved"));
}

/* A daemon that is started by hand in the root cgroup may make a partition. */
static void enter_root_cgroup(void)
{
	shell_ok("echo %d >/sys/fs/cgroup/cgroup.procs", getpid());
}

TEST(tenants_share_no_core_and_a_partition_keeps_others_off)
{
	struct run *daemon, *holder, *sibling, *beside;

	enter_root_cgroup();
	daemon = daemon_start("[stintd]\ncores = 4-7");
	expect_equal(shell_ok("$PAYLOAD cpus_after_asking_for_all"), "[0,1,2,3]\n");
	holder = holder_as(ADA, "--cpuset 4");
	beside = box_as(BEN, "--smt --cores 1 $PAYLOAD cpus");
	expect_equal(beside->out, "[6,7]\n");
	expect_true(boolean(beside, "placement.reserved"));
	sibling = waiter_as(BEN, "--cpuset 5 true");
	terminate(holder);
	expect_verdict(finish(sibling), "ok", 0);
	expect_status(terminate(daemon), 0);
	WAIT_UNTIL(streq(shell_ok("$PAYLOAD cpus_after_asking_for_all"), "[0,1,2,3,4,5,6,7]\n"));
}

int main(void)
{
	return tenants_main(hosts_main);
}
