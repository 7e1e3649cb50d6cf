/*
 * An owner takes all of its cores or none, and only idle ones. If it cannot, it takes a ticket and
 * reserves every core that could serve it, so that owners are served in order. A sharer takes any
 * core, and keeps off those of owners and waiters while it has a choice.
 */
#include "supervisor/lease.h"

#include <sys/queue.h>

#include "base/error.h"
#include "host/placement.h"
#include "supervisor/lease_bell.h"
#include "supervisor/lease_table.h"

/* A core's load is its number of boxes, plus these. */
#define LOAD_AWAITED (UINT32_C(1) << 17)
#define LOAD_OWNED (UINT32_C(1) << 18)

/*
 * Sharers that have nowhere else to go could keep a core busy for ever. After this many, the waiter
 * takes it with them on it; the next of them would have cost it its exclusiveness anyway.
 */
#define OVERTAKEN_MAX 16

/* Only so many at the head of the line listen for the bell, or each end would wake them all. */
#define LISTENERS_MAX 16
/* No box holds a core for less. */
#define SHORTEST_TURN STINT_MSEC

struct leases {
	struct topology topology;
	struct lease_table table;
	struct lease_bell bell;
	LIST_HEAD(, lease) waiting; /* the newest first */
	size_t patient_holders;
	uint64_t drains;
	bool swept; /* since the last drain */
};

struct lease {
	struct leases *leases;
	struct placement placement;
	enum lease_role role;
	bool patient;

	/* While it waits. */
	uint64_t ticket;
	LIST_ENTRY(lease) link;
	cpu_set_t candidates;
	struct lease_waiter *entry;      /* on the roll, or NULL */
	uint64_t drains, place, doze_ns; /* as of its last look */

	cpu_set_t cpus, nodes;
	bool shared_at_start;
	size_t held_count;
	struct held {
		int core;
		uint32_t arrivals;
	} held[];
};

int leases_open_on(struct topology *topology, struct leases **ret)
{
	struct leases *leases = calloc(1, sizeof *leases);
	int r;

	if (!leases)
		return error_no_memory();
	leases->bell = LEASE_BELL_INIT;
	r = lease_table_open(&leases->table);
	if (r < 0) {
		leases_close(leases);
		return r;
	}
	leases->topology = *topology;
	*topology = (struct topology){0};
	*ret = leases;
	return 0;
}

int leases_open(struct leases **ret)
{
	AUTO_TOPOLOGY struct topology topology = {0};
	int r = topology_load(&topology);

	return r < 0 ? r : leases_open_on(&topology, ret);
}

void leases_close(struct leases *leases)
{
	if (!leases)
		return;
	lease_table_close(&leases->table);
	lease_bell_close(&leases->bell);
	topology_free(&leases->topology);
	free(leases);
}

int leases_fd(const struct leases *leases)
{
	return leases->bell.fd;
}

void leases_drain(struct leases *leases)
{
	lease_bell_drain(&leases->bell);
	leases->drains++;
	leases->swept = false;
}

int leases_listen(struct leases *leases)
{
	return lease_bell_listen(&leases->bell);
}

void leases_vacant(const struct leases *leases, const cpu_set_t *among, int apart, cpu_set_t *ret)
{
	const struct topology_cpu *here =
		apart < 0 ? NULL : topology_find(&leases->topology, apart);

	CPU_ZERO(ret);
	for (size_t i = 0; i < leases->topology.cpu_count; i++) {
		const struct topology_cpu *cpu = &leases->topology.cpus[i];
		struct lease_use use = lease_table_use(&leases->table, cpu->core);

		if (CPU_ISSET(cpu->id, among) && !use.boxes[LEASE_SHARER] &&
		    !use.boxes[LEASE_OWNER] && (!here || cpu->core != here->core))
			CPU_SET(cpu->id, ret);
	}
}

int lease_new(struct leases *leases, const struct stint_spec *spec, const struct caller *caller,
	      struct lease **ret)
{
	struct placement placement;
	struct lease *lease;
	int r = placement_plan(&leases->topology, spec, &caller->cpus, &caller->nodes,
			       caller->current_cpu, &placement);

	if (r < 0)
		return r;
	lease = calloc(1, sizeof *lease + placement.wanted * sizeof *lease->held);
	if (!lease) {
		placement_free(&placement);
		return error_no_memory();
	}
	lease->leases = leases;
	lease->placement = placement;
	lease->role = placement.exclusive ? LEASE_OWNER : LEASE_SHARER;
	lease->patient = spec->patient;
	*ret = lease;
	return 0;
}

static bool is_own_ticket(const struct leases *leases, uint64_t ticket)
{
	const struct lease *lease;

	LIST_FOREACH (lease, &leases->waiting, link)
		if (lease->ticket == ticket)
			return true;
	return false;
}

