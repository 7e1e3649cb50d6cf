#include "policy/calls.h"

#include <seccomp.h>

/*
 * The guards were written for the calls below this number, those of Linux 6.17. Any later call
 * might open a way around them, so it counts as unknown even if libseccomp can name it.
 */
#define REVIEWED 470

#if defined(__x86_64__) && !defined(__ILP32__)
#define X32 0x40000000
const struct abi abis[] = {
	{SCMP_ARCH_X86_64, AUDIT_ARCH_X86_64, {0, X32}, {{0, REVIEWED}}},
	{SCMP_ARCH_X32, AUDIT_ARCH_X86_64, {X32, X32}, {{X32, REVIEWED}, {X32 + 512, 36}}},
	{SCMP_ARCH_X86, AUDIT_ARCH_I386, {0, UINT32_MAX}, {{0, REVIEWED}}},
};
const char abi_docker_name[] = "amd64";
#elif defined(__aarch64__) && defined(__AARCH64EL__)
const struct abi abis[] = {
	{SCMP_ARCH_AARCH64, AUDIT_ARCH_AARCH64, {0, UINT32_MAX}, {{0, REVIEWED}}},
	{SCMP_ARCH_ARM, AUDIT_ARCH_ARM, {0, UINT32_MAX}, {{0, REVIEWED}, {0xf0001, 6}}},
};
const char abi_docker_name[] = "arm64";
#else
#error "stint's seccomp guards are written for x86-64 and little-endian AArch64"
#endif

const size_t abi_count = LENGTH(abis);

bool call_listed(const char *name, const char *list)
{
	size_t length = strlen(name);

	while (*list) {
		size_t word = strcspn(list, " ");

		if (word == length && memcmp(list, name, length) == 0)
			return true;
		list += word + (list[word] == ' ');
	}
	return false;
}

unsigned call_narrow_arguments(const char *name)
{
	/* By argument: the calls that declare it as an int or narrower, or that cut it to one. */
	static const char *const narrow[] = {
		"accept accept4 arch_prctl bind clock_gettime clock_nanosleep clone close connect dup "
		"dup2 dup3 execveat exit exit_group faccessat fallocate fchmod fchmodat fchown "
		"fchownat fcntl flock fstat ftruncate getsockopt ioctl kill listen lseek mkdirat "
		"mknodat newfstatat openat personality prctl pread64 prlimit64 pwrite64 read readv "
		"recvfrom recvmsg rt_sigaction rt_sigprocmask sched_setaffinity sched_setscheduler "
		"seccomp sendmsg sendto setgid setpriority setrlimit setsockopt setuid shutdown socket "
		"socketpair statx tgkill tkill umask unlinkat write writev",
		"access chmod chown clock_nanosleep creat dup2 dup3 fallocate fchmod fchown fcntl flock "
		"futex getsockopt ioctl kill listen memfd_create mkdir mknod open pipe2 prlimit64 "
		"sched_setscheduler seccomp setpriority setsockopt shutdown socket socketpair tgkill "
		"tkill",
		"chown dup3 faccessat fchmodat fchown fchownat getrandom getsockopt lseek madvise "
		"mkdirat mknodat open openat recvmsg sendmsg setpriority setsockopt socket socketpair "
		"statx tgkill unlinkat",
		"accept4 fchownat newfstatat openat recvfrom sendto",
		"execveat fchownat",
	};
	unsigned arguments = 0;

	for (size_t i = 0; i < LENGTH(narrow); i++)
		if (call_listed(name, narrow[i]))
			arguments |= 1U << i;
	return arguments;
}
