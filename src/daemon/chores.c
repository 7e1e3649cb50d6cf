/*
 * Removing a box and preparing the next take longer than a short job. So they wait until the
 * client has its answer and has gone, or until the next job is on its way.
 */
#include "base/clock.h"
#include "daemon/daemon.h"

#define DEPARTURE_TIME (700 * STINT_USEC)

void chores_add(struct run *run, void *tenant)
{
	struct daemon *daemon = ((struct tenant *)tenant)->daemon;

	if (TAILQ_EMPTY(&daemon->spent))
		daemon->chores_ns = clock_now() + DEPARTURE_TIME;
	TAILQ_INSERT_TAIL(&daemon->spent, run, link);
}

void chores_hasten(struct daemon *daemon)
{
	daemon->chores_ns = 0;
}

/* One that the tenant holds for jobs that did not ask to have it to themselves. */
static const struct grant *find_shared_grant(const struct tenant *tenant)
{
	const struct grant *grant;

	LIST_FOREACH (grant, &tenant->grants, link)
		if (!tenant->daemon->cores[cpus_next(&grant->cores, 0)].owners)
			break;
	return grant;
}

/* A box that is prepared on a job's core takes milliseconds from that job. */
static void retire(struct run *run)
{
	const struct tenant *tenant = run->estate->data;
	struct daemon *daemon = tenant->daemon;
	const struct grant *shared = find_shared_grant(tenant),
			   *own = shared ?: LIST_FIRST(&tenant->grants);
	const bool apart = grants_keep_off(daemon, own ? &own->site.cpus : &daemon->workshop);

	TAILQ_REMOVE(&daemon->spent, run, link);
	run_retire(run, !daemon->draining && (apart || shared));
}

uint64_t chores_do(struct daemon *daemon)
{
	if (!TAILQ_EMPTY(&daemon->spent) && clock_now() >= daemon->chores_ns)
		retire(TAILQ_FIRST(&daemon->spent));
	return TAILQ_EMPTY(&daemon->spent) ? NEVER : daemon->chores_ns;
}
