/* Files, processes and servers outside a box stay out of its reach. */
#include "support/support.h"

#include <netinet/in.h>
#include <sys/socket.h>
#include <sys/stat.h>
#include <sys/un.h>

static void make_share_and_victim(void)
{
	shell_ok("mkdir share private; echo precious >private/file");
	assert_return_code(chdir("share"), errno);
}

TEST(stint_follows_no_link_that_a_box_left)
{
	static const char *const uses[] = {
		"--stdout link",        "--stderr link",   "--report link",      "--stdin link",
		"--stdout folder/file", "--ro link:/file", "--rw folder:/folder"};

	make_share_and_victim();
	box_ok("--rw . sh -c 'ln -s ../private/file link; ln -s ../private folder'");
	for (size_t i = 0; i < LENGTH(uses); i++)
		expect_status(shell("$STINT run --rw . %s echo spoilt", uses[i]), 125);
	expect_equal(file_text("../private/file"), "precious\n");

	box_ok("--stdout link echo followed");
	expect_equal(file_text("../private/file"), "followed\n");
}

TEST(a_report_goes_through_no_link_made_during_the_run)
{
	make_share_and_victim();
	shell("$STINT run --rw . --report report ln -sf ../private/file report");
	expect_equal(file_text("../private/file"), "precious\n");

	shell_ok("ln -sf ../private/file report; $STINT run --report report true");
	expect_contains(file_text("../private/file"), "verdict");
}

TEST(a_box_cannot_forge_its_report)
{
	expect_status(
		shell("$STINT run --rw . --report report sh -c 'rm -f report; echo {} >report; exit 1'"),
		1);
	expect_equal(json_string_value(json_object_get(json_file("report"), "verdict")), "exit");
}

TEST(stint_opens_no_special_file_that_a_box_left)
{
	static const char *const options[] = {"stdin", "stdout", "report", "policy"};

	box_ok("--rw . mkfifo pipe");
	for (size_t i = 0; i < LENGTH(options); i++)
		expect_status(shell("$STINT run --rw . --%s pipe true", options[i]), 125);
	expect_equal(shell_ok("echo opened >pipe & $STINT run --stdin pipe cat; wait"), "opened\n");
}

TEST(cannot_change_the_file_given_as_stdin)
{
	static const char *const changes[] = {
		"echo spoilt >/dev/stdin", "truncate -s 0 /proc/self/fd/0", "chmod 600 /dev/stdin",
		"touch -d 2001-01-01 /dev/stdin"};
	const char *state = "stat -c '%s %a %Y' in; cat in";

	for (size_t i = 0; i < LENGTH(changes); i++) {
		const char *before = shell_ok("echo precious >in; chmod 666 in; %s", state);

		FOR_EACH_STRING (policy, guarded_policies()) {
			box_ok("--policy %s --stdin in sh -c '%s; true'", *policy, changes[i]);
			box_ok("--policy %s sh -c '%s; true' <in", *policy, changes[i]);
		}
		expect_equal(shell_ok("%s", state), before);
		assert_string_not_equal(shell_ok("sh -c '%s' <in; %s", changes[i], state), before);
	}
}

TEST(cannot_leave_through_a_directory_given_as_stdin)
{
	const char *command = "cat /dev/stdin/../private/file <.";

	make_share_and_victim();
	shell_ok("chmod -R a+rX ..");
	expect_equal(box("%s", command)->out, "");
	expect_equal(shell_ok("%s", command), "precious\n");
}

TEST(keeps_no_inherited_or_internal_descriptor)
{
	static const char *const options[] = {"", "-t 10m -c 10m --max-output 1M --rw .",
					      "--stdin file"};
	const char *command = "$PAYLOAD descriptors 3<file 9<.";

	file_write("file", "");
	FOR_EACH_STRING (policy, guarded_policies())
		for (size_t i = 0; i < LENGTH(options); i++)
			expect_equal(box_ok("--policy %s %s %s", *policy, options[i], command),
				     "3\n");
	expect_at_least(atoi(shell_ok("%s", command)), 5);
}

/* In a box the parent is init; in the control it is this test. */
TEST(cannot_reach_stint_through_proc)
{
	static const char *const entries[] = {"exe", "mem", "environ", "fd/0", "root/", "cwd/"};

	for (size_t i = 0; i < LENGTH(entries); i++)
		expect_guard("", format("sh -c 'true </proc/$PPID/%s'", entries[i]));
}

TEST(cannot_see_stints_command_line)
{
	const char *command = "sh -c 'cat /proc/$PPID/cmdline | tr -d \"\\0\"'";

	file_write("where-the-answers-are", "");
	expect_lacks(box_ok("--hide where-the-answers-are %s", command), "answers");
	expect_contains(shell_ok("exec %s", command), program_invocation_short_name);
}

TEST(cannot_stop_init_to_stop_the_clock)
{
	const char *command = "sh -c 'kill -STOP $PPID; kill -KILL $PPID; sleep 600'";

	FOR_EACH_STRING (policy, guarded_policies())
		expect_verdict(box("--policy %s -t %s %s", *policy, slow_option(100), command),
			       "time", 124);
	expect_guard("", "sh -c 'kill -0 $PPID'");
}

