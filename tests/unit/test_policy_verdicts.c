/* What policies and guards decide, as tables of call, arguments and verdict. */
#include <fcntl.h>
#include <sched.h>
#include <seccomp.h>
#include <signal.h>
#include <stdio.h>
#include <sys/ioctl.h>
#include <sys/resource.h>
#include <sys/socket.h>

#include "policy_support.h"

struct row {
	const char *call;
	uint32_t verdict;
	uint64_t arguments[6];
};

/* libseccomp's lookup by name would give i386's socketcall for socket. */
static int number_of(const struct abi *abi, const char *call)
{
	for (const struct call_range *range = abi->named; range < abi->named + 2; range++)
		for (uint32_t number = range->first; number < range->first + range->count;
		     number++) {
			AUTO_FREE char *name = seccomp_syscall_resolve_num_arch(abi->token, number);

			if (name && streq(name, call))
				return number;
		}
	return -1;
}

static uint32_t decide(const struct filter *filter, uint32_t arch, int number)
{
	return filter_decide(filter, &(struct seccomp_data){.nr = number, .arch = arch});
}

static void check_row(const struct filter *filter, const struct abi *abi, const struct row *row)
{
	struct seccomp_data call = {.nr = number_of(abi, row->call), .arch = abi->arch};
	uint32_t verdict;

	assert_int_not_equal(seccomp_syscall_resolve_name(row->call), __NR_SCMP_ERROR);
	memcpy(call.args, row->arguments, sizeof call.args);
	verdict = filter_decide(filter, &call);
	if (call.nr >= 0 && verdict != row->verdict)
		fail_msg("%s(%#llx, %#llx, %#llx) of ABI %#x gives %#x, not %#x", row->call,
			 call.args[0], call.args[1], call.args[2], abi->token, verdict,
			 row->verdict);
}

/* Checks the first so many ABIs, each for the calls that it has. */
static void check_rows(const char *policy, unsigned flags, size_t abi_limit, const struct row *rows)
{
	AUTO_COMPILED struct compiled compiled = compile(policy, flags);

	for (size_t i = 0; i < abi_limit; i++)
		for (const struct row *row = rows; row->call; row++)
			check_row(&compiled.filter, &abis[i], row);
}

#define ROWS(...) ((const struct row[]){__VA_ARGS__, {0}})
#define CHECK(policy, ...) check_rows(policy, 0, 1, ROWS(__VA_ARGS__))
#define CHECK_GUARDS(...) check_rows(ALLOW_ALL, 0, abi_count, ROWS(__VA_ARGS__))
#define DENIED FAILS(EPERM)

static void no_policy_allows_set_id_modes(void **state)
{
	(void)state;
	CHECK_GUARDS({"chmod", DENIED, {0, 04755}}, {"chmod", ALLOWED, {0, 01777}},
		     {"fchmod", DENIED, {0, 02755}}, {"fchmodat", DENIED, {0, 0, HIGH | 04000}},
		     {"fchmodat", ALLOWED, {0, 06000, 0755}}, {"creat", DENIED, {0, 04755}},
		     {"mknod", DENIED, {0, 0104755}}, {"mknodat", DENIED, {0, 0, 0102755}},
		     {"open", DENIED, {0, O_CREAT, 04755}}, {"open", ALLOWED, {0, O_RDWR, 04755}},
		     {"openat", DENIED, {0, 0, O_CREAT, 02755}},
		     {"openat", DENIED, {0, 0, O_TMPFILE | O_RDWR, 04755}},
		     {"openat", ALLOWED, {0, 0, O_DIRECTORY, 04755}},
		     {"openat", ALLOWED, {0, 0, O_CREAT, 0777}}, {"openat2", FAILS(ENOSYS), {0}});
}

static void no_policy_allows_namespaces_or_mounts(void **state)
{
	(void)state;
	CHECK_GUARDS(
		{"clone", DENIED, {CLONE_NEWUSER | SIGCHLD}}, {"clone", DENIED, {CLONE_NEWNET}},
		{"clone", ALLOWED, {CLONE_VM | CLONE_VFORK | SIGCHLD}},
		{"unshare", DENIED, {CLONE_NEWUSER}}, {"unshare", DENIED, {0x80}},
		{"unshare", ALLOWED, {CLONE_FILES}}, {"clone3", FAILS(ENOSYS), {0}},
		{"setns", DENIED, {0}}, {"mount", DENIED, {0}}, {"umount2", DENIED, {0}},
		{"pivot_root", DENIED, {0}}, {"fsopen", DENIED, {0}}, {"open_tree", DENIED, {0}},
		{"move_mount", DENIED, {0}}, {"mount_setattr", DENIED, {0}});
}

