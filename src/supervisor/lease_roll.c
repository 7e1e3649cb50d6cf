#include "supervisor/lease_roll.h"

#include <stdatomic.h>

static size_t used_count(const struct lease_roll *roll)
{
	const size_t used = roll->used;

	return MIN(used, LENGTH(roll->waiters));
}

struct lease_waiter *lease_roll_enter(struct lease_roll *roll, uint64_t ticket,
				      const cpu_set_t *cores)
{
	const uint64_t now = clock_now();

	for (uint32_t i = 0; i < LENGTH(roll->waiters); i++) {
		struct lease_waiter *waiter = &roll->waiters[i];
		uint64_t renewed = waiter->renewed;
		uint32_t used = roll->used;

		if (!lease_has_lapsed(renewed, now) ||
		    !atomic_compare_exchange_strong(&waiter->renewed, &renewed, now))
			continue;
		waiter->ticket = 0;
		waiter->cores = *cores;
		waiter->ticket = ticket;
		while (used <= i && !atomic_compare_exchange_weak(&roll->used, &used, i + 1))
			;
		return waiter;
	}
	return NULL;
}

bool lease_roll_renew(struct lease_waiter *waiter, uint64_t ticket)
{
	if (!waiter || waiter->ticket != ticket)
		return false;
	waiter->renewed = clock_now();
	return true;
}

void lease_roll_strike(struct lease_roll *roll, uint64_t ticket)
{
	for (size_t i = 0; i < used_count(roll); i++)
		if (roll->waiters[i].ticket == ticket &&
		    atomic_compare_exchange_strong(&roll->waiters[i].ticket, &(uint64_t){ticket},
						   0))
			roll->waiters[i].renewed = 0;
}

/* The entry's ticket if that is older than this one, and has not lapsed. Else 0. */
static uint64_t ticket_before(const struct lease_waiter *waiter, uint64_t ticket, uint64_t now)
{
	const uint64_t own = waiter->ticket;

	return own < ticket && !lease_has_lapsed(waiter->renewed, now) ? own : 0;
}

uint64_t lease_roll_first(const struct lease_roll *roll, int core, uint64_t *ret_renewed)
{
	const uint64_t now = clock_now();
	uint64_t first = 0;

	for (size_t i = 0; i < used_count(roll); i++) {
		const struct lease_waiter *waiter = &roll->waiters[i];
		const uint64_t ticket = ticket_before(waiter, first ?: UINT64_MAX, now);

		if (ticket && CPU_ISSET(core, &waiter->cores)) {
			first = ticket;
			*ret_renewed = waiter->renewed;
		}
	}
	return first;
}

size_t lease_roll_ahead(const struct lease_roll *roll, uint64_t ticket, const cpu_set_t *cores,
			size_t enough)
{
	const uint64_t now = clock_now();
	size_t count = 0;

	for (size_t i = 0; i < used_count(roll) && count < enough; i++) {
		cpu_set_t both;

		if (!ticket_before(&roll->waiters[i], ticket, now))
			continue;
		CPU_AND(&both, &roll->waiters[i].cores, cores);
		count += CPU_COUNT(&both) > 0;
	}
	return count;
}
