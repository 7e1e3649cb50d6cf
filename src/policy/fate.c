#include "policy/fate.h"

#include "policy/calls.h"
#include "policy/guards.h"

/* The rest of ipc's first argument is a version, which libseccomp takes for part of the call. */
#define IPC_CALL_MASK 0xffff

/* What the accumulator holds: the constant if the word's mask is 0, or else that word. */
struct value {
	struct word word;
	uint32_t constant;
};

/* A run of one matcher's program on a call whose arguments are unknown. */
struct walk {
	const struct fate_query *query;
	const struct matcher *matcher;
	/* The node for a call that does not match. */
	int otherwise;
};

static struct value load(const struct fate_query *query, uint32_t offset)
{
	uint32_t within = offset - FILTER_ARGUMENT(0), argument = within / sizeof(uint64_t);

	if (offset == offsetof(struct seccomp_data, arch))
		return (struct value){.constant = query->arch};
	if (offset == offsetof(struct seccomp_data, nr))
		return (struct value){.constant = query->number};
	/* Bits that the kernel ignores must not carry a call past a rule. */
	if (within % sizeof(uint64_t) != 0 && (call_narrow_arguments(query->name) >> argument & 1))
		return (struct value){.constant = 0};
	if (within == 0 && streq(query->name, "ipc"))
		return (struct value){.word = {offset, IPC_CALL_MASK}};
	return (struct value){.word = WORD_AT(offset)};
}

static int guarded(const struct fate_query *query, uint32_t action)
{
	return guards_apply(query->diagram, query->name, query->flags, action);
}

/* NOLINTNEXTLINE(misc-no-recursion): jumps only go forward. */
static int follow(const struct walk *walk, size_t at, struct value value)
{
	const struct buffer *program = &walk->matcher->program;
	int yes, no;

	for (; at < program->size / sizeof(struct sock_filter); at++) {
		const struct sock_filter *step = (const struct sock_filter *)program->data + at;

		switch (step->code) {
		case BPF_RET | BPF_K:
			return step->k == SECCOMP_RET_ALLOW
				       ? walk->otherwise
				       : guarded(walk->query, walk->matcher->action);
		case BPF_LD | BPF_W | BPF_ABS:
			value = load(walk->query, step->k);
			break;
		case BPF_ALU | BPF_AND | BPF_K:
			value.word.mask &= step->k;
			value.constant &= step->k;
			break;
		case BPF_JMP | BPF_JA:
			at += step->k;
			break;
		case BPF_JMP | BPF_JEQ | BPF_K:
		case BPF_JMP | BPF_JGE | BPF_K:
		case BPF_JMP | BPF_JGT | BPF_K:
			if (value.word.mask == 0) {
				at += filter_jumps(step->code, value.constant, step->k) ? step->jt
											: step->jf;
				break;
			}
			if ((yes = follow(walk, at + 1 + step->jt, value)) < 0)
				return yes;
			if ((no = follow(walk, at + 1 + step->jf, value)) < 0)
				return no;
			return diagram_test(walk->query->diagram, value.word, BPF_OP(step->code),
					    step->k, yes, no);
		default:
			return error_set(ENOTSUP, "libseccomp used the unknown instruction %#x",
					 step->code);
		}
	}
	return error_set(EBADMSG, "libseccomp's program jumps past its end");
}

int fate_find(const struct fate_query *query)
{
	int node = guarded(query, query->rules->default_action);

	for (size_t i = query->rules->count; node >= 0 && i-- > 0;)
		if (query->rules->matchers[i].widths & query->width)
			node = follow(&(struct walk){query, &query->rules->matchers[i], node}, 0,
				      (struct value){0});
	return node;
}