static void no_policy_allows_typing_into_a_terminal(void **state)
{
	(void)state;
	CHECK_GUARDS({"ioctl", DENIED, {0, TIOCSTI}}, {"ioctl", DENIED, {0, HIGH | TIOCSTI}},
		     {"ioctl", DENIED, {0, TIOCLINUX}}, {"ioctl", DENIED, {0, HIGH | TIOCSETD}},
		     {"ioctl", DENIED, {0, 0x4b49}}, {"ioctl", DENIED, {0, 0x5606}},
		     {"ioctl", ALLOWED, {0, _IOR('V', 0, int)}}, {"ioctl", ALLOWED, {0, TCGETS}},
		     {"ioctl", ALLOWED, {TIOCSTI, TIOCGWINSZ}});
}

static void no_policy_allows_what_namespaces_do_not_confine(void **state)
{
	(void)state;
	CHECK_GUARDS({"keyctl", DENIED, {0}}, {"add_key", DENIED, {0}},
		     {"request_key", DENIED, {0}}, {"bpf", DENIED, {0}},
		     {"perf_event_open", DENIED, {0}}, {"userfaultfd", DENIED, {0}},
		     {"io_uring_setup", FAILS(ENOSYS), {0}}, {"socket", DENIED, {HIGH | AF_VSOCK}},
		     {"socket", ALLOWED, {AF_PACKET}}, {"socketcall", DENIED, {1}},
		     {"socketcall", ALLOWED, {3}});
}

static void no_policy_allows_hindering_init(void **state)
{
	(void)state;
	CHECK_GUARDS({"prlimit64", DENIED, {HIGH | 1}}, {"prlimit64", ALLOWED, {0}},
		     {"sched_setaffinity", DENIED, {1}}, {"sched_setscheduler", DENIED, {1}},
		     {"sched_setattr", DENIED, {1}}, {"kill", DENIED, {1}}, {"kill", ALLOWED, {2}},
		     {"ptrace", DENIED, {16, 1}}, {"ptrace", ALLOWED, {16, 2}},
		     {"setpriority", DENIED, {PRIO_PROCESS, 1}},
		     {"setpriority", DENIED, {PRIO_USER}},
		     {"setpriority", ALLOWED, {PRIO_PROCESS, 0}}, {"ioprio_set", DENIED, {3}},
		     {"ioprio_set", ALLOWED, {1, 0}},
		     {"seccomp", FAILS(EBUSY), {1, SECCOMP_FILTER_FLAG_NEW_LISTENER}},
		     {"seccomp", ALLOWED, {1, SECCOMP_FILTER_FLAG_TSYNC}});
}

static void placement_is_fixed_only_on_request(void **state)
{
	(void)state;
	check_rows(ALLOW_ALL, FILTER_FIX_PLACEMENT, abi_count,
		   ROWS({"sched_setaffinity", DENIED, {0}}, {"set_mempolicy", DENIED, {0}},
			{"mbind", DENIED, {0}}, {"move_pages", DENIED, {0}},
			{"migrate_pages", DENIED, {0}}, {"sched_getaffinity", ALLOWED, {0}}));
	CHECK("default", {"sched_setaffinity", ALLOWED, {0}}, {"mbind", ALLOWED, {0}});
}

static void a_policys_own_denial_outranks_a_guard(void **state)
{
	(void)state;
	CHECK("{'defaultAction': 'SCMP_ACT_KILL'}", {"bpf", KILLED, {0}}, {"clone3", KILLED, {0}});
	CHECK("{'defaultAction': 'SCMP_ACT_ERRNO', 'defaultErrnoRet': 13}", {"bpf", FAILS(13), {0}},
	      {"clone3", FAILS(ENOSYS), {0}});
	CHECK(POLICY_LEARNING, {"bpf", DENIED, {0}}, {"read", SECCOMP_RET_LOG, {0}});
}