/* Clears one core of what dead processes left. `known` saves asking twice about one waiter. */
static void sweep_core(struct leases *leases, int core, uint64_t *known)
{
	uint64_t ticket;

	lease_table_sweep(&leases->table, core);
	/* The heir of a dead waiter may be dead too. */
	while ((ticket = lease_table_reservation(&leases->table, core).ticket) &&
	       ticket != *known) {
		if (!is_own_ticket(leases, ticket))
			lease_table_sweep_ticket(&leases->table, ticket);
		*known = ticket;
	}
}

static void sweep_all(struct leases *leases)
{
	uint64_t known = 0;

	for (size_t i = 0; i < leases->topology.cpu_count; i++)
		if (leases->topology.cpus[i].id == leases->topology.cpus[i].core)
			sweep_core(leases, leases->topology.cpus[i].core, &known);
	leases->swept = true;
}

/* 0 for a core that is the lease's for the taking. */
static uint32_t load_of(const struct lease *lease, int core, struct lease_use use)
{
	struct lease_reservation waiter = lease_table_reservation(&lease->leases->table, core);
	uint32_t load = use.boxes[LEASE_SHARER];

	if (lease->role == LEASE_SHARER)
		load += waiter.draining ? LOAD_AWAITED : 0;
	else if (waiter.ticket != 0 && (lease->ticket == 0 || waiter.ticket < lease->ticket))
		load += LOAD_AWAITED;
	else if (waiter.ticket == lease->ticket && waiter.overtaken >= OVERTAKEN_MAX)
		load = 0;
	return load + (use.boxes[LEASE_OWNER] > 0 ? LOAD_OWNED : 0);
}

static const struct placement_core *choose(struct lease *lease)
{
	struct placement *placement = &lease->placement;

	for (size_t i = 0; i < placement->core_count; i++) {
		int core = placement->cores[i].id;

		placement->cores[i].load =
			load_of(lease, core, lease_table_use(&lease->leases->table, core));
	}
	return placement_choose(placement);
}

static bool all_idle(const struct lease *lease, const struct placement_core *chosen)
{
	for (size_t i = 0; i < lease->placement.wanted; i++)
		if (chosen[i].load > 0)
			return false;
	return true;
}

static bool faster_core_exists(const struct lease *lease, const struct placement_core *chosen)
{
	for (size_t i = 0; i < lease->placement.core_count; i++)
		if (lease->placement.cores[i].kind < chosen->kind)
			return true;
	return false;
}

/* A sweep costs a system call for each busy core, so it is made only where it could help. */
static const struct placement_core *choose_among_living(struct lease *lease)
{
	const struct topology_cpu *here =
		topology_find(&lease->leases->topology, lease->placement.current_cpu);
	const struct placement_core *chosen;

	if (lease->ticket != 0 && lease->leases->swept)
		return choose(lease);
	if (here)
		sweep_core(lease->leases, here->core, &(uint64_t){0});
	chosen = choose(lease);
	if (all_idle(lease, chosen) && !faster_core_exists(lease, chosen))
		return chosen;
	sweep_all(lease->leases);
	return choose(lease);
}

static void release(struct lease *lease)
{
	struct lease_table *table = &lease->leases->table;
	bool awaited = false;

	while (lease->held_count > 0) {
		int core = lease->held[--lease->held_count].core;

		lease_table_leave(table, core, lease->role);
		awaited |= lease_table_reservation(table, core).ticket != 0;
	}
	if (awaited)
		lease_bell_ring();
}

static int enter(struct lease *lease, int core, uint32_t load_at_most)
{
	struct lease_table *table = &lease->leases->table;
	struct lease_use use = lease_table_use(table, core);
	int r;

	if (load_of(lease, core, use) > load_at_most)
		return -EAGAIN;
	r = lease_table_enter(table, core, lease->role, use);
	if (r < 0)
		return r;
	lease->held[lease->held_count++] = (struct held){core, use.arrivals + 1};
	lease->shared_at_start |= use.boxes[LEASE_SHARER] > 0 || use.boxes[LEASE_OWNER] > 0;
	if (lease->role == LEASE_SHARER && lease_table_reservation(table, core).draining)
		lease_table_overtake(table, core);
	return 0;
}

static void set_of(const struct lease *lease, const struct placement_core *chosen, cpu_set_t *ret)
{
	CPU_ZERO(ret);
	for (size_t i = 0; i < lease->placement.wanted; i++)
		CPU_SET(chosen[i].id, ret);
}

/* In rising order, so that of two that race for the same cores one gets them all. */
static int take(struct lease *lease, const struct placement_core *chosen)
{
	cpu_set_t cores;

	set_of(lease, chosen, &cores);
	lease->shared_at_start = false;
	FOR_EACH_CPU (core, &cores) {
		int r = enter(lease, core, chosen->load);

		if (r < 0) {
			release(lease);
			return r;
		}
	}
	lease->leases->patient_holders += lease->patient;
	placement_resolve(&lease->leases->topology, &lease->placement, &cores, &lease->cpus,
			  &lease->nodes);
	return 0;
}

