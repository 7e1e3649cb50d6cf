/* System calls that glibc does not wrap. */
#pragma once

#include <fcntl.h>
#include <linux/capability.h>
#include <linux/openat2.h>
#include <linux/sched.h>
#include <sched.h>
#include <signal.h>
#include <sys/syscall.h>

#include "base/common.h"

static inline int open_resolving(int dir, const char *path, int flags, uint64_t resolve)
{
	struct open_how how = {
		.flags = (unsigned)flags | O_CLOEXEC,
		.mode = flags & O_CREAT ? 0666 : 0,
		.resolve = resolve,
	};
	long fd;

	/* A rename or a mount anywhere on the host makes a confined lookup of ".." start over. */
	do
		fd = syscall(SYS_openat2, dir, path, &how, sizeof how);
	while (fd < 0 && errno == EAGAIN && (flags & O_PATH));
	return (int)fd;
}

/* The first 32, as bits. All others are dropped. */
static inline int set_capabilities(uint32_t permitted, uint32_t effective)
{
	struct __user_cap_header_struct header = {.version = _LINUX_CAPABILITY_VERSION_3};
	struct __user_cap_data_struct sets[_LINUX_CAPABILITY_U32S_3] = {
		{.effective = effective, .permitted = permitted}};

	return (int)syscall(SYS_capset, &header, sets);
}

/* As fork, for a process with one thread. The cgroup is a directory, or -1. */
static inline pid_t fork_with(uint64_t flags, int cgroup)
{
	struct clone_args arguments = {
		.flags = flags | CLONE_INTO_CGROUP,
		.exit_signal = SIGCHLD,
		.cgroup = (uint64_t)cgroup,
	};

	/* Containers refuse clone3, so it is used only for what clone cannot do. */
	if (cgroup < 0)
		return (pid_t)syscall(SYS_clone, flags | SIGCHLD, 0, 0, 0, 0);
	return (pid_t)syscall(SYS_clone3, &arguments, sizeof arguments);
}

/*
 * Runs a function in a child that shares this process's memory and descriptors, with these further
 * flags of clone. Returns once it has ended; the caller reaps it.
 */
static inline pid_t run_in_child(int flags, int (*function)(void *), void *argument)
{
	/* As in glibc's posix_spawn, but on this stack, which sanitizers know. */
	_Alignas(16) char stack[64 * KIB];

	return clone(function, stack + sizeof stack,
		     flags | CLONE_VM | CLONE_VFORK | CLONE_FILES | SIGCHLD, argument);
}
