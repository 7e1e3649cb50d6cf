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

/* Enough for any name that filter_call_name gives. */
#define FILTER_NAME_MAX 40

/*
 * A jump that is never taken, after a load of half of the sixth argument. filter_install makes it
 * a comparison with that half of the secret.
 */
#define FILTER_SECRET_JUMP (BPF_JMP | BPF_JSET | BPF_K)
#define FILTER_SECRET_VALUE 0

/* The offset of an argument's low half, on the little-endian machines that stint runs on. */
#define FILTER_ARGUMENT(index) (offsetof(struct seccomp_data, args) + (index) * sizeof(uint64_t))

/* Heads the names of consecutive calls, which are `size` bytes of strings, empty for a gap. */
struct filter_names {
	uint32_t arch;
	uint32_t first;
	uint32_t size;
};

/* Points into the bytes that it was parsed from: a 64-bit length, the code, then the names. */
struct filter {
	const struct sock_filter *code;
	size_t length;
	struct reader names;
};

/* The bytes must be aligned as malloc aligns them. */
int filter_parse(const void *bytes, size_t size, struct filter *ret);

/*
 * What becomes of a call: SECCOMP_RET_ALLOW, SECCOMP_RET_LOG (allow it, and record it),
 * SECCOMP_RET_ERRNO with its errno, or SECCOMP_RET_KILL_PROCESS. Also SECCOMP_RET_TRAP, but not
 * for a call that reached the listener.
 */
uint32_t filter_decide(const struct filter *filter, const struct seccomp_data *call);

/* Whether a comparing jump of classic BPF is taken. */
bool filter_jumps(uint16_t code, uint32_t value, uint32_t operand);

/* Always gives a name; for a call that has none, one made of its ABI and number. */
void filter_call_name(const struct filter *filter, uint32_t arch, int number, char *name,
		      size_t size);

/*
 * Confines the calling thread, which has no_new_privs. Calls that are not simply allowed go to the
 * listener, for filter_decide; ENOSYS and traps are dealt without it. Where the kernel refuses a
 * listener, it applies the decisions itself and *ret_listener is -1.
 *
 * The few calls that start the program (sendmsg, recvmsg, dup3, prlimit64, set_mempolicy, execve,
 * exit_group) pass any policy when their sixth argument is the secret. After success this function
 * makes no further system call.
 */
int filter_install(const struct filter *filter, uint64_t secret, int *ret_listener);
