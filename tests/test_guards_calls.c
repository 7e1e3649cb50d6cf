/* Calls that a box cannot make, whatever its policy. */
#include "support/support.h"

#include <linux/keyctl.h>
#include <linux/userfaultfd.h>
#include <sched.h>
#include <sys/ioctl.h>
#include <sys/socket.h>
#include <sys/stat.h>
#include <sys/syscall.h>
#include <termios.h>

/* Newer than these headers, and the same on every architecture. */
#define NUMBER_OF_FCHMODAT2 452
#define NUMBER_OF_CACHESTAT 451

static const char *call(long number, const char *arguments)
{
	return format("$PAYLOAD call %ld %s", number, arguments);
}

static void expect_no_typing(uint64_t request)
{
	struct terminal terminal = terminal_open();
	const char *command =
		call(SYS_ioctl, format("0 %#jx x 0 <%s", (uintmax_t)request, terminal.path));
	struct termios raw;
	char typed;

	assert_return_code(tcgetattr(terminal.slave, &raw), errno);
	cfmakeraw(&raw);
	assert_return_code(tcsetattr(terminal.slave, TCSANOW, &raw), errno);
	expect_box_refuses("", command);
	assert_int_equal(read(terminal.slave, &typed, 1), -1);
	expect_guard("", command);
	assert_int_equal(read(terminal.slave, &typed, 1), 1);
}

TEST(cannot_type_into_the_terminal)
{
	expect_no_typing(TIOCSTI);
}

TEST(cannot_type_with_high_bits_in_the_request)
{
	expect_no_typing(TIOCSTI | UINT64_C(1) << 32);
}

/* Only a console knows this request, so the control is that it gets as far as the driver. */
TEST(cannot_send_console_requests)
{
	const char *terminal = terminal_open().path;

	for (uintmax_t high = 0; high < 2; high++) {
		const char *command =
			call(SYS_ioctl, format("0 %#jx x 0 <%s", TIOCLINUX | high << 32, terminal));

		FOR_EACH_STRING (policy, guarded_policies())
			expect_equal(box("--policy %s %s", *policy, command)->out, "EPERM\n");
		expect_equal(box("--no-sandbox %s", command)->out, "ENOTTY\n");
	}
}

#ifdef __x86_64__
TEST(cannot_pass_the_filter_as_i386)
{
	skip_unless(shell("$PAYLOAD unshare_as_i386")->status == 0,
		    "the host refuses it outside a box too");
	FOR_EACH_STRING (policy, guarded_policies())
		expect_between(box("--policy %s $PAYLOAD unshare_as_i386", *policy)->status, 3,
			       159);
}

TEST(cannot_pass_the_filter_as_x32)
{
	const char *command = call(0x40000000 | SYS_unshare, format("%d 0 0 0", CLONE_NEWUSER));

	FOR_EACH_STRING (policy, guarded_policies())
		expect_between(box("--policy %s %s", *policy, command)->status, 3, 159);
	skip_unless(shell("%s", command)->status == 0, "the host refuses it outside a box too");
}
#endif

TEST(cannot_pass_the_filter_with_clone3)
{
	expect_guard("", "$PAYLOAD clone3_user_namespace");
}

TEST(cannot_pass_the_filter_with_io_uring)
{
	expect_guard("", "$PAYLOAD io_uring");
}

TEST(a_call_newer_than_the_policy_is_denied)
{
	const char *command = call(NUMBER_OF_CACHESTAT, "-1 0 0 0");

	shell_ok("$STINT policy learn -- $PAYLOAD call %d -1 0 0 0 >old.json; test -s old.json",
		 SYS_close);
	expect_equal(box("--policy old.json %s", command)->out, "EPERM\n");
	expect_equal(box("%s", call(4000, "0 0 0 0"))->out, "ENOSYS\n");
	skip_unless(streq(shell("%s", command)->out, "EBADF\n"),
		    "the host refuses it outside a box too");
}

TEST(cannot_reach_keyrings)
{
	expect_guard("", call(SYS_keyctl,
			      format("%d %d 1 0", KEYCTL_GET_KEYRING_ID, KEY_SPEC_THREAD_KEYRING)));
}

TEST(cannot_make_a_vsock)
{
	expect_box_refuses("--net",
			   call(SYS_socket,
				format("%#jx %d 0 0", AF_VSOCK | UINTMAX_C(1) << 32, SOCK_STREAM)));
	expect_guard("--net", call(SYS_socket, format("%d %d 0 0", AF_VSOCK, SOCK_STREAM)));
}

TEST(cannot_use_userfaultfd)
{
	expect_guard("", call(SYS_userfaultfd, format("%d 0 0 0", UFFD_USER_MODE_ONLY)));
}

TEST(cannot_use_bpf)
{
	expect_contains(field_line(box("$PAYLOAD bpf_map"), "denied"), "\"bpf\":1");
	expect_guard("", "$PAYLOAD bpf_map");
}

TEST(cannot_use_perf_events)
{
	expect_guard("", "$PAYLOAD perf_event");
}

TEST(cannot_make_namespaces)
{
	expect_guard("", call(SYS_unshare, format("%d 0 0 0", CLONE_NEWUSER)));
	expect_guard("", "$PAYLOAD clone_user_namespace");
}

TEST(cannot_mount)
{
	expect_guard("", "$PAYLOAD mount");
}

/* The command, with a mode in its middle, makes the empty file "new" or changes "old". */
static void expect_no_set_id(const char *before_mode, const char *after_mode)
{
	static const int modes[] = {S_ISUID | 0700, S_ISGID | 0710};

	for (size_t i = 0; i < LENGTH(modes); i++) {
		const char *command = format("%s %#o %s", before_mode, modes[i], after_mode);

		shell_ok("rm -f old new; touch old");
		expect_box_refuses("--rw .", command);
		expect_equal(shell_ok("find . -type f -perm /6000"), "");
		skip_unless(shell("%s", command)->status == 0,
			    "the host refuses it outside a box too");
		expect_contains(shell_ok("find . -type f -perm /6000"), "./");
	}
}

TEST(cannot_leave_a_set_id_file)
{
	expect_no_set_id(call(SYS_fchmodat, format("%d old", AT_FDCWD)), "0");
	expect_no_set_id(call(SYS_openat, format("%d new %d", AT_FDCWD, O_CREAT)), "");
	expect_no_set_id(call(SYS_mknodat, format("%d new", AT_FDCWD)), "0");
	expect_no_set_id(call(SYS_fchmod, "1"), "0 0 >old");
	expect_no_set_id("$PAYLOAD openat2 new", "");
#ifdef SYS_chmod
	expect_no_set_id(call(SYS_chmod, "old"), "0 0");
	expect_no_set_id(call(SYS_creat, "new"), "0 0");
	expect_no_set_id(call(SYS_mknod, "new"), "0 0");
	expect_no_set_id(call(SYS_open, format("new %d", O_CREAT)), "0");
#endif
}

TEST(cannot_leave_a_set_id_file_with_a_new_call)
{
	expect_no_set_id(call(NUMBER_OF_FCHMODAT2, format("%d old", AT_FDCWD)), "0");
}

TEST(cannot_leave_a_file_with_capabilities)
{
	file_write("file", "");
	expect_guard("--rw .", "$PAYLOAD give_capability file");
}

int main(void)
{
	return tests_main();
}