static void default_allows_ordinary_calls_only(void **state)
{
	(void)state;
	CHECK("default", {"read", ALLOWED, {0}}, {"fallocate", ALLOWED, {0}},
	      {"execve", ALLOWED, {0}}, {"socket", ALLOWED, {AF_INET6}},
	      {"socket", ALLOWED, {AF_NETLINK, SOCK_RAW, 0}},
	      {"socket", DENIED, {AF_NETLINK, SOCK_RAW, 12}}, {"socket", DENIED, {AF_ALG}},
	      {"personality", ALLOWED, {UINT64_MAX}}, {"personality", DENIED, {0x400000}},
	      {"ptrace", DENIED, {0}}, {"sync", DENIED, {0}}, {"pidfd_getfd", DENIED, {0}});
}

static void strict_kills_all_but_computing_and_open_files(void **state)
{
	(void)state;
	CHECK("strict", {"write", ALLOWED, {1}}, {"openat", ALLOWED, {0, 0, O_RDONLY | O_CLOEXEC}},
	      {"openat", KILLED, {0, 0, O_WRONLY}}, {"openat", KILLED, {0, 0, O_TRUNC}},
	      {"clone", ALLOWED, {CLONE_THREAD | CLONE_VM}}, {"clone", KILLED, {SIGCHLD}},
	      {"clone3", FAILS(ENOSYS), {0}}, {"execve", KILLED, {0}},
	      {"socket", KILLED, {AF_UNIX}}, {"unlinkat", KILLED, {0}},
	      {"ioctl", ALLOWED, {0, TCGETS}}, {"ioctl", KILLED, {0, TIOCSTI}});
}

static void gpu_allows_all_that_default_does(void **state)
{
	AUTO_COMPILED struct compiled plain = compile("default", 0);
	AUTO_COMPILED struct compiled gpu = compile("gpu", 0);

	(void)state;
	for (int number = 0; number < 512; number++)
		if (decide(&plain.filter, abis[0].arch, number) == ALLOWED)
			assert_int_equal(decide(&gpu.filter, abis[0].arch, number), ALLOWED);
	CHECK("gpu", {"pidfd_getfd", ALLOWED, {0}}, {"move_pages", ALLOWED, {0}});
}

static void unknown_calls_get_enosys(void **state)
{
	AUTO_COMPILED struct compiled lax = compile(ALLOW_ALL, 0);
	AUTO_COMPILED struct compiled strict = compile("strict", 0);
	static const int numbers[] = {400, 470, 512, 1000, 0x3fffffff, -1};

	(void)state;
	for (size_t i = 0; i < LENGTH(numbers); i++) {
		assert_int_equal(decide(&lax.filter, abis[0].arch, numbers[i]), FAILS(ENOSYS));
		assert_int_equal(decide(&strict.filter, abis[0].arch, numbers[i]), FAILS(ENOSYS));
	}
}

static void another_abi_kills_unless_it_is_listed(void **state)
{
	AUTO_COMPILED struct compiled native = compile(ALLOW_BUT(""), 0);
	AUTO_COMPILED struct compiled mapped = compile(
		"{'defaultAction': 'SCMP_ACT_ALLOW', 'archMap': ["
		"{'architecture': 'SCMP_ARCH_X86_64', 'subArchitectures': ['SCMP_ARCH_X86', 'SCMP_ARCH_X32']},"
		"{'architecture': 'SCMP_ARCH_AARCH64', 'subArchitectures': ['SCMP_ARCH_ARM']},"
		"{'architecture': 'SCMP_ARCH_LOONGARCH64', 'subArchitectures': null}]}",
		0);

	(void)state;
	for (const struct abi *abi = abis + 1; abi < abis + abi_count; abi++) {
		assert_int_equal(decide(&native.filter, abi->arch, number_of(abi, "write")),
				 KILLED);
		assert_int_equal(decide(&mapped.filter, abi->arch, number_of(abi, "write")),
				 ALLOWED);
	}
	assert_int_equal(decide(&mapped.filter, AUDIT_ARCH_S390X, 1), KILLED);
}

