/* What a run holds against others: its cores, and maybe a GPU. The workers of a seat share one. */
#pragma once

#include <sys/queue.h>

#include "base/loop.h"
#include "model/request.h"
#include "supervisor/lease.h"

struct holdings {
	struct leases *leases;
	int loop;
	LIST_HEAD(, holding) seats;
	cpu_set_t own_cpus; /* the supervisor's, before the first seat */
};

struct holding {
	struct holdings *all;
	struct lease *lease;
	int gpu_lock; /* -1 without a GPU */
	bool held;

	uint64_t seat;
	struct source tenancy; /* one of the users, while it is open */
	unsigned users;
	LIST_ENTRY(holding) link;
};

/* `gpu` is its node's number, or -1. Holds nothing new yet. */
int holding_get(struct holdings *all, struct request *request, int gpu, struct holding **ret);
/* As lease_try. */
int holding_try(struct holding *holding);
/* Takes NULL. */
void holding_drop(struct holding *holding);
/* When no run is left. */
void holdings_close(struct holdings *all);
