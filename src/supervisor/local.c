/* A private supervisor's runs wait here for their leases. */
#include "base/clock.h"
#include "supervisor/run.h"

static void leave_queue(struct run *run)
{
	if (!run->waiting_since)
		return;
	TAILQ_REMOVE(&run->supervisor->waiting, run, link);
	run->queued_ns = clock_now() - run->waiting_since;
	run->waiting_since = 0;
}

void local_leave(struct run *run)
{
	if (!run->holding)
		return;
	leave_queue(run);
	holding_drop(pointer_take(&run->holding));
	run->supervisor->retry = true;
}

static int launch(struct run *run)
{
	struct supervisor *supervisor = run->supervisor;
	int r;

	run->site.cpus = *lease_cpus(run->holding->lease);
	run->site.nodes = *lease_nodes(run->holding->lease);
	if (run->request->worker.seat)
		leases_vacant(supervisor->leases, &run->caller_cpus, -1, &run->site.vacant);
	r = launch_run(run);
	/* Here, since the first box's init is still busy with its set-up. */
	if (r >= 0 && !supervisor->swept)
		cgroups_sweep(supervisor->estate.yard.cgroups);
	supervisor->swept |= r >= 0;
	return r;
}

static int enqueue(struct run *run)
{
	struct supervisor *supervisor = run->supervisor;
	struct source *changed = &supervisor->leases_changed;
	int r = 0;

	if (changed->fd < 0) {
		changed->fd = leases_fd(supervisor->leases);
		r = loop_add(supervisor_loop(supervisor), changed, EPOLLIN);
	}
	if (r < 0) {
		changed->fd = -1;
		return r;
	}
	run->waiting_since = clock_now();
	TAILQ_INSERT_TAIL(&supervisor->waiting, run, link);
	return 0;
}

int local_start(struct run *run)
{
	int r = holding_try(run->holding);
	const bool placed = r >= 0;

	if (!placed && r != -EAGAIN)
		return r;
	/* With no prepared box to hope for, init can begin while the limits are worked out. */
	if (placed && !run->estate->pool && (r = launch_begin(run)) < 0)
		return r;
	r = plan_limits(run->request, &run->estate->yard, &run->plan);
	return r < 0 ? r : placed ? launch(run) : enqueue(run);
}

/* One that ends may end others, so the walk starts over after it. */
void local_retry(struct supervisor *supervisor)
{
	struct run *next = TAILQ_FIRST(&supervisor->waiting), *run;

	supervisor->retry = false;
	while (!supervisor->retry && (run = next)) {
		int r = holding_try(run->holding);

		next = TAILQ_NEXT(run, link);
		if (r == -EAGAIN)
			continue;
		leave_queue(run);
		if (r < 0 || (r = launch(run)) < 0)
			run_finish(run, r);
	}
}
