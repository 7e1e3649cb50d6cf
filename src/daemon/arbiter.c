/*
 * Whose job starts next. Tenants take turns, and each one's jobs start in order. A job that must
 * wait for other tenants reserves the cores that it would take, so that they drain.
 */
#include "base/clock.h"
#include "daemon/daemon.h"

/* Each core that a tenant holds sets it back by this much. */
#define SETBACK STINT_SEC
/* Jobs that come this soon after a core's first may be its pipeline, which must not wait for it. */
#define COMPANY_TIME STINT_SEC
/* A worker, its spare, and one that is dying. */
#define SEAT_USERS_MAX 3
/* A tenant can keep its boxes from ever dying, and each holds descriptors and a slot in BPF. */
#define DYING_MAX 16
/* How far into a queue a job may overtake. */
#define LOOK_AHEAD 16

/* A core's load is its number of grants, plus these. */
#define LOAD_OWNED (1U << 8)
#define LOAD_CLOSED (1U << 12)
#define LOAD_RESERVED (1U << 16)

struct round {
	struct daemon *daemon;
	cpu_set_t reserved;
	bool overtaking; /* an older job of the same tenant has to wait */
};

static uint64_t rank(const struct tenant *tenant)
{
	return tenant->last_grant_ns + tenant->cores * SETBACK;
}

/* A batch's job would rather wait for another of that batch to end. */
static bool awaits_sibling(const struct booking *booking)
{
	const struct grant *grant;

	LIST_FOREACH (grant, &booking->tenant->grants, link)
		if (booking->request->spec.patient &&
		    grant->patient_for == booking->line->credentials.peer.pid)
			return true;
	return false;
}

static bool may_share(const struct round *round, const struct booking *booking, int id)
{
	const struct core *core = &round->daemon->cores[id];
	const bool young = core->founder && clock_now() - core->founder->since_ns < COMPANY_TIME;

	if (!core->tenant || core->tenant != booking->tenant || booking->placement.exclusive)
		return false;
	/* Anywhere but beside its program, it could keep a core from ever draining. */
	if (booking->accompanies)
		return CPU_ISSET(id, &booking->beside);
	return core->grants < SHARERS_MAX && !awaits_sibling(booking) &&
	       (young || !(round->overtaking || CPU_ISSET(id, &round->reserved)));
}

static bool others_have_queues(const struct tenant *tenant)
{
	const struct tenant *other;

	LIST_FOREACH (other, &tenant->daemon->tenants, link)
		if (other != tenant && other->queue_length > 0)
			return true;
	return false;
}

static uint32_t load_of(const struct round *round, const struct booking *booking, int id)
{
	const struct core *core = &round->daemon->cores[id];
	const struct tenant *tenant = booking->tenant;
	const uint32_t load = MIN(core->grants, LOAD_OWNED - 1) + (core->owners ? LOAD_OWNED : 0);

	if (may_share(round, booking, id))
		return load;
	/* Waiting for a core of its own would bring a sharer no further one. */
	if (CPU_ISSET(id, &round->reserved) ||
	    (core->tenant && core->tenant == tenant && !booking->placement.exclusive))
		return LOAD_RESERVED;
	if (core->tenant || round->overtaking ||
	    (booking->accompanies && tenant->cores > 0 && others_have_queues(tenant)) ||
	    tenant->cores + booking->placement.wanted > tenant->quota.cores)
		return LOAD_CLOSED + load;
	return 0;
}

/* Gives whether the job can have them now. */
static bool choose(const struct round *round, struct booking *booking, cpu_set_t *ret)
{
	struct placement *placement = &booking->placement;
	const struct placement_core *chosen;
	bool open = true;

	for (size_t i = 0; i < placement->core_count; i++)
		placement->cores[i].load = load_of(round, booking, placement->cores[i].id);
	chosen = placement_choose(placement);
	CPU_ZERO(ret);
	for (size_t i = 0; i < placement->wanted; i++) {
		CPU_SET(chosen[i].id, ret);
		open &= chosen[i].load < LOAD_CLOSED;
	}
	return open;
}

static bool awaits_gpu(const struct booking *booking)
{
	cpu_set_t held;

	CPU_AND(&held, &booking->gpus, &booking->tenant->daemon->gpus_held);
	return CPU_COUNT(&held) > 0;
}

