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
	uint64_t now;
	cpu_set_t reserved;
	bool contended;
	bool overtaking; /* an older job of the same tenant has to wait */
	size_t turn_count;
};

/* What a job may have in this round, whichever core it is. */
struct prospects {
	bool shares;  /* one that its tenant has */
	bool spreads; /* an idle one */
};

static uint64_t rank(const struct tenant *tenant)
{
	return tenant->last_grant_ns + tenant->cores * SETBACK;
}

/* A batch's job would rather wait for another of that batch to end. */
static bool awaits_sibling(const struct booking *booking)
{
	const struct grant *grant;

	if (!booking->request->spec.patient)
		return false;
	LIST_FOREACH (grant, &booking->tenant->grants, link)
		if (grant->patient_for == booking->line->credentials.peer.pid)
			return true;
	return false;
}

static bool is_within_quota(const struct booking *booking)
{
	return booking->tenant->cores + booking->placement.wanted <= booking->quota->cores;
}

static struct prospects prospects_of(const struct round *round, const struct booking *booking)
{
	const bool has_cores = booking->tenant->cores > 0;

	return (struct prospects){
		.shares = has_cores && !booking->placement.exclusive &&
			  (booking->accompanies || !awaits_sibling(booking)),
		.spreads = !round->overtaking && is_within_quota(booking) &&
			   !(booking->accompanies && has_cores && round->turn_count > 1),
	};
}

/* Of one of its tenant's cores. */
static bool has_room(const struct round *round, const struct booking *booking, int id)
{
	const struct core *core = &round->daemon->cores[id];
	const bool young = core->founder && round->now - core->founder->since_ns < COMPANY_TIME;

	/* Anywhere but beside its program, it could keep a core from ever draining. */
	if (booking->accompanies)
		return CPU_ISSET(id, &booking->beside);
	return core->grants < SHARERS_MAX && core->ending_inits == 0 &&
	       (young || !(round->overtaking || CPU_ISSET(id, &round->reserved)));
}

static uint32_t load_of(const struct round *round, const struct booking *booking,
			struct prospects prospects, int id)
{
	const struct core *core = &round->daemon->cores[id];
	const uint32_t load = MIN(core->grants, LOAD_OWNED - 1) + (core->owners ? LOAD_OWNED : 0);
	const bool own = core->tenant == booking->tenant;

	if (own && prospects.shares && has_room(round, booking, id))
		return load;
	/* Waiting for a core of its own would bring a sharer no further one. */
	if (CPU_ISSET(id, &round->reserved) || (own && !booking->placement.exclusive))
		return LOAD_RESERVED;
	return core->tenant || !prospects.spreads ? LOAD_CLOSED + load : 0;
}

/* Gives whether the job can have them now. Gives none where it could neither have nor reserve any.
 */
static bool choose(const struct round *round, struct booking *booking, cpu_set_t *ret)
{
	const struct prospects prospects = prospects_of(round, booking);
	const uint32_t hopeless = round->overtaking ? LOAD_CLOSED : LOAD_RESERVED;
	struct placement *placement = &booking->placement;
	const struct placement_core *chosen;
	uint32_t least = hopeless;
	bool open = true;

	CPU_ZERO(ret);
	if (round->overtaking && !prospects.shares)
		return false;
	for (size_t i = 0; i < placement->core_count; i++) {
		placement->cores[i].load =
			load_of(round, booking, prospects, placement->cores[i].id);
		least = MIN(least, placement->cores[i].load);
	}
	if (least == hopeless)
		return false;
	chosen = placement_choose(placement);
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
		tenant->boxes + grant_boxes(booking) <= booking->quota->boxes) &&
	       (tenant->memory_bytes + booking->request->spec.memory_bytes <=
			booking->quota->memory_bytes ||
		!booking->request->spec.memory_bytes) &&
	       !awaits_gpu(booking);
}

/* A sharer that has a core already takes none from a tenant that has no more. */
static void reserve(struct round *round, const struct booking *booking, const cpu_set_t *cores)
{
	const struct tenant *tenant = booking->tenant;

	if (round->overtaking || !is_within_quota(booking))
		return;
	FOR_EACH_CPU (id, cores) {
		const struct tenant *holder = round->daemon->cores[id].tenant;

		if (holder && !booking->placement.exclusive && holder->cores <= tenant->cores)
			continue;
		CPU_SET(id, &round->reserved);
		round->contended |= holder != tenant;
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
		round->contended |= awaits_gpu(booking);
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

static uint64_t waiting_since(const struct tenant *tenant)
{
	return TAILQ_FIRST(&tenant->queue)->run->waiting_since;
}

/* Of tenants that have jobs waiting. Those who have never had a turn are equal in rank. */
static bool comes_before(const struct tenant *one, const struct tenant *other)
{
	return rank(one) != rank(other) ? rank(one) < rank(other)
					: waiting_since(one) < waiting_since(other);
}

static int compare_turns(const void *left, const void *right)
{
	const struct tenant *const *a = left, *const *b = right;

	return comes_before(*b, *a) - comes_before(*a, *b);
}

/* Ends with the first job that starts, since that changes the order. */
static bool run_round(struct daemon *daemon)
{
	struct round round = {.daemon = daemon, .now = clock_now()};
	struct tenant *tenant;

	LIST_FOREACH (tenant, &daemon->tenants, link)
		if (tenant->queue_length > 0)
			daemon->turns[round.turn_count++] = tenant;
	if (round.turn_count > 1)
		qsort(daemon->turns, round.turn_count, sizeof(struct tenant *), compare_turns);
	for (size_t i = 0; i < round.turn_count; i++)
		if (take_turn(&round, daemon->turns[i]))
			return true;
	daemon->awaited = round.reserved;
	daemon->contended = round.contended;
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
		if (other != tenant && other->queue_length > 0)
			place += MIN(other->queue_length, before + comes_before(other, tenant));
	return place;
}