static void conditions_select_rules_for_a_box_without_capabilities(void **state)
{
#define DENY(call, more) "{'names': ['" call "'], 'action': 'SCMP_ACT_ERRNO', " more "}"
	static const char policy[] = ALLOW_BUT(
		DENY("read", "'includes': {'caps': ['CAP_SYS_ADMIN']}") "," DENY("write", "'excludes': {'caps': ['CAP_SYS_ADMIN']}") "," DENY("close", "'includes': {'arches': ['amd64', 'arm64'], 'minKernel': '4.10'}") "," DENY(
			"lseek",
			"'includes': {'arches': ['s390x']}") "," DENY("mmap",
								      "'includes': {'minKernel': '100.0'}") "," DENY("brk",
														     "'excludes': {'minKernel': '4.8'}") "," DENY("dup",
																				  "'includes': {}, 'excludes': {}, 'args': null, 'comment': ''") "," DENY("fsync",
																													  "'errnoRet': 1, 'errno': 'EINVAL'") ","
																																	      "{'name': 'uname', 'action': 'SCMP_ACT_TRAP'}");

	(void)state;
	CHECK(policy, {"read", ALLOWED, {0}}, {"write", DENIED, {0}}, {"close", DENIED, {0}},
	      {"lseek", ALLOWED, {0}}, {"mmap", ALLOWED, {0}}, {"brk", ALLOWED, {0}},
	      {"dup", DENIED, {0}}, {"fsync", FAILS(EINVAL), {0}},
	      {"uname", SECCOMP_RET_TRAP, {0}});
}

static void arguments_are_compared_at_the_kernels_width(void **state)
{
#define ARG(index, op, value) "{'index': " #index ", 'op': 'SCMP_CMP_" op "', 'value': " #value "}"
	static const char policy[] = ALLOW_BUT(
		DENY("socket", "'args': [" ARG(0, "EQ", 38) "," ARG(0, "EQ", 17) "]") "," DENY(
			"openat",
			"'args': [" ARG(0, "EQ", -100) "," ARG(
				2, "NE", 0) "]") "," DENY("mmap",
							  "'args': [" ARG(1, "GT", 4096) "]"));

	(void)state;
	CHECK(policy, {"socket", DENIED, {HIGH | 38}}, {"socket", DENIED, {17}},
	      {"socket", ALLOWED, {2}}, {"openat", DENIED, {(uint32_t)AT_FDCWD, 0, 1}},
	      {"openat", DENIED, {(uint64_t)AT_FDCWD, 0, 1}}, {"openat", ALLOWED, {3, 0, 1}},
	      {"openat", ALLOWED, {(uint64_t)AT_FDCWD, 0, HIGH}}, {"mmap", DENIED, {0, HIGH}},
	      {"mmap", ALLOWED, {0, 4096}});
}

#define ALL_ABIS_BUT(rules)                                                                        \
	"{'defaultAction': 'SCMP_ACT_ALLOW', " ALL_ABIS ", 'syscalls': [" rules "]}"

static void a_value_beyond_32_bits_is_above_any_argument_of_a_32_bit_abi(void **state)
{
	static const struct {
		const char *comparison;
		uint32_t verdict;
	} rows[] = {
		{ARG(0, "GT", 4294967296), ALLOWED},
		{ARG(0, "GE", 4294967296), ALLOWED},
		{ARG(0, "EQ", 4294967301), ALLOWED},
		{ARG(0, "NE", 4294967301), DENIED},
		{ARG(0, "LT", 4294967296), DENIED},
		{ARG(0, "LE", 4294967296), DENIED},
		{ARG(0, "LT", -1), DENIED},
		{"{'index': 0, 'op': 'SCMP_CMP_MASKED_EQ', 'value': -1, 'valueTwo': 4294967301}",
		 ALLOWED},
	};
	char policy[512];

	(void)state;
	for (size_t i = 0; i < LENGTH(rows); i++) {
		snprintf(policy, sizeof policy, ALL_ABIS_BUT(DENY("brk", "'args': [%s]")),
			 rows[i].comparison);
		AUTO_COMPILED struct compiled compiled = compile(policy, 0);
		const struct row row = {"brk", rows[i].verdict, {5}};

		check_row(&compiled.filter, &abis[0], &row);
		check_row(&compiled.filter, &abis[abi_count - 1], &row);
	}
}

/* On AArch64 there is only the first. */
static void each_abi_of_a_64_bit_arch_compares_whole_arguments(void **state)
{
	AUTO_COMPILED struct compiled compiled =
		compile(ALL_ABIS_BUT(DENY("ftruncate", "'args': [" ARG(1, "GT", 4096) "]") "," DENY(
				"lseek", "'args': [" ARG(1, "GT", 4294967296) "]")),
			0);
	const struct row rows[] = {{"ftruncate", DENIED, {3, HIGH}},
				   {"ftruncate", ALLOWED, {3, 4096}},
				   {"lseek", DENIED, {3, HIGH}},
				   {"lseek", ALLOWED, {3, 5}}};

	(void)state;
	for (const struct abi *abi = abis; abi->arch == abis[0].arch; abi++)
		for (size_t i = 0; i < LENGTH(rows); i++)
			check_row(&compiled.filter, abi, &rows[i]);
}