TEST(cannot_see_or_signal_a_process_outside)
{
	pid_t outside = shell_start("exec $PAYLOAD wait")->pid;

	expect_guard("", format("test -e /proc/%d", outside));
	expect_guard("", format("sh -c 'kill -CONT %d'", outside));
}

TEST(a_signal_to_the_process_group_stays_in_the_box)
{
	expect_equal(shell_ok("$STINT run sh -c 'kill -KILL 0'; echo survived"), "survived\n");
	expect_equal(shell("sh -c 'kill -KILL 0'; echo survived")->out, "");
}

static int serve(void *address, socklen_t size)
{
	struct sockaddr *general = address;
	int server = keep_fd(socket(general->sa_family, SOCK_STREAM | SOCK_CLOEXEC, 0));

	assert_return_code(bind(server, general, size), errno);
	assert_return_code(listen(server, 16), errno);
	return server;
}

TEST(reaches_the_hosts_tcp_only_with_net)
{
	struct sockaddr_in address = {.sin_family = AF_INET, .sin_addr = {htonl(INADDR_LOOPBACK)}};
	socklen_t size = sizeof address;
	int server = serve(&address, size);

	assert_return_code(getsockname(server, (struct sockaddr *)&address, &size), errno);
	const char *command = format("$PAYLOAD connect_loopback %d", ntohs(address.sin_port));

	expect_guard("", command);
	box_ok("--net %s", command);
	box_ok("$PAYLOAD serve_self %d", ntohs(address.sin_port));
}

TEST(cannot_reach_an_abstract_socket)
{
	struct sockaddr_un address = {.sun_family = AF_UNIX};

	snprintf(address.sun_path + 1, sizeof address.sun_path - 1, "stint-test-%d", getpid());
	serve(&address, sizeof address);
	expect_guard("", format("$PAYLOAD connect_unix @%s", address.sun_path + 1));
}

TEST(cannot_reach_a_socket_in_the_working_directory)
{
	serve(&(struct sockaddr_un){AF_UNIX, "socket"}, sizeof(struct sockaddr_un));
	assert_return_code(chmod("socket", 0777), errno);
	expect_guard("", "$PAYLOAD connect_unix socket");
}

TEST(cannot_reach_a_fifo_in_the_working_directory)
{
	shell_ok("mkfifo -m 666 pipe");
	keep_fd(open("pipe", O_RDONLY | O_NONBLOCK | O_CLOEXEC));
	expect_guard("", "dd if=/dev/zero of=pipe count=1 oflag=nonblock conv=nocreat,notrunc");
}

TEST(cannot_widen_its_cpus)
{
	const char *command = "$PAYLOAD cpus_after_asking_for_all";
	const char *one = format("[%d]\n", last_cpu());

	need_cores(2);
	FOR_EACH_STRING (policy, guarded_policies())
		expect_equal(box_ok("--policy %s --cpuset %d %s", *policy, last_cpu(), command),
			     one);
	assert_string_not_equal(shell_ok("taskset -c %d %s", last_cpu(), command), one);
}

/* It tries to join a second box's cgroup, which is one that this test made. */
TEST(cannot_leave_its_cgroup)
{
	need_cgroup("pids");
	struct run *other = box_start("$PAYLOAD wait");

	await_output(other, "ready");
	const char *target = cgroups_of(deepest_descendant(other->pid))[0];
	const char *command = format("sh -c 'echo 0 >%s/cgroup.procs'", target);

	expect_box_refuses("", command);
	const int control = shell("%s", command)->status;

	kill(other->pid, SIGTERM);
	finish(other);
	skip_unless(control == 0, "the host refuses it outside a box too");
}

TEST(has_no_privilege_and_its_own_namespaces)
{
	static const char *const lines[] = {"CapInh:\t0000000000000000",
					    "CapPrm:\t0000000000000000",
					    "CapEff:\t0000000000000000",
					    "CapBnd:\t0000000000000000",
					    "CapAmb:\t0000000000000000",
					    "NoNewPrivs:\t1",
					    "Seccomp:\t2"};
	struct run *run = box_start("$PAYLOAD wait");

	await_output(run, "ready");
	const char *status = file_text(format("/proc/%d/status", deepest_descendant(run->pid)));

	kill(run->pid, SIGTERM);
	finish(run);
	for (size_t i = 0; i < LENGTH(lines); i++)
		expect_contains(status, lines[i]);
	expect_at_least(keyed_number(status, "Uid"), 1);
	expect_at_least(keyed_number(status, "Gid"), 1);
	expect_at_least(atoi(box_ok("sh -c 'echo $$'")), 2);
	FOR_EACH_STRING (name, WORDS("mnt", "pid", "net", "ipc", "uts"))
		assert_string_not_equal(box_ok("readlink /proc/self/ns/%s", *name),
					shell_ok("readlink /proc/self/ns/%s", *name));
}

int main(void)
{
	return tests_main();
}
