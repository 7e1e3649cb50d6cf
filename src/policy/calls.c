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
	/*
	 * By argument, the calls of Linux 6.12 that declare it as an int or narrower, or cut it to
	 * one. Those that no box can make are left out.
	 */
	static const char *const narrow[] = {
		"accept accept4 alarm arch_prctl bind cachestat clock_adjtime clock_getres "
		"clock_gettime clock_nanosleep clock_settime clone close close_range connect "
		"copy_file_range dup dup2 dup3 epoll_create epoll_create1 epoll_ctl epoll_pwait "
		"epoll_pwait2 epoll_wait eventfd eventfd2 execveat exit exit_group faccessat "
		"faccessat2 fadvise64 fallocate fanotify_init fanotify_mark fchdir fchmod "
		"fchmodat fchmodat2 fchown fchownat fcntl fdatasync fgetxattr flistxattr flock "
		"fremovexattr fsetxattr fstat fstatfs fsync ftruncate futimesat get_robust_list "
		"getdents getdents64 getgroups getitimer getpeername getpgid getpriority "
		"getrlimit getrusage getsid getsockname getsockopt inotify_add_watch "
		"inotify_init1 inotify_rm_watch io_setup ioctl ioprio_get ioprio_set kcmp kill "
		"landlock_add_rule landlock_restrict_self linkat listen lseek lsm_get_self_attr "
		"lsm_set_self_attr membarrier memfd_secret migrate_pages mkdirat mknodat mlockall "
		"modify_ldt move_pages mq_getsetattr mq_notify mq_timedreceive mq_timedsend "
		"msgctl msgget msgrcv msgsnd name_to_handle_at newfstatat openat personality "
		"pidfd_getfd pidfd_open pidfd_send_signal pkey_free prctl pread64 preadv preadv2 "
		"prlimit64 process_madvise process_mrelease process_vm_readv process_vm_writev "
		"pselect6 pwrite64 pwritev pwritev2 read readahead readlinkat readv recvfrom "
		"recvmmsg recvmsg renameat renameat2 rt_sigaction rt_sigprocmask rt_sigqueueinfo "
		"rt_tgsigqueueinfo sched_get_priority_max sched_get_priority_min "
		"sched_getaffinity sched_getattr sched_getparam sched_getscheduler "
		"sched_rr_get_interval sched_setaffinity sched_setattr sched_setparam "
		"sched_setscheduler seccomp select semctl semget semop semtimedop sendfile "
		"sendmmsg sendmsg sendto set_mempolicy setfsgid setfsuid setgid setgroups "
		"setitimer setpgid setpriority setregid setresgid setresuid setreuid setrlimit "
		"setsockopt setuid shmat shmctl shmget shutdown signalfd signalfd4 socket "
		"socketpair splice statx sync_file_range syncfs sysfs syslog tee tgkill "
		"timer_create timer_delete timer_getoverrun timer_gettime timer_settime "
		"timerfd_create timerfd_gettime timerfd_settime tkill umask unlinkat ustat "
		"utimensat vmsplice wait4 waitid write writev",

		"access chmod chown clock_nanosleep close_range creat dup2 dup3 epoll_ctl "
		"eventfd2 fallocate fanotify_init fanotify_mark fchmod fchown fcntl flock futex "
		"futex_requeue futex_waitv getpriority getsockopt inotify_rm_watch ioctl "
		"ioprio_get ioprio_set kcmp kill landlock_restrict_self lchown listen membarrier "
		"memfd_create mkdir mknod mq_open msgctl msgget open pidfd_getfd pidfd_open "
		"pidfd_send_signal pipe2 poll ppoll prlimit64 process_mrelease rseq "
		"rt_sigqueueinfo rt_tgsigqueueinfo sched_getaffinity sched_setaffinity "
		"sched_setscheduler seccomp semctl semget sendfile setpgid setpriority setregid "
		"setresgid setresuid setreuid setsockopt shmctl shutdown socket socketpair "
		"symlinkat tee tgkill timer_settime timerfd_create timerfd_settime tkill waitid",

		"bind chown close_range connect copy_file_range dup3 epoll_ctl epoll_pwait "
		"epoll_pwait2 epoll_wait faccessat faccessat2 fchmodat fchmodat2 fchown fchownat "
		"futex futex_requeue futex_waitv futex_wake getdents getdents64 getrandom "
		"getsockopt inotify_add_watch ioprio_set kcmp landlock_create_ruleset lchown "
		"linkat lseek lsm_list_modules lsm_set_self_attr madvise map_shadow_stack "
		"membarrier mkdirat mknod mknodat mlock2 mq_open msync open openat pidfd_getfd "
		"poll readlink recvmmsg recvmsg renameat renameat2 rseq rt_tgsigqueueinfo "
		"sched_getattr sched_setattr semctl semget semop semtimedop sendmmsg sendmsg "
		"setpriority setresgid setresuid setsockopt shmat shmget socket socketpair splice "
		"statx syslog tgkill unlinkat wait4",

		"accept4 cachestat epoll_pwait epoll_wait faccessat2 fadvise64 fanotify_mark "
		"fchmodat2 fchownat futex_requeue futex_wait futex_wake landlock_add_rule "
		"listmount lsm_get_self_attr lsm_set_self_attr mknodat mq_timedsend msgsnd "
		"newfstatat openat pidfd_send_signal pkey_mprotect process_madvise readlinkat "
		"recvfrom recvmmsg rseq sched_getattr sendmmsg sendto signalfd4 statmount statx "
		"sync_file_range tee utimensat vmsplice waitid",

		("execveat fchownat fsetxattr futex_waitv linkat lsetxattr mmap msgrcv "
		 "name_to_handle_at process_madvise renameat2 setsockopt setxattr"),

		"copy_file_range futex futex_wait mbind move_pages preadv2 pwritev2 sendto splice",
	};
	unsigned arguments = 0;

	for (size_t i = 0; i < LENGTH(narrow); i++)
		if (call_listed(name, narrow[i]))
			arguments |= 1U << i;
	return arguments;
}
