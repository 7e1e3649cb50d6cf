/* Which cores a box gets. A lease holds between a user's processes, and ends with its holder. */
#pragma once

#include <stint/spec.h>

#include "host/caller.h"

struct leases;
struct lease;
struct topology;

int leases_open(struct leases **ret);
/* The same on a given topology, which it takes over. */
int leases_open_on(struct topology *topology, struct leases **ret);
/* After the last lease_free. A forked child must not use the leases: it lacks their table. */
void leases_close(struct leases *leases);

/* Readable when a lease that waits may be worth another try; -1 until one has had to wait. */
int leases_fd(const struct leases *leases);
/* Resets that descriptor. Then try every waiting lease, oldest first. */
void leases_drain(struct leases *leases);

/* Has the descriptor become readable in a while, for a wait that is not a lease's. */
int leases_listen(struct leases *leases);

/* Those of these CPUs whose cores have no box, and not the CPU `apart` unless that is -1. */
void leases_vacant(const struct leases *leases, const cpu_set_t *among, int apart, cpu_set_t *ret);

/* Refuses a placement that could never be granted. Holds nothing yet. */
int lease_new(struct leases *leases, const struct stint_spec *spec, const struct caller *caller,
	      struct lease **ret);
/* 0 once it is held; -EAGAIN while it must wait. With no placement option, only a patient box
 * waits. */
int lease_try(struct lease *lease);
void lease_free(struct lease *lease);

/* Of a lease that is held. */
const cpu_set_t *lease_cpus(const struct lease *lease);
const cpu_set_t *lease_nodes(const struct lease *lease);
/* Whether no other box has had one of its cores at any time so far. */
bool lease_exclusive(const struct lease *lease);
