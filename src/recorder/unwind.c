#include "recorder/unwind.h"

#include "base/strv.h"

#define HEIGHT_UNKNOWN SIZE_MAX

struct walk {
	const struct symbols *symbols;
	const struct stack *stack;
	struct function at;
	size_t height;    /* of that function's stack pointer above the sample's, in words */
	size_t link;      /* the next of the places that the frame pointers led to */
	uint16_t spoiler; /* the file of a function that put the frame pointer to other use */
	struct unwound *to;
};

static void add_name(struct unwound *to, const char *name)
{
	to->names[to->depth++] = name;
}

/* What calls these is the same in every program, and is seen in only some samples. */
static bool starts_thread(const struct function *function)
{
	static const char *const names[] = {"main", "start_thread", "__libc_start_call_main", NULL};

	return function->finding.frame == FRAME_OUTERMOST ||
	       (function->named && strv_contains(names, function->name));
}

static bool step_by_size(struct walk *walk)
{
	const struct stack *stack = walk->stack;
	const struct finding *finding = &walk->at.finding;
	/* A leaf that has pushed one register is most likely about to set up its frame. */
	const bool in_prologue = walk->height == 0 && finding->words == 2;

	if (finding->reuses_pointer && !in_prologue)
		walk->spoiler = walk->at.file;
	if (walk->height == HEIGHT_UNKNOWN || finding->words == 0)
		return false;
	walk->height += finding->words;
	for (int i = stack->depth; i < stack->depth + stack->hints; i++)
		if (stack->places[i].word == walk->height - 1) {
			walk->at = symbols_find(walk->symbols, stack->places[i]);
			return true;
		}
	return false;
}

static bool step_by_pointer(struct walk *walk)
{
	if (walk->spoiler || walk->link >= walk->stack->depth)
		return false;
	walk->height = HEIGHT_UNKNOWN;
	walk->at = symbols_find(walk->symbols, walk->stack->places[walk->link++]);
	return true;
}

/* Without debug symbols, the C library's start of a thread has no name to be known by. */
static bool is_nameless_start(const struct walk *walk)
{
	return walk->height == HEIGHT_UNKNOWN && walk->link >= walk->stack->depth &&
	       after_prefix(walk->at.name, "[libc.so");
}

/*
 * The frame pointer may still be that of some caller. The functions in between are not known, and
 * may have put anything there, so it is believed only if it leads to another frame.
 */
static bool step_over_gap(struct walk *walk)
{
	add_name(walk->to, NAME_OF_GAP);
	walk->to->frameless_file = walk->to->frameless_file ?: walk->at.file;
	return step_by_pointer(walk) && walk->at.finding.frame == FRAME_POINTER;
}

static bool step(struct walk *walk)
{
	if (starts_thread(&walk->at))
		return false;
	if (walk->at.finding.frame == FRAME_SIZED)
		return step_by_size(walk) || (!is_nameless_start(walk) && step_over_gap(walk));
	if (step_by_pointer(walk))
		return true;
	walk->to->frameless_file = walk->to->frameless_file ?: walk->spoiler;
	if (walk->spoiler || walk->stack->depth == STACK_MAX)
		add_name(walk->to, NAME_OF_GAP);
	return false;
}

void unwind(const struct symbols *symbols, const struct stack *stack, struct unwound *ret)
{
	struct walk walk = {.symbols = symbols, .stack = stack, .link = 1, .to = ret};

	ret->depth = 0;
	ret->frameless_file = MAPPED_NOWHERE;
	if (stack->in_kernel)
		add_name(ret, NAME_OF_KERNEL);
	if (stack->depth == 0)
		return;
	walk.at = symbols_find(symbols, stack->places[0]);
	do
		/* Calls within a file that has no symbols tell nothing. */
		if (walk.at.named || ret->depth == 0 || ret->names[ret->depth - 1] != walk.at.name)
			add_name(ret, walk.at.name);
	while (step(&walk));
}
