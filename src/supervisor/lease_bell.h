/* Tells a supervisor whose leases wait that the table may have changed. */
#pragma once

#include "base/common.h"

struct lease_bell {
	int fd; /* for poll; -1 until the first wait */
	int inotify;
	int timer;
	uint64_t delay_ns;
	bool armed;
};

#define LEASE_BELL_INIT ((struct lease_bell){.fd = -1, .inotify = -1, .timer = -1})

/* Makes sure that the descriptor will become readable, after a while at the latest. */
int lease_bell_listen(struct lease_bell *bell);
void lease_bell_drain(struct lease_bell *bell);
void lease_bell_close(struct lease_bell *bell);

/* Wakes every listener, in this process too. */
void lease_bell_ring(void);