static int start_waiting(struct lease *lease)
{
	const int r = lease_table_take_ticket(&lease->leases->table, &lease->ticket);

	if (r < 0)
		return r;
	LIST_INSERT_HEAD(&lease->leases->waiting, lease, link);
	for (size_t i = 0; i < lease->placement.core_count; i++)
		CPU_SET(lease->placement.cores[i].id, &lease->candidates);
	return 0;
}

/* Looks again before its turn can have come, and ever more seldom while the line stands still. */
static int doze(struct lease *lease, uint64_t place)
{
	const uint64_t until_turn =
		MIN(place, UINT32_MAX) * SHORTEST_TURN / lease->placement.core_count;

	lease->doze_ns =
		MIN(place == lease->place ? 2 * lease->doze_ns : MAX(until_turn, SHORTEST_TURN),
		    LEASE_BELL_DELAY_MAX_NS);
	lease->place = place;
	return lease_bell_doze(&lease->leases->bell, lease->doze_ns);
}

static int wait_for(struct lease *lease, const struct placement_core *chosen)
{
	struct lease_table *table = &lease->leases->table;
	uint64_t place = UINT64_MAX; /* at most so many are ahead of it */
	cpu_set_t wanted;
	int r = lease->ticket ? 0 : start_waiting(lease);

	if (r < 0)
		return r;
	if (!lease_roll_renew(lease->entry, lease->ticket))
		lease->entry = lease_roll_enter(table->roll, lease->ticket, &lease->candidates);
	lease->drains = lease->leases->drains;
	set_of(lease, chosen, &wanted);
	FOR_EACH_CPU (core, &lease->candidates) {
		const uint64_t first =
			lease_table_reserve(table, core, lease->ticket, CPU_ISSET(core, &wanted));

		place = MIN(place, lease->ticket - first);
	}
	/* The tickets in between may have gone, or be for other cores. */
	if (place < LISTENERS_MAX ||
	    lease_roll_ahead(table->roll, lease->ticket, &lease->candidates, LISTENERS_MAX) <
		    LISTENERS_MAX)
		return leases_listen(lease->leases);
	return doze(lease, place);
}

/* One that has just reserved all of its cores, and has set the bell. */
static bool is_behind_own_waiter(const struct lease *lease)
{
	const struct lease *older = lease;

	while (lease->ticket != 0 && (older = LIST_NEXT(older, link)))
		if (older->drains == lease->leases->drains &&
		    CPU_EQUAL(&older->candidates, &lease->candidates))
			return true;
	return false;
}

static int busy(void)
{
	return error_set(EAGAIN, "the cores are busy");
}

static void stop_waiting(struct lease *lease)
{
	if (lease->ticket == 0)
		return;
	LIST_REMOVE(lease, link);
	lease_table_return_ticket(&lease->leases->table, lease->ticket);
	lease->ticket = 0;
	lease_bell_ring();
}

/* Its end brings another try, so unlike an owner's, this wait never depends on a stranger. */
static bool awaits_sibling(const struct lease *lease, const struct placement_core *chosen)
{
	return lease->patient && lease->role == LEASE_SHARER &&
	       lease->leases->patient_holders > 0 && !all_idle(lease, chosen);
}

int lease_try(struct lease *lease)
{
	bool reserved = false;

	if (is_behind_own_waiter(lease)) {
		lease_roll_renew(lease->entry, lease->ticket);
		lease->drains = lease->leases->drains;
		return busy();
	}
	while (lease->held_count == 0) {
		const struct placement_core *chosen = choose_among_living(lease);
		int r;

		if (awaits_sibling(lease, chosen))
			return (r = leases_listen(lease->leases)) < 0 ? r : busy();
		if (lease->role == LEASE_SHARER || all_idle(lease, chosen)) {
			r = take(lease, chosen);
		} else if (reserved) {
			return busy();
		} else {
			/* Then look again: who left before the reservation stood rang no bell. */
			r = wait_for(lease, chosen);
			reserved = true;
		}
		if (r < 0 && r != -EAGAIN)
			return r;
	}
	stop_waiting(lease);
	return 0;
}

void lease_free(struct lease *lease)
{
	if (!lease)
		return;
	stop_waiting(lease);
	lease->leases->patient_holders -= lease->patient && lease->held_count > 0;
	release(lease);
	placement_free(&lease->placement);
	free(lease);
}

const cpu_set_t *lease_cpus(const struct lease *lease)
{
	return &lease->cpus;
}

const cpu_set_t *lease_nodes(const struct lease *lease)
{
	return &lease->nodes;
}

bool lease_exclusive(const struct lease *lease)
{
	for (size_t i = 0; i < lease->held_count; i++)
		if (lease_table_use(&lease->leases->table, lease->held[i].core).arrivals !=
		    lease->held[i].arrivals)
			return false;
	return !lease->shared_at_start;
}
