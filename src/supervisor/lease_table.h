/*
 * Who has which core, in a file that all of a user's supervisors map. A supervisor also holds an
 * OFD lock for each of its entries: that is how others tell, and remove, the entries of the dead.
 * There is no mutex, since a process that was stopped while holding one would stop all others.
 */
#pragma once

#include "supervisor/lease_roll.h"

enum lease_role {
	LEASE_SHARER, /* a box with no placement option */
	LEASE_OWNER,
	LEASE_ROLES
};

/* Changes as a whole, by compare-and-swap. */
struct lease_use {
	_Alignas(8) uint32_t arrivals; /* every box that ever came */
	uint16_t boxes[LEASE_ROLES];
};

/* The oldest waiter that could use a core keeps younger ones from it. */
struct lease_reservation {
	uint64_t ticket;    /* 0 for none; lower is older */
	bool draining;      /* the waiter wants this very core, so sharers should keep away */
	uint32_t overtaken; /* sharers that came all the same */
};

struct lease_table {
	int fd;
	struct lease_file *file;
	struct lease_roll *roll; /* in the file */
	uint16_t own[CPU_SETSIZE][LEASE_ROLES];
};

#define LEASE_FILE_NAME "leases-1"

int lease_table_open(struct lease_table *table);
void lease_table_close(struct lease_table *table);

struct lease_use lease_table_use(const struct lease_table *table, int core);
/* -EAGAIN if the core's use is no longer as it was seen. */
int lease_table_enter(struct lease_table *table, int core, enum lease_role role,
		      struct lease_use seen);
void lease_table_leave(struct lease_table *table, int core, enum lease_role role);
/* Forgets the boxes of dead supervisors. Makes no system call unless another one has the core. */
void lease_table_sweep(struct lease_table *table, int core);

int lease_table_take_ticket(struct lease_table *table, uint64_t *ret);
/* Also passes on its reservations. */
void lease_table_return_ticket(struct lease_table *table, uint64_t ticket);
/* Passes on the reservations of a ticket that is not this process's, if its waiter is dead. */
void lease_table_sweep_ticket(struct lease_table *table, uint64_t ticket);

/* All zeros if there is none. One that has lapsed is passed on first. */
struct lease_reservation lease_table_reservation(const struct lease_table *table, int core);
/* Makes or renews a reservation, unless an older one stands. Gives the ticket that has it. */
uint64_t lease_table_reserve(struct lease_table *table, int core, uint64_t ticket, bool draining);
void lease_table_overtake(struct lease_table *table, int core);