/* Only a limit that was asked for is set aside. The tenant's cgroup holds the sum of the defaults.
 */
static bool fits_now(const struct booking *booking)
{
	const struct tenant *tenant = booking->tenant;
	return (booking->accompanies ||
		tenant->boxes + grant_boxes(booking) <= tenant->quota.boxes) &&
	       (tenant->memory_bytes + booking->request->spec.memory_bytes <=
			tenant->quota.memory_bytes ||
		!booking->request->spec.memory_bytes) &&
	       !awaits_gpu(booking);
}

/* A sharer that has a core already takes none from a tenant that has no more. */
static void reserve(struct round *round, const struct booking *booking, const cpu_set_t *cores)
{
	struct tenant *tenant = booking->tenant;

	if (round->overtaking || tenant->cores + booking->placement.wanted > tenant->quota.cores)
		return;
	FOR_EACH_CPU (id, cores) {
		const struct tenant *holder = round->daemon->cores[id].tenant;

		if (holder && !booking->placement.exclusive && holder->cores <= tenant->cores)
			continue;
		CPU_SET(id, &round->reserved);
		tenant->awaits_others |= holder != tenant;
	}
}

/* Gives whether the job has left the queue. */
static bool try_to_start(struct round *round, struct booking *booking)
{
	struct grant *seat = grant_of_seat(booking);
	cpu_set_t cores;
	int r = 0;

	if (seat && seat->users >= SEAT_USERS_MAX)
		return false;
	if (seat) {
		grant_join(booking, seat);
	} else if (!fits_now(booking)) {
		booking->tenant->awaits_others |= awaits_gpu(booking);
		round->overtaking = true;
		return false;
	} else if (choose(round, booking, &cores)) {
		r = grant_give(booking, &cores);
	} else {
		reserve(round, booking, &cores);
		round->overtaking = true;
		return false;
	}
	if (r < 0)
		run_finish(booking->run, r);
	else
		booking_launch(booking);
	return true;
}

static bool take_turn(struct round *round, struct tenant *tenant)
{
	struct booking *booking = TAILQ_FIRST(&tenant->queue);

	tenant->had_turn = true;
	round->overtaking = false;
	if (tenant->estate.yard.dying_count > DYING_MAX) {
		round->daemon->awaits_deaths = true;
		return false;
	}
	for (int i = 0; booking && i < LOOK_AHEAD; i++, booking = TAILQ_NEXT(booking, link))
		if (try_to_start(round, booking))
			return true;
	return false;
}

static struct tenant *next_in_turn(const struct daemon *daemon)
{
	struct tenant *best = NULL, *tenant;

	LIST_FOREACH (tenant, &daemon->tenants, link)
		if (!tenant->had_turn && tenant->queue_length > 0 &&
		    (!best || rank(tenant) < rank(best)))
			best = tenant;
	return best;
}

/* Ends with the first job that starts, since that changes the order. */
static bool run_round(struct daemon *daemon)
{
	struct round round = {.daemon = daemon};
	struct tenant *tenant;

	LIST_FOREACH (tenant, &daemon->tenants, link)
		tenant->had_turn = tenant->awaits_others = false;
	while ((tenant = next_in_turn(daemon)))
		if (take_turn(&round, tenant))
			return true;
	daemon->awaited = round.reserved;
	return false;
}

void arbiter_run(struct daemon *daemon)
{
	daemon->awaits_deaths = false;
	while (run_round(daemon))
		;
	daemon->must_arbitrate = daemon->awaits_deaths;
}

uint64_t arbiter_place(const struct tenant *tenant, size_t before)
{
	const struct tenant *other;
	uint64_t place = before + 1;

	LIST_FOREACH (other, &tenant->daemon->tenants, link)
		if (other != tenant)
			place += MIN(other->queue_length, before + (rank(other) < rank(tenant)));
	return place;
}

bool arbiter_others_wait(const struct tenant *tenant)
{
	const struct tenant *other;

	LIST_FOREACH (other, &tenant->daemon->tenants, link)
		if (other != tenant && other->awaits_others)
			return true;
	return false;
}
