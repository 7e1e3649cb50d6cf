#include "policy/fate.h"

#include "base/error.h"
#include "policy/calls.h"
#include "policy/guards.h"

/* What the accumulator holds: the constant if the word's mask is 0, or else that word. */
struct value {
	struct word word;
	uint32_t constant;
};

/* Paths part and meet again at each 64-bit comparison, so without these their number explodes. */
struct memo {
	bool known;
	struct value value;
	int node;
};

struct walk {
	const struct fate_finder *finder;
	uint32_t arch;
	uint32_t number;
	const char *name;
	struct memo *memos;
};

static struct value load(const struct walk *walk, uint32_t offset)
{
	uint32_t within = offset - FILTER_ARGUMENT(0), argument = within / sizeof(uint64_t);

	if (offset == offsetof(struct seccomp_data, arch))
		return (struct value){.constant = walk->arch};
	if (offset == offsetof(struct seccomp_data, nr))
		return (struct value){.constant = walk->number};
	/* Bits that the kernel ignores must not carry a call past a rule. */
	if (within % sizeof(uint64_t) != 0 && (call_narrow_arguments(walk->name) >> argument & 1))
		return (struct value){.constant = 0};
	return (struct value){.word = WORD_AT(offset)};
}

static int follow(struct walk *walk, size_t at, struct value value);

/* NOLINTNEXTLINE(misc-no-recursion): jumps only go forward. */
static int follow_both(struct walk *walk, size_t at, struct value value)
{
	const struct sock_filter *jump = &walk->finder->code[at];
	struct memo *memo;
	int yes, no;

	if (!walk->memos)
		walk->memos = calloc(walk->finder->length, sizeof *walk->memos);
	if (!walk->memos)
		return error_no_memory();
	memo = &walk->memos[at];
	if (memo->known && memcmp(&memo->value, &value, sizeof value) == 0)
		return memo->node;

	yes = follow(walk, at + 1 + jump->jt, value);
	no = yes < 0 ? yes : follow(walk, at + 1 + jump->jf, value);
	if (no < 0)
		return no;
	*memo = (struct memo){true, value,
			      diagram_test(walk->finder->diagram, value.word, BPF_OP(jump->code),
					   jump->k, yes, no)};
	return memo->node;
}

/* NOLINTNEXTLINE(misc-no-recursion): jumps only go forward. */
static int follow(struct walk *walk, size_t at, struct value value)
{
	const struct fate_finder *finder = walk->finder;

	for (; at < finder->length; at++) {
		const struct sock_filter *step = &finder->code[at];

		switch (step->code) {
		case BPF_RET | BPF_K:
			return guards_apply(finder->diagram, walk->name, finder->flags, step->k);
		case BPF_LD | BPF_W | BPF_ABS:
			value = load(walk, step->k);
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
			if (value.word.mask != 0)
				return follow_both(walk, at, value);
			at += filter_jumps(step->code, value.constant, step->k) ? step->jt
										: step->jf;
			break;
		default:
			return error_set(ENOTSUP, "libseccomp used the unknown instruction %#x",
					 step->code);
		}
	}
	return error_set(EBADMSG, "libseccomp's program jumps past its end");
}

int fate_find(const struct fate_finder *finder, uint32_t arch, uint32_t number, const char *name)
{
	struct walk walk = {.finder = finder, .arch = arch, .number = number, .name = name};
	int node = follow(&walk, 0, (struct value){0});

	free(walk.memos);
	return node;
}
