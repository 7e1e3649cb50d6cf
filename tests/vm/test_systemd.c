/* Hosts with cgroup v2 under systemd. */
#include "hosts.h"

#define ROOT "enter login root"
#define USER "enter login plain"
#define LIMITS "-p MemoryMax=96M -p CPUQuota=50%"

static bool cgroup_exists(const char *path)
{
	return file_exists(format("/sys/fs/cgroup%s", path));
}

static void expect_scope_of_its_own(const char *host, const char *slice)
{
	char *path = keep(strdup(box_cgroup_on(host)));

	expect_contains(path, format("%s/stint-", slice));
	expect_contains(path, ".scope/");
	*strchr(strstr(path, ".scope/"), '/') = '\0';
	WAIT_UNTIL(!cgroup_exists(path));
}

static void expect_half_a_cpu(const char *host)
{
	struct run *run = box_on(host, "-t 2s $PAYLOAD spin");

	expect_verdict(run, "time", 124);
	expect_between(number(run, "cpu_ns"), 1, number(run, "wall_ns") * 3 / 4);
}

HOST_TEST(root_in_a_login_session_gets_a_scope)
{
	expect_limits_work(ROOT);
	expect_scope_of_its_own(ROOT, "/user.slice/user-0.slice");
}

HOST_TEST(a_user_in_a_login_session_gets_a_scope)
{
	expect_limits_work(USER);
	expect_scope_of_its_own(USER, "/user@4000.service/app.slice");
}

HOST_TEST(root_in_a_users_session_stays_in_that_users_slice)
{
	const char *sudo = USER " ./sudo --reuid=0 --regid=0 --clear-groups enter crowd";

	shell_ok("install -m 4755 /usr/bin/setpriv sudo");
	expect_verdict(box_on(sudo, "-m 16M $PAYLOAD hog 32 0"), "memory", 137);
	expect_scope_of_its_own(sudo, "/user.slice/user-4000.slice");
}

HOST_TEST(a_scope_has_the_limits_of_the_one_that_root_left)
{
	const char *host = ROOT " systemd-run -q --scope --slice=user-0 " LIMITS " enter crowd";

	expect_memory_stays_within_host(host);
	expect_half_a_cpu(host);
}

HOST_TEST(a_scope_has_the_limits_of_the_one_that_a_user_left)
{
	const char *host = USER " systemd-run -q --scope --user " LIMITS " enter crowd";

	expect_memory_stays_within_host(host);
	expect_half_a_cpu(host);
}

HOST_TEST(a_scope_has_the_cpus_that_the_caller_had)
{
	const char *all = "--cores all --smt $PAYLOAD cpus_after_asking_for_all";

	expect_equal(box_on(ROOT " taskset -c 2,3", all)->out, "[2,3]\n");
	expect_equal(box_on(USER " taskset -c 2,3", all)->out, "[2,3]\n");
	expect_equal(
		box_on(ROOT " systemd-run -q --scope --slice=user-0 -p AllowedCPUs=4-5", all)->out,
		"[4,5]\n");
}

HOST_TEST(a_killed_supervisor_leaves_no_scope)
{
	struct run *run = box_start_on(USER, "$PAYLOAD wait");

	await_output(run, "ready");
	kill(atoi(shell_ok("pgrep --oldest -x stint")), SIGKILL);
	finish(run);
	WAIT_UNTIL(!*shell("find /sys/fs/cgroup/user.slice -name 'stint-*'")->out);
}

HOST_TEST(a_user_without_a_session_is_told_to_log_in)
{
	expect_only_time_limits(ROOT " setpriv --reuid=nobody --regid=nogroup --clear-groups",
				"Log in directly as this user");
}

HOST_TEST(a_delegated_service_keeps_its_boxes_within_its_limits)
{
	FOR_EACH_STRING (user, WORDS("root", "plain")) {
		const char *host =
			format("enter service -p User=%s -p Delegate=yes %s", *user, LIMITS);

		expect_contains(box_cgroup_on(host), "/system.slice/judge.service/");
		expect_verdict(box_on(host, "-m 16M $PAYLOAD hog 32 0"), "memory", 137);
		expect_memory_stays_within_host(host);
		expect_half_a_cpu(host);
	}
}

HOST_TEST(another_service_is_not_left_and_is_told_to_delegate)
{
	FOR_EACH_STRING (user, WORDS("root", "plain")) {
		const char *host = format("enter service -p User=%s %s", *user, LIMITS);

		expect_contains(box_cgroup_on(host), "/system.slice/judge.service");
		expect_only_time_limits(host, "Set Delegate=yes");
	}
}

HOST_TEST(a_service_with_protected_cgroups_is_told_the_setting)
{
	expect_only_time_limits("enter service -p ProtectControlGroups=yes",
				"ProtectControlGroups=no");
}

static void remove_drop_in(void *unused)
{
	(void)unused;
	shell_ok("rm -r /run/systemd/system/user@.service.d; systemctl stop user@4000; "
		 "systemctl daemon-reload");
}

HOST_TEST(a_user_gets_a_cpuset_by_the_fix_that_is_given)
{
	expect_contains(json_string_value(json_object_get(feature_on(USER, "cpus"), "why_not")),
			"Delegate=cpu cpuset memory pids");
	shell_ok("mkdir /run/systemd/system/user@.service.d");
	defer(remove_drop_in, NULL);
	file_write("/run/systemd/system/user@.service.d/override.conf",
		   "[Service]\nDelegate=cpu cpuset memory pids\n");
	shell_ok("systemctl stop user@4000; systemctl daemon-reload; systemctl start user@4000");
	expect_equal(string(box_on(USER, "true"), "enforced_by.cpus"), "cgroup2");
}

int main(void)
{
	return hosts_main();
}
