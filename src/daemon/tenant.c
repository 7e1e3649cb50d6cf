/* A tenant's quota, and the cgroups that hold it. */
#include "base/clock.h"
#include "daemon/daemon.h"

/* A little longer than a prepared box is kept. */
#define POOL_IDLE (11 * STINT_SEC)

struct tenant *tenant_find(const struct daemon *daemon, uid_t uid)
{
	struct tenant *tenant;

	LIST_FOREACH (tenant, &daemon->tenants, link)
		if (tenant->uid == uid)
			break;
	return tenant;
}

/* One that has had a job stays, so that its jobs' numbers do not start over. */
struct tenant *tenant_new(struct daemon *daemon, uid_t uid)
{
	struct tenant **turns =
		reallocarray(daemon->turns, daemon->tenant_count + 1, sizeof(struct tenant *));
	struct tenant *tenant = turns ? calloc(1, sizeof *tenant) : NULL;

	daemon->turns = turns ?: daemon->turns;
	if (!tenant)
		return NULL;
	daemon->tenant_count++;
	tenant->daemon = daemon;
	tenant->uid = uid;
	tenant->estate = (struct estate){.yard = daemon->yard,
					 .workshop = &daemon->workshop,
					 .retire_later = chores_add,
					 .data = tenant};
	TAILQ_INIT(&tenant->queue);
	TAILQ_INIT(&tenant->running);
	LIST_INSERT_HEAD(&daemon->tenants, tenant, link);
	return tenant;
}

struct quota tenant_quota(const struct daemon *daemon, const struct credentials *who)
{
	const uint64_t ceiling = cgroups_support(daemon->yard.cgroups)->memory_bytes;
	struct quota quota =
		config_quota(daemon->config, who->peer.uid, who->groups, who->group_count);

	quota.cores = MIN(quota.cores, daemon->core_count);
	quota.memory_bytes = MIN(quota.memory_bytes ?: ceiling / 2, ceiling);
	return quota;
}

static void unhouse(struct tenant *tenant)
{
	if (tenant->estate.yard.lodging)
		group_remove(&tenant->lodging);
	nest_close(&tenant->inner);
	nest_close(&tenant->outer);
	tenant->estate.yard.lodging = NULL;
	tenant->limited_bytes = tenant->limited_pids = 0;
}

static int make_cgroups(struct tenant *tenant)
{
	const struct daemon *daemon = tenant->daemon;
	int r = nest_open(daemon->partition.inside ?: daemon->yard.cgroups, &tenant->outer);

	if (r < 0 || (r = nest_open(tenant->outer.inside, &tenant->inner)) < 0 ||
	    (r = group_create(tenant->outer.inside, &tenant->lodging)) < 0) {
		unhouse(tenant);
		return r;
	}
	group_leave_cpus(&tenant->lodging);
	tenant->estate.yard.cgroups = tenant->inner.inside;
	tenant->estate.yard.lodging = &tenant->lodging;
	return 0;
}

/*
 * A lower limit could kill a running job, or lie below the files that an init is still freeing. So
 * it waits until the job that starts now is alone.
 */
static int limit_cgroups(struct tenant *tenant, const struct quota *quota)
{
	const bool alone =
		TAILQ_FIRST(&tenant->running) == TAILQ_LAST(&tenant->running, bookings) &&
		!LIST_NEXT(LIST_FIRST(&tenant->grants), link);
	const uint64_t bytes = MAX(quota->memory_bytes, alone ? 0 : tenant->limited_bytes);
	const uint32_t pids = MAX(quota->pids, alone ? 0 : tenant->limited_pids);
	int r;

	if (bytes == tenant->limited_bytes && pids == tenant->limited_pids)
		return 0;
	if ((r = nest_limit(&tenant->outer, bytes, 0)) < 0 ||
	    (r = nest_limit(&tenant->inner, 0, pids)) < 0)
		return r;
	tenant->limited_bytes = bytes;
	tenant->limited_pids = pids;
	return 0;
}

int tenant_house(struct tenant *tenant, const struct quota *quota)
{
	struct estate *estate = &tenant->estate;
	int r = estate->yard.lodging ? 0 : make_cgroups(tenant);

	if (r >= 0)
		r = limit_cgroups(tenant, quota);
	return r < 0 || estate->pool ? r : pool_new(&estate->yard, &estate->pool);
}

bool tenant_tidy(struct tenant *tenant, bool all)
{
	struct estate *estate = &tenant->estate;
	const uint64_t now = clock_now();

	lines_tidy(tenant, all);
	grants_expire(tenant, all);
	if (!TAILQ_EMPTY(&tenant->running))
		tenant->last_active_ns = now;
	if (all || now - tenant->last_active_ns > POOL_IDLE)
		pool_free(pointer_take(&estate->pool));
	else if (estate->pool)
		pool_expire(estate->pool);
	/* Not sooner, since files in memory that its boxes wrote stay charged there. */
	if (all && estate->yard.box_count == 0)
		unhouse(tenant);
	return estate->pool || estate->yard.box_count > 0 || tenant->line_count > 0;
}

void tenant_free(struct tenant *tenant)
{
	LIST_REMOVE(tenant, link);
	tenant->daemon->tenant_count--;
	free(tenant);
}
