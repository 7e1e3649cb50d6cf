#include "recorder/sampler.h"

#include <inttypes.h>

#include "recorder/unwind.h"

/* A smaller share of the samples is not worth a remark. */
#define REMARKABLE_PERCENT 5

/* How many samples each file has hidden something of. */
struct blame {
	uint64_t short_stacks[MAPPED_FILES_MAX], nameless_leaves[MAPPED_FILES_MAX];
};

int sampler_new(int proc, struct sampler **ret)
{
	CLEANUP(sampler_free) struct sampler *sampler = calloc(1, sizeof *sampler);
	int r = sampler ? stacks_begin(&sampler->stacks, STACKS_BYTES) : error_no_memory();

	if (r < 0)
		return r;
	mapped_begin(&sampler->spaces.mapped, proc);
	*ret = pointer_take(&sampler);
	return 0;
}

void sampler_free(struct sampler **sampler)
{
	if (*sampler) {
		spaces_free(&(*sampler)->spaces);
		stacks_free(&(*sampler)->stacks);
	}
	free(pointer_take(sampler));
}

/* A return address follows its call, which may be the last instruction of a function. */
static struct place locate_call(const struct space *space, uint64_t return_address)
{
	return space_locate(space, return_address - 1);
}

static void locate_stack(const struct space *space, const struct event_sample *sample,
			 struct stack *stack)
{
	const struct place leaf = space_locate(space, sample->addresses[0]);

	/* During an exec, the registers are still those of the program that has gone. */
	if (sample->depth == 0 || (leaf.file == MAPPED_NOWHERE && stack->in_kernel))
		return;
	stack->places[stack->depth++] = leaf;
	for (; stack->depth < MIN(sample->depth, STACK_MAX); stack->depth++) {
		stack->places[stack->depth] = locate_call(space, sample->addresses[stack->depth]);
		if (stack->places[stack->depth].file == MAPPED_NOWHERE)
			break;
	}
	for (uint16_t word = 0; word < STACK_TOP_WORDS; word++) {
		struct place hint = locate_call(space, sample->top[word]);

		hint.word = word;
		if (hint.file != MAPPED_NOWHERE)
			stack->places[stack->depth + stack->hints++] = hint;
	}
}

void sampler_add(struct sampler *sampler, const struct event_sample *sample)
{
	static union {
		struct stack stack;
		char room[sizeof(struct stack) +
			  (STACK_MAX + STACK_TOP_WORDS) * sizeof(struct place)];
	} largest;
	struct stack *stack = &largest.stack;

	*stack = (struct stack){.in_kernel = sample->head.flag};
	memcpy(stack->thread, sample->name, strnlen(sample->name, NAME_BYTES - 1));
	locate_stack(spaces_find(&sampler->spaces, sample->outer_pid), sample, stack);
	for (int i = 0; i < stack->depth + stack->hints; i++)
		sampler->spaces.mapped.files[stack->places[i].file].sampled = true;
	stacks_add(&sampler->stacks, stack);
	sampler->samples++;
}

static int add_path(struct call_paths *to, const char *root, const struct unwound *calls,
		    uint64_t samples)
{
	struct call_path path = {calloc(calls->depth + 1, sizeof *path.names), calls->depth + 1,
				 samples};

	if (!path.names)
		return error_no_memory();
	path.names[0] = root;
	for (size_t i = 0; i < calls->depth; i++)
		path.names[calls->depth - i] = calls->names[i];
	to->paths[to->count++] = path;
	to->samples += samples;
	return 0;
}

static int add_stack(struct call_paths *to, const struct stack *stack, uint64_t samples,
		     struct blame *blame)
{
	struct unwound calls;

	unwind(to->symbols, stack, &calls);
	blame->short_stacks[calls.frameless_file] += samples;
	if (stack->depth > 0 && !symbols_find(to->symbols, stack->places[0]).named)
		blame->nameless_leaves[stack->places[0].file] += samples;
	return add_path(to, *stack->thread ? stack->thread : "[unnamed]", &calls, samples);
}

