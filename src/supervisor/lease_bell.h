/* Tells a supervisor whose leases wait that the table may have changed. */
#pragma once

#include "base/clock.h"
#include "supervisor/lease_table.h"

struct lease_bell {
	int fd; /* for poll; -1 until the first wait */
	int inotify, watch;
	int timer;
	uint64_t delay_ns;
	/* Since the last drain. */
	uint64_t set_ns; /* the timer's shortest setting, or NEVER */
	bool listening;
};

#define LEASE_BELL_INIT                                                                            \
	((struct lease_bell){.fd = -1, .inotify = -1, .watch = -1, .timer = -1, .set_ns = NEVER})
/* Each waiter looks at least this often, and so renews its reservations in time. */
#define LEASE_BELL_DELAY_MAX_NS (LEASE_LAPSE_NS / 8)

/* Makes sure that the descriptor will become readable at a ring, or after a while at the latest. */
int lease_bell_listen(struct lease_bell *bell);
/* The same for a waiter whose turn is far off: after this long, and for its sake at no ring. */
int lease_bell_doze(struct lease_bell *bell, uint64_t delay_ns);
void lease_bell_drain(struct lease_bell *bell);
void lease_bell_close(struct lease_bell *bell);

/* Wakes every listener, in this process too. */
void lease_bell_ring(void);
