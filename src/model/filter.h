/* A seccomp policy after compilation: plain bytes that need no library to install or to consult. */
#pragma once

#include <linux/filter.h>
#include <linux/seccomp.h>

#include "base/buffer.h"

#define POLICY_MAX_BYTES MIB

/* What a filter is compiled for, beside its policy. */
enum filter_flags {
	/* No cpuset holds the box, so calls that could widen its CPUs or nodes are denied. */
	FILTER_FIX_PLACEMENT = 1 << 0,
};

/* Points into the bytes that it was parsed from. */
struct filter {
	const struct sock_filter *code;
	size_t length;
};

int filter_parse(const void *bytes, size_t size, struct filter *ret);

/*
 * What becomes of a call: SECCOMP_RET_ALLOW, SECCOMP_RET_LOG (allow it, and record it),
 * SECCOMP_RET_ERRNO with its errno, or SECCOMP_RET_KILL_PROCESS.
 */
uint32_t filter_decide(const struct filter *filter, const struct seccomp_data *call);

/* Always gives a name; for a call that has none, one made of its ABI and number. */
void filter_call_name(const struct filter *filter, uint32_t arch, int number, char *name,
		      size_t size);

/*
 * Confines the calling thread, which has no_new_privs. Calls that are not simply allowed go to the
 * listener, for filter_decide; unknown ones get ENOSYS without it. Where the kernel refuses a
 * listener, it applies the decisions itself and *ret_listener is -1.
 *
 * The few calls that start the program (sendmsg, recvmsg, dup3, set_mempolicy, execve, exit_group)
 * pass any policy when their sixth argument is the secret. After success this function makes no
 * further system call.
 */
int filter_install(const struct filter *filter, uint64_t secret, int *ret_listener);
