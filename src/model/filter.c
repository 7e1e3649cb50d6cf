#include "model/filter.h"

#include <linux/audit.h>
#include <stdio.h>
#include <sys/syscall.h>

#include "base/error.h"

#define X32_CALLS 0x40000000

/* Every instruction is one that filter_decide knows, and stays within the call and the code. */
static bool instruction_valid(const struct sock_filter *at, size_t following)
{
	switch (at->code) {
	case BPF_RET | BPF_K:
		return true;
	case BPF_LD | BPF_W | BPF_ABS:
		return following > 0 && at->k < sizeof(struct seccomp_data) &&
		       at->k % sizeof(uint32_t) == 0;
	case BPF_ALU | BPF_AND | BPF_K:
		return following > 0;
	case BPF_JMP | BPF_JA:
		return at->k < following;
	case BPF_JMP | BPF_JEQ | BPF_K:
	case BPF_JMP | BPF_JGE | BPF_K:
	case BPF_JMP | BPF_JGT | BPF_K:
	case BPF_JMP | BPF_JSET | BPF_K:
		return at->jt < following && at->jf < following;
	default:
		return false;
	}
}

int filter_parse(const void *bytes, size_t size, struct filter *ret)
{
	struct reader reader = {.at = bytes, .left = size};
	uint64_t length = reader_u64(&reader);
	const struct sock_filter *code = NULL;

	if (length > 0 && length <= BPF_MAXINSNS && (uintptr_t)bytes % sizeof(uint32_t) == 0)
		code = reader_bytes(&reader, length * sizeof *code);
	for (size_t i = 0; code && i < length; i++)
		if (!instruction_valid(&code[i], length - i - 1))
			code = NULL;
	if (!code)
		return error_set(EBADMSG, "malformed seccomp filter");
	*ret = (struct filter){.code = code, .length = length, .names = reader};
	return 0;
}

bool filter_jumps(uint16_t code, uint32_t value, uint32_t operand)
{
	switch (BPF_OP(code)) {
	case BPF_JEQ:
		return value == operand;
	case BPF_JGE:
		return value >= operand;
	case BPF_JGT:
		return value > operand;
	default:
		return value & operand;
	}
}

uint32_t filter_decide(const struct filter *filter, const struct seccomp_data *call)
{
	uint32_t value = 0;

	for (const struct sock_filter *at = filter->code;; at++)
		switch (at->code) {
		case BPF_RET | BPF_K:
			return at->k;
		case BPF_LD | BPF_W | BPF_ABS:
			memcpy(&value, (const char *)call + at->k, sizeof value);
			break;
		case BPF_ALU | BPF_AND | BPF_K:
			value &= at->k;
			break;
		case BPF_JMP | BPF_JA:
			at += at->k;
			break;
		default:
			at += filter_jumps(at->code, value, at->k) ? at->jt : at->jf;
		}
}

static const char *nth_string(const char *strings, size_t size, uint32_t index)
{
	for (const char *end; (end = memchr(strings, '\0', size)); index--) {
		if (index == 0)
			return *strings ? strings : NULL;
		size -= end + 1 - strings;
		strings = end + 1;
	}
	return NULL;
}

static const char *find_name(struct reader reader, uint32_t arch, uint32_t number)
{
	const char *name = NULL;

	while (!name && reader.left > 0 && !reader.failed) {
		struct filter_names head;
		const char *strings;

		reader_copy(&reader, &head, sizeof head);
		strings = reader_bytes(&reader, head.size);
		if (strings && head.arch == arch && number >= head.first)
			name = nth_string(strings, head.size, number - head.first);
	}
	return name;
}

void filter_call_name(const struct filter *filter, uint32_t arch, int number, char *name,
		      size_t size)
{
	const char *known = find_name(filter->names, arch, number);
	bool x32 = arch == AUDIT_ARCH_X86_64 && number >= X32_CALLS;
	const char *abi = x32                       ? "x32:"
			  : arch == AUDIT_ARCH_I386 ? "i386:"
			  : arch == AUDIT_ARCH_ARM  ? "arm:"
						    : "";

	if (known)
		snprintf(name, size, "%s%s", abi, known);
	else
		snprintf(name, size, "%ssyscall_%d", abi, x32 ? number - X32_CALLS : number);
}

static void insert_secret(struct sock_filter *code, size_t length, uint64_t secret)
{
	for (size_t i = 1; i < length; i++)
		if (code[i].code == FILTER_SECRET_JUMP && code[i].k == FILTER_SECRET_VALUE) {
			code[i].code = BPF_JMP | BPF_JEQ | BPF_K;
			code[i].k = code[i - 1].k == FILTER_ARGUMENT(5) ? secret : secret >> 32;
		}
}

/* ENOSYS is how a program learns to use an older call, and no denial worth reporting. */
static bool is_reported(uint32_t action)
{
	return action != SECCOMP_RET_ALLOW && action != SECCOMP_RET_TRAP &&
	       action != (SECCOMP_RET_ERRNO | ENOSYS);
}

static int install(const struct filter *filter, uint64_t secret, bool listen)
{
	/* Without this flag some hosts slow a filtered program down, and so its measurements. */
	unsigned flags = SECCOMP_FILTER_FLAG_SPEC_ALLOW;
	struct sock_filter code[BPF_MAXINSNS];
	struct sock_fprog program = {.len = filter->length, .filter = code};

	memcpy(code, filter->code, filter->length * sizeof *code);
	insert_secret(code, filter->length, secret);
	if (listen) {
		flags |= SECCOMP_FILTER_FLAG_NEW_LISTENER | SECCOMP_FILTER_FLAG_WAIT_KILLABLE_RECV;
		for (size_t i = 0; i < filter->length; i++)
			if (code[i].code == (BPF_RET | BPF_K) && is_reported(code[i].k))
				code[i].k = SECCOMP_RET_USER_NOTIF;
	}
	return syscall(SYS_seccomp, SECCOMP_SET_MODE_FILTER, flags, &program);
}

int filter_install(const struct filter *filter, uint64_t secret, int *ret_listener)
{
	int listener = install(filter, secret, true);

	if (listener < 0 && install(filter, secret, false) < 0)
		return error_errno("cannot install the seccomp filter");
	*ret_listener = listener;
	return 0;
}
