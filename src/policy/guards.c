#include "policy/guards.h"

#include <fcntl.h>
#include <linux/ioprio.h>
#include <linux/net.h>
#include <linux/sched.h>
#include <sys/ioctl.h>
#include <sys/resource.h>
#include <sys/socket.h>
#include <sys/stat.h>

#include "policy/calls.h"

/* Each looks at an argument's low 32 bits only, as the kernel does for all that are guarded. */
struct condition {
	enum {
		ALWAYS,
		IS,
		IS_NOT,
		HAS_ANY,
		IOCTL_TYPE_IS
	} test;
	unsigned argument;
	uint32_t value;
};

/* The calls fail with the error when both conditions hold, in a filter that has all the flags. */
struct guard {
	const char *calls;
	int error;
	struct condition when[2];
	unsigned flags;
};

#define SET_ID (S_ISUID | S_ISGID)
#define CREATES (O_CREAT | (O_TMPFILE & ~O_DIRECTORY))
#define NAMESPACES                                                                                 \
	(CLONE_NEWNS | CLONE_NEWCGROUP | CLONE_NEWUTS | CLONE_NEWIPC | CLONE_NEWUSER |             \
	 CLONE_NEWPID | CLONE_NEWNET)
#define INIT 1

static const struct guard guards[] = {
	/* What these are asked to do lies in memory, out of a filter's sight. Programs fall back.
	 */
	{"clone3 openat2 io_uring_setup io_uring_enter io_uring_register", .error = ENOSYS},

	/* Through an id-mapped mount, the file would be set-uid to the owner of the share. */
	{"chmod fchmod creat mknod", EPERM, .when = {{HAS_ANY, 1, SET_ID}}},
	{"fchmodat fchmodat2 mknodat", EPERM, .when = {{HAS_ANY, 2, SET_ID}}},
	{"open", EPERM, .when = {{HAS_ANY, 2, SET_ID}, {HAS_ANY, 1, CREATES}}},
	{"openat", EPERM, .when = {{HAS_ANY, 3, SET_ID}, {HAS_ANY, 2, CREATES}}},

	/* A user namespace is also the only way to CAP_SETFCAP, and so to security.capability. */
	{"clone", EPERM, .when = {{HAS_ANY, 0, NAMESPACES}}},
	{"unshare", EPERM, .when = {{HAS_ANY, 0, NAMESPACES | CLONE_NEWTIME}}},
	{"setns mount umount umount2 pivot_root chroot open_tree open_tree_attr move_mount fsopen "
	 "fsconfig fsmount fspick mount_setattr open_by_handle_at",
	 .error = EPERM},

	/* Typing into the caller's terminal, or reprogramming it, its keyboard or its console. */
	{"ioctl", EPERM, .when = {{IS, 1, TIOCSTI}}},
	{"ioctl", EPERM, .when = {{IS, 1, TIOCLINUX}}},
	{"ioctl", EPERM, .when = {{IS, 1, TIOCSETD}}},
	{"ioctl", EPERM, .when = {{IOCTL_TYPE_IS, 1, 'K'}}},
	{"ioctl", EPERM, .when = {{IOCTL_TYPE_IS, 1, 'V'}}},

	/* No namespace confines these. socketcall keeps the address family in memory. */
	{"add_key request_key keyctl bpf perf_event_open userfaultfd", .error = EPERM},
	{"socket", EPERM, .when = {{IS, 0, AF_VSOCK}}},
	{"socketcall", EPERM, .when = {{IS, 0, SYS_SOCKET}}},

	/* Init enforces the limits, and without root it has the program's uid. */
	{"kill tkill tgkill rt_sigqueueinfo rt_tgsigqueueinfo pidfd_open sched_setaffinity "
	 "sched_setattr sched_setparam sched_setscheduler migrate_pages move_pages "
	 "process_vm_readv process_vm_writev",
	 EPERM, .when = {{IS, 0, INIT}}},
	/* Any of init's threads would do for this one. */
	{"prlimit64", EPERM, .when = {{IS_NOT, 0, 0}}},
	{"ptrace setpriority ioprio_set", EPERM, .when = {{IS, 1, INIT}}},
	{"setpriority", EPERM, .when = {{IS_NOT, 0, PRIO_PROCESS}}},
	{"ioprio_set", EPERM, .when = {{IS_NOT, 0, IOPRIO_WHO_PROCESS}}},

	/* The newest listener hears of a call first, and could let a denied one continue. */
	{"seccomp", EBUSY, .when = {{HAS_ANY, 1, SECCOMP_FILTER_FLAG_NEW_LISTENER}}},

	{"sched_setaffinity set_mempolicy set_mempolicy_home_node mbind move_pages migrate_pages",
	 EPERM, .flags = FILTER_FIX_PLACEMENT},
};

static int branch(struct diagram *diagram, const struct condition *condition, int met, int unmet)
{
	struct word word = WORD_AT(FILTER_ARGUMENT(condition->argument));

	switch (condition->test) {
	case IS:
		return diagram_test(diagram, word, BPF_JEQ, condition->value, met, unmet);
	case IS_NOT:
		return diagram_test(diagram, word, BPF_JEQ, condition->value, unmet, met);
	case HAS_ANY:
		return diagram_test(diagram, word, BPF_JSET, condition->value, met, unmet);
	case IOCTL_TYPE_IS:
		/* The console's requests have no size or direction, unlike video's of that type. */
		word.mask = ~(uint32_t)_IOC_NRMASK;
		return diagram_test(diagram, word, BPF_JEQ, _IO(condition->value, 0), met, unmet);
	default:
		return met;
	}
}

/*
 * A policy's own denial stands. Only ENOSYS replaces another errno, since it alone makes a
 * program try the older call.
 */
static bool overrides(const struct guard *guard, uint32_t action)
{
	return action == SECCOMP_RET_ALLOW || action == SECCOMP_RET_LOG ||
	       (guard->error == ENOSYS && (action & SECCOMP_RET_ACTION_FULL) == SECCOMP_RET_ERRNO);
}

int guards_apply(struct diagram *diagram, const char *call, unsigned flags, uint32_t action)
{
	int fate = diagram_action(diagram, action);

	for (const struct guard *guard = guards; guard < guards + LENGTH(guards); guard++) {
		int denial;

		if ((guard->flags & ~flags) || !overrides(guard, action) ||
		    !call_listed(call, guard->calls))
			continue;
		denial = diagram_action(diagram, SECCOMP_RET_ERRNO | guard->error);
		fate = branch(diagram, &guard->when[0],
			      branch(diagram, &guard->when[1], denial, fate), fate);
	}
	return fate;
}

bool guards_forbid(const char *call)
{
	for (const struct guard *guard = guards; guard < guards + LENGTH(guards); guard++)
		if (guard->when[0].test == ALWAYS && !guard->flags &&
		    call_listed(call, guard->calls))
			return true;
	return false;
}
