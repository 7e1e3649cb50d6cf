#include <signal.h>

#include "base/clock.h"
#include "base/limits.h"
#include "base/rundir.h"
#include "supervisor/run.h"

static void on_leases_changed(void *data)
{
	struct supervisor *supervisor = data;

	leases_drain(supervisor->leases);
	supervisor->retry = true;
}

static int start(struct supervisor *supervisor)
{
	struct yard *yard = &supervisor->estate.yard;
	int r;

	/* If it is ignored, no child can be waited for. */
	signal(SIGCHLD, SIG_DFL);
	if ((r = limits_raise_files()) < 0 || (r = rundir_fd()) < 0 ||
	    (r = yard->loop = loop_new()) < 0 || supervisor->service)
		return MIN(r, 0);
	if ((r = yard_open(yard)) < 0 || (r = leases_open(&supervisor->leases)) < 0)
		return r;
	supervisor->holdings.leases = supervisor->leases;
	supervisor->holdings.loop = yard->loop;
	return supervisor->role == SUPERVISOR_SERVICE ? pool_new(yard, &supervisor->estate.pool)
						      : 0;
}

int supervisor_new(enum supervisor_role role, const char *service, struct supervisor **ret)
{
	struct supervisor *supervisor = malloc(sizeof *supervisor);
	int r;

	if (!supervisor)
		return error_no_memory();
	*supervisor = (struct supervisor){.role = role,
					  .service = service,
					  .estate.yard.loop = -1,
					  .leases_changed = {-1, on_leases_changed, supervisor}};
	TAILQ_INIT(&supervisor->waiting);
	TAILQ_INIT(&supervisor->jobs);
	r = start(supervisor);
	if (r < 0)
		supervisor_free(supervisor);
	else
		*ret = supervisor;
	return r;
}

int supervisor_loop(const struct supervisor *supervisor)
{
	return supervisor->estate.yard.loop;
}

int supervisor_step(struct supervisor *supervisor)
{
	int r = loop_step(supervisor->estate.yard.loop,
			  supervisor->estate.pool ? pool_expire(supervisor->estate.pool) : NEVER);

	while (supervisor->retry)
		local_retry(supervisor);
	return r;
}

void supervisor_free(struct supervisor *supervisor)
{
	if (!supervisor)
		return;
	pool_free(pointer_take(&supervisor->estate.pool));
	jobs_cancel_all(supervisor);
	/* If even waiting fails, the boxes end with this process. */
	for (int failures = 0;
	     supervisor->estate.yard.box_count > 0 || !TAILQ_EMPTY(&supervisor->jobs);
	     failures += supervisor_step(supervisor) < 0)
		if (failures > 1)
			return;
	holdings_close(&supervisor->holdings);
	if (supervisor->leases)
		leases_close(supervisor->leases);
	yard_close(&supervisor->estate.yard);
	fd_close(&supervisor->estate.yard.loop);
	free(supervisor);
}
