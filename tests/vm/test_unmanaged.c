/* Hosts with cgroup v2 and no systemd to ask. */
#include "hosts.h"

#define CONTAINER "enter container rw"

/*
 * A host on which the shell has first run the command that ends a message. The shell is root's, so
 * that it needs no sudo, and takes itself for the user's.
 */
static const char *after_fix(const char *host, const char *message, const char *start)
{
	expect_contains(message, start);
	file_write("fix", format("sudo() { \"$@\"; }\nid() { echo 4000; }\n%s\n\"$@\"\n",
				 strstr(message, start)));
	return format("%s sh -e fix", host);
}

HOST_TEST(root_in_the_root_cgroup_has_every_limit)
{
	expect_limits_work("");
}

HOST_TEST(a_cgroup_that_stint_had_alone_is_left_as_it_was)
{
	expect_verdict(box_on("enter cgroup alone", "-m 16M $PAYLOAD hog 32 0"), "memory", 137);
	expect_equal(file_text("/sys/fs/cgroup/alone/cgroup.subtree_control"), "");
	shell_ok("rmdir /sys/fs/cgroup/alone");
}

HOST_TEST(a_user_without_systemd_gets_limits_by_the_fix_that_is_given)
{
	const char *message = expect_only_time_limits("enter user", "sudo sh -c");

	expect_limits_work(format("%s enter user", after_fix("", message, "sudo sh -c")));
}

HOST_TEST(a_user_without_a_cgroup_is_refused_a_cpu_limit)
{
	expect_refusal("enter user", "-c 1s", "tree", "sudo sh -c");
}

HOST_TEST(a_container_that_runs_only_stint_has_every_limit)
{
	expect_limits_work(CONTAINER);
	expect_contains(box_cgroup_on(CONTAINER), "/container-");
	expect_memory_stays_within_host(CONTAINER);
}

HOST_TEST(memory_in_a_container_defaults_to_half_of_the_containers)
{
	expect_verdict(box_on(CONTAINER, "$PAYLOAD hog 40 0"), "ok", 0);
	expect_verdict(box_on(CONTAINER, "$PAYLOAD hog 56 0"), "memory", 137);
}

HOST_TEST(a_populated_container_gets_limits_by_the_fix_that_is_given)
{
	const char *host = CONTAINER " enter crowd";
	const char *fixed = after_fix(host, expect_only_time_limits(host, "Move them"), "(cd ");

	expect_limits_work(fixed);
	expect_memory_stays_within_host(fixed);
}

HOST_TEST(a_container_with_read_only_cgroups_is_told_the_option)
{
	expect_only_time_limits("enter container ro", "docker run --privileged");
}

HOST_TEST(a_container_whose_root_lacks_capabilities_is_told_the_option)
{
	const char *host = "enter container ro setpriv --bounding-set=-all,+chown,+dac_override,"
			   "+fowner,+fsetid,+kill,+setgid,+setuid,+setpcap,+sys_chroot,+mknod";

	expect_refusal(host, "", "sandbox", "--privileged");
	expect_verdict(box_on(host, "--no-sandbox -t 200ms $PAYLOAD spin"), "time", 124);
}

HOST_TEST(a_user_in_a_container_with_a_masked_proc_is_told_the_option)
{
	expect_refusal("enter masked enter user", "", "sandbox", "systempaths=unconfined");
}

HOST_TEST(root_of_a_rootless_container_has_every_limit)
{
	expect_limits_work("enter delegated unshare --map-root-user");
}

HOST_TEST(a_slurm_job_keeps_its_boxes_and_their_cpus)
{
	const char *job = "enter slurm";

	expect_only_time_limits(job, "srun --mem");
	expect_contains(box_cgroup_on(job), "/step_0/user/task_0");
	expect_equal(box_on(job, "--cores all --smt $PAYLOAD cpus_after_asking_for_all")->out,
		     "[2,3,4,5]\n");
	expect_equal(box_on(job, "--node 1 $PAYLOAD cpus_after_asking_for_all")->out, "[4]\n");
	expect_verdict(box_on(job, "--cores 3 true"), "error", 125);
	expect_verdict(box_on(job, "--cpuset 0 true"), "error", 125);
}

static void restore_setting(void *line)
{
	shell_ok("sysctl -w %s", (char *)line);
}

static void expect_setting_is_named(const char *name)
{
	defer(restore_setting, keep(strdup(shell_ok("sysctl %s | tr -d ' \\n'", name))));
	shell_ok("sysctl -w %s=0", name);
	expect_refusal("enter user", "", "sandbox", name);
	expect_verdict(box_on("enter user", "--no-sandbox -t 200ms $PAYLOAD spin"), "time", 124);
}

HOST_TEST(no_user_namespaces_for_users_is_named_and_spares_root)
{
	expect_setting_is_named("kernel.unprivileged_userns_clone");
	expect_verdict(box_on("", "true"), "ok", 0);
}

HOST_TEST(no_user_namespaces_at_all_is_named_and_spares_root)
{
	expect_setting_is_named("user.max_user_namespaces");
	expect_verdict(box_on("", "true"), "ok", 0);
}

HOST_TEST(a_user_namespace_without_mounts_names_apparmor)
{
	expect_refusal("enter apparmor", "", "sandbox", "AppArmor profile unprivileged_userns");
}

int main(void)
{
	return hosts_main();
}
