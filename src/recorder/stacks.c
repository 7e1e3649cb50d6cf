#include "recorder/stacks.h"

#include <sys/random.h>

#include "base/error.h"

/* Half of the smallest stack, so that the index is never more than half full. */
#define BYTES_A_SLOT (sizeof(struct stack) / 2)
#define KEY_OFFSET offsetof(struct stack, thread)

static uint64_t mix(uint64_t bits)
{
	bits = (bits ^ bits >> 32) * 0x9e3779b97f4a7c15;
	bits = (bits ^ bits >> 29) * 0x9e3779b97f4a7c15;
	return bits ^ bits >> 32;
}

static uint64_t next_random(struct stacks *stacks)
{
	return mix(mix(++stacks->random) ^ stacks->seed);
}

static size_t slot_count(const struct stacks *stacks)
{
	return stacks->capacity / BYTES_A_SLOT;
}

int stacks_begin(struct stacks *stacks, size_t capacity)
{
	*stacks = (struct stacks){.data = malloc(capacity), .capacity = capacity, .stride = 1};
	stacks->index = calloc(slot_count(stacks), sizeof *stacks->index);
	if (!stacks->data || !stacks->index)
		return error_no_memory();
	/* A secret, so that a program cannot choose stacks that collide. */
	if (getrandom(&stacks->seed, sizeof stacks->seed, 0) < 0)
		return error_errno("cannot get random bytes");
	return 0;
}

void stacks_free(struct stacks *stacks)
{
	free(pointer_take(&stacks->data));
	free(pointer_take(&stacks->index));
}

static size_t size_of(const struct stack *stack)
{
	return sizeof *stack + (stack->depth + stack->hints) * sizeof *stack->places;
}

static struct stack *stack_at(const struct stacks *stacks, size_t offset)
{
	return (struct stack *)(stacks->data + offset);
}

static uint32_t *slot_for(const struct stacks *stacks, const struct stack *stack)
{
	const size_t size = size_of(stack);
	uint64_t hash = stacks->seed, word;

	for (size_t at = KEY_OFFSET; at < size; at += sizeof word) {
		memcpy(&word, (const char *)stack + at, sizeof word);
		hash = mix(hash ^ word);
	}
	for (;; hash++) {
		uint32_t *slot = &stacks->index[hash % slot_count(stacks)];
		const struct stack *known = *slot ? stack_at(stacks, *slot - 1) : NULL;

		if (!known || (size_of(known) == size &&
			       memcmp((const char *)known + KEY_OFFSET,
				      (const char *)stack + KEY_OFFSET, size - KEY_OFFSET) == 0))
			return slot;
	}
}

static void append(struct stacks *stacks, const struct stack *stack, uint64_t count)
{
	struct stack *copy = stack_at(stacks, stacks->size);

	memmove(copy, stack, size_of(stack));
	copy->count = count;
	*slot_for(stacks, copy) = (uint32_t)stacks->size + 1;
	stacks->size += size_of(copy);
}

static void halve(struct stacks *stacks)
{
	const size_t end = stacks->size;

	memset(stacks->index, 0, slot_count(stacks) * sizeof *stacks->index);
	stacks->size = 0;
	stacks->stride *= 2;
	for (size_t at = 0; at < end;) {
		const struct stack *stack = stack_at(stacks, at);
		const uint64_t count = (stack->count + next_random(stacks) % 2) / 2;

		at += size_of(stack);
		if (count > 0)
			append(stacks, stack, count);
	}
}

void stacks_add(struct stacks *stacks, const struct stack *stack)
{
	const uint32_t *slot;

	while (stacks->size + size_of(stack) > stacks->capacity)
		halve(stacks);
	if (next_random(stacks) % stacks->stride != 0)
		return;
	slot = slot_for(stacks, stack);
	if (*slot)
		stack_at(stacks, *slot - 1)->count++;
	else
		append(stacks, stack, 1);
}

const struct stack *stacks_next(const struct stacks *stacks, const struct stack *previous)
{
	size_t at = previous
			    ? (size_t)((const uint8_t *)previous - stacks->data) + size_of(previous)
			    : 0;

	return at < stacks->size ? stack_at(stacks, at) : NULL;
}