static void a_version_does_not_carry_a_call_through_ipc(void **state)
{
	enum {
		SHMGET = 23,
		SHMCTL = 24,
		VERSION = 1 << 16
	};

	(void)state;
	check_rows(ALL_ABIS_BUT(DENY("shmget", "'args': []")), 0, abi_count,
		   ROWS({"shmget", DENIED, {0}}, {"ipc", DENIED, {SHMGET}},
			{"ipc", DENIED, {VERSION | SHMGET}}, {"ipc", ALLOWED, {VERSION | SHMCTL}}));
}

static void the_harshest_matching_rule_decides(void **state)
{
	static const char policy[] =
		"{'defaultAction': 'SCMP_ACT_ERRNO', 'syscalls': ["
		"{'names': ['read'], 'action': 'SCMP_ACT_ALLOW'},"
		"{'names': ['read'], 'action': 'SCMP_ACT_ERRNO', 'args': [" ARG(
			0, "GT",
			2) "]},"
			   "{'names': ['read'], 'action': 'SCMP_ACT_ERRNO', 'errnoRet': 9, 'args': [" ARG(
				   0, "GT",
				   1) "]},"
				      "{'names': ['read'], 'action': 'SCMP_ACT_KILL', 'args': [" ARG(
					      0, "EQ", 7) "]}]}";

	(void)state;
	CHECK(policy, {"read", ALLOWED, {0}}, {"read", FAILS(9), {2}}, {"read", DENIED, {3}},
	      {"read", KILLED, {7}});
}

static void every_call_has_a_name(void **state)
{
	AUTO_COMPILED struct compiled compiled = compile(ALLOW_ALL, 0);
	const struct abi *other = &abis[abi_count - 1];
	char name[40];

	(void)state;
	filter_call_name(&compiled.filter, abis[0].arch, SCMP_SYS(ptrace), name, sizeof name);
	assert_string_equal(name, "ptrace");
	filter_call_name(&compiled.filter, abis[0].arch, 9999, name, sizeof name);
	assert_string_equal(name, "syscall_9999");
	filter_call_name(&compiled.filter, other->arch, number_of(other, "mmap2"), name,
			 sizeof name);
	assert_string_equal(name, other->arch == AUDIT_ARCH_I386 ? "i386:mmap2" : "arm:mmap2");
}

int main(void)
{
	const struct CMUnitTest tests[] = {
		cmocka_unit_test(no_policy_allows_set_id_modes),
		cmocka_unit_test(no_policy_allows_namespaces_or_mounts),
		cmocka_unit_test(no_policy_allows_typing_into_a_terminal),
		cmocka_unit_test(no_policy_allows_what_namespaces_do_not_confine),
		cmocka_unit_test(no_policy_allows_hindering_init),
		cmocka_unit_test(placement_is_fixed_only_on_request),
		cmocka_unit_test(a_policys_own_denial_outranks_a_guard),
		cmocka_unit_test(default_allows_ordinary_calls_only),
		cmocka_unit_test(strict_kills_all_but_computing_and_open_files),
		cmocka_unit_test(gpu_allows_all_that_default_does),
		cmocka_unit_test(unknown_calls_get_enosys),
		cmocka_unit_test(another_abi_kills_unless_it_is_listed),
		cmocka_unit_test(conditions_select_rules_for_a_box_without_capabilities),
		cmocka_unit_test(arguments_are_compared_at_the_kernels_width),
		cmocka_unit_test(a_value_beyond_32_bits_is_above_any_argument_of_a_32_bit_abi),
		cmocka_unit_test(each_abi_of_a_64_bit_arch_compares_whole_arguments),
		cmocka_unit_test(a_version_does_not_carry_a_call_through_ipc),
		cmocka_unit_test(the_harshest_matching_rule_decides),
		cmocka_unit_test(every_call_has_a_name),
	};

	return cmocka_run_group_tests(tests, NULL, NULL);
}