static int compare_paths(const void *a, const void *b)
{
	const struct call_path *one = a, *other = b;

	for (size_t i = 0; i < MIN(one->depth, other->depth); i++) {
		int order = one->names[i] == other->names[i]
				    ? 0
				    : strcmp(one->names[i], other->names[i]);

		if (order != 0)
			return order;
	}
	return (int)one->depth - (int)other->depth;
}

static void merge_equal_paths(struct call_paths *all)
{
	size_t kept = 0;

	qsort(all->paths, all->count, sizeof *all->paths, compare_paths);
	for (size_t i = 0; i < all->count; i++)
		if (kept > 0 && compare_paths(&all->paths[kept - 1], &all->paths[i]) == 0) {
			all->paths[kept - 1].samples += all->paths[i].samples;
			free(all->paths[i].names);
		} else {
			all->paths[kept++] = all->paths[i];
		}
	all->count = kept;
}

/* Gives the files' share of the samples in percent, and which of them has most. */
static int share_of_files(const struct call_paths *all, const uint64_t *samples,
			  uint16_t *ret_worst)
{
	uint64_t sum = 0;

	*ret_worst = MAPPED_FIRST_FILE;
	for (uint16_t file = MAPPED_FIRST_FILE; file < MAPPED_FILES_MAX; file++) {
		sum += samples[file];
		if (samples[file] > samples[*ret_worst])
			*ret_worst = file;
	}
	return sum ? (int)((100 * sum + all->samples / 2) / all->samples) : 0;
}

static void remark_on_files(const struct mapped *mapped, const struct blame *blame,
			    struct call_paths *to)
{
	uint16_t file;
	int percent = share_of_files(to, blame->short_stacks, &file);

	if (percent >= REMARKABLE_PERCENT)
		remarks_add(&to->remarks,
			    "%d%% of the stacks are short for lack of frame pointers, above all in "
			    "%.40s, which was built without -fno-omit-frame-pointer",
			    percent, mapped_name(&mapped->files[file]));
	percent = share_of_files(to, blame->nameless_leaves, &file);
	if (percent >= REMARKABLE_PERCENT && mapped->files[file].inode)
		remarks_add(&to->remarks,
			    "%d%% of the samples have no symbol, above all in %.40s, which %s",
			    percent, mapped_name(&mapped->files[file]),
			    symbols_trouble(to->symbols, file) ?: "is stripped or damaged");
}

static void remark_on_losses(const struct sampler *sampler, uint64_t lost, struct remarks *to)
{
	if (lost > 0)
		remarks_add(to, "Lost samples are missing from the stacks: %" PRIu64, lost);
	if (sampler->stacks.stride > 1)
		remarks_add(to,
			    "To bound memory, a random 1 in %" PRIu64
			    " of the samples was kept, and counts for all",
			    sampler->stacks.stride);
	if (sampler->spaces.incomplete || sampler->spaces.mapped.overflowed)
		remarks_add(to,
			    "Code was mapped faster than could be followed, so some names may be "
			    "missing or wrong");
}

int sampler_conclude(const struct sampler *sampler, uint64_t lost, struct call_paths *to)
{
	const struct stacks *stacks = &sampler->stacks;
	AUTO_FREE struct blame *blame = calloc(1, sizeof *blame);
	int r;

	to->paths = calloc(stacks->size / sizeof(struct stack) + 1, sizeof *to->paths);
	if (!blame || !to->paths)
		return error_no_memory();
	r = symbols_read(&sampler->spaces.mapped, stacks, &to->symbols);
	for (const struct stack *stack = NULL; r >= 0 && (stack = stacks_next(stacks, stack));)
		r = add_stack(to, stack, stack->count * stacks->stride, blame);
	if (r >= 0 && lost > 0)
		r = add_path(to, NAME_OF_LOST, &(struct unwound){0}, lost);
	if (r < 0)
		return r;
	merge_equal_paths(to);
	remark_on_files(&sampler->spaces.mapped, blame, to);
	remark_on_losses(sampler, lost, &to->remarks);
	return 0;
}

void call_paths_free(struct call_paths *paths)
{
	while (paths->count > 0)
		free(paths->paths[--paths->count].names);
	free(pointer_take(&paths->paths));
	symbols_free(&paths->symbols);
}
