/*
 * Installing a filter costs time twice: the kernel compiles each instruction, and it steps through
 * the filter for each call number to find those that are always allowed. A balanced tree is
 * cheapest for the second, and a chain for the first, since a comparison that cannot fall through
 * to either branch takes two instructions. This finds the best mixture by dynamic programming.
 */
#include "policy/search.h"

#include "base/error.h"

/* Compiling an instruction takes about as long as this many steps. */
#define INSTRUCTION_COST 64
/* The kernel steps through the numbers below about this one. */
#define STEPPED 470

/* How to tell apart a run of spans: by a comparison with the start of one, or else by a chain. */
struct plan {
	uint32_t cost;
	uint32_t split;
};

#define CHAIN 0

struct search {
	struct diagram *diagram;
	const struct span *spans;
	size_t count;
	struct plan *plans;
};

static struct plan *plan_of(const struct search *search, size_t first, size_t last)
{
	return &search->plans[first * search->count + last];
}

/* Each span counts for a step too, so that the search stays shallow for x32's high numbers. */
static uint32_t steps(const struct search *search, size_t first, size_t last)
{
	uint32_t end = last + 1 < search->count ? search->spans[last + 1].first : STEPPED;

	return MIN(end, STEPPED) - MIN(search->spans[first].first, STEPPED) + (last - first + 1);
}

/* A chain picks out single numbers, and leaves all others to the last span's node. */
static uint32_t chain_cost(const struct search *search, size_t first, size_t last)
{
	const struct span *spans = search->spans;
	uint32_t links = 0;

	for (size_t i = first; i < last; i++) {
		if (spans[i].node == spans[last].node)
			continue;
		if (spans[i + 1].first - spans[i].first > 1)
			return UINT32_MAX;
		links++;
	}
	return (links + 1) * INSTRUCTION_COST + links * steps(search, first, last);
}

static struct plan best_plan(const struct search *search, size_t first, size_t last)
{
	struct plan best = {chain_cost(search, first, last), CHAIN};
	uint32_t own = (last == first + 1 ? 2 : 1) * INSTRUCTION_COST + steps(search, first, last);

	for (size_t split = first + 1; split <= last; split++) {
		uint32_t cost = own + plan_of(search, first, split - 1)->cost +
				plan_of(search, split, last)->cost;

		if (cost < best.cost)
			best = (struct plan){cost, split};
	}
	return best;
}

/* NOLINTNEXTLINE(misc-no-recursion): each level has fewer spans. */
static int build(const struct search *search, size_t first, size_t last)
{
	struct word number = WORD_AT(offsetof(struct seccomp_data, nr));
	const struct span *spans = search->spans;
	size_t split = plan_of(search, first, last)->split;
	int node = spans[last].node;

	if (split != CHAIN) {
		node = build(search, split, last);
		return diagram_test(search->diagram, number, BPF_JGE, spans[split].first, node,
				    build(search, first, split - 1));
	}
	for (size_t i = first; i < last; i++)
		if (spans[i].node != spans[last].node)
			node = diagram_test(search->diagram, number, BPF_JEQ, spans[i].first,
					    spans[i].node, node);
	return node;
}

int search_build(struct diagram *diagram, const struct span *spans, size_t count)
{
	AUTO_FREE struct plan *plans = calloc(count * count, sizeof *plans);
	struct search search = {diagram, spans, count, plans};

	if (!plans)
		return error_no_memory();
	for (size_t last = 1; last < count; last++)
		for (size_t first = last; first-- > 0;)
			*plan_of(&search, first, last) = best_plan(&search, first, last);
	return build(&search, 0, count - 1);
}
