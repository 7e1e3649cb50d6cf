/*
 * The leases that wait, in the table's file, so that a reservation can pass straight to the next in
 * line, however long that one sleeps. A race here only steers choices, until the next renewal.
 */
#pragma once

#include "base/clock.h"
#include "base/cpus.h"

/* What is not renewed lapses, so that a waiter that was stopped blocks nobody. */
#define LEASE_LAPSE_NS (2 * STINT_SEC)

struct lease_roll {
	_Atomic uint32_t used; /* no later entry ever was */
	struct lease_waiter {
		_Atomic uint64_t ticket, renewed;
		cpu_set_t cores;
	} waiters[4096];
};

/* A time far in the future is from an earlier boot, and has lapsed too. */
static inline bool lease_has_lapsed(uint64_t renewed, uint64_t now)
{
	return renewed == 0 || now + LEASE_LAPSE_NS - renewed > 2 * LEASE_LAPSE_NS;
}

/* NULL if the roll is full. */
struct lease_waiter *lease_roll_enter(struct lease_roll *roll, uint64_t ticket,
				      const cpu_set_t *cores);
/* Gives whether the entry, which may be NULL, is still this ticket's. */
bool lease_roll_renew(struct lease_waiter *waiter, uint64_t ticket);
void lease_roll_strike(struct lease_roll *roll, uint64_t ticket);

/* The oldest ticket that waits for this core, or 0. */
uint64_t lease_roll_first(const struct lease_roll *roll, int core, uint64_t *ret_renewed);
/* Counts the older tickets that wait for one of these cores, up to `enough`. */
size_t lease_roll_ahead(const struct lease_roll *roll, uint64_t ticket, const cpu_set_t *cores,
			size_t enough);
