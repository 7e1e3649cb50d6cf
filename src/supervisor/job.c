/* A job's life: it is planned, waits for its cores, runs, and is reported. */
#include "supervisor/job.h"

#include <signal.h>

#include "base/clock.h"
#include "model/report.h"

static void release_cores(struct job *job)
{
	if (job->lease)
		lease_free(pointer_take(&job->lease));
	job->supervisor->retry = true;
}

static void leave_lists(struct job *job)
{
	struct supervisor *supervisor = job->supervisor;

	if (job->waiting_since) {
		TAILQ_REMOVE(&supervisor->waiting, job, link);
		job->queued_ns = clock_now() - job->waiting_since;
	} else if (job->launched) {
		TAILQ_REMOVE(&supervisor->running, job, link);
	}
	job->waiting_since = 0;
}

/* A failure before the exec is the call's. After it, there is a run to report on. */
static void finish(struct job *job, int result)
{
	struct job_owner *owner = job->owner;
	struct pool *pool = job->supervisor->pool;
	const bool ran = job->launched && job->box->page->exec_ns;
	struct stint_report report;

	leave_lists(job);
	report_init(&report);
	if (result >= 0 || ran)
		result = verdict_report(job, result, &report);
	if (job->original_stdin >= 0)
		streams_carry_position(job->request->streams[STDIN_FILENO], job->original_stdin);
	fd_close(&job->original_stdin);
	request_free(job->request);
	release_cores(job);
	owner->job = NULL;
	owner->done(owner, result, result < 0 ? NULL : &report);

	report_release(&report);
	box_discard(job->box);
	if (pool && ran && result >= 0)
		pool_refill(pool, &job->key, &job->plan);
	plan_free(&job->plan);
	buffer_free(&job->key);
	free(job);
}

static void on_box(void *data)
{
	struct job *job = data;

	finish(job, box_collect(job->box));
}

static int get_box(struct job *job)
{
	struct supervisor *supervisor = job->supervisor;
	int r = 0;

	if (supervisor->pool) {
		plan_pack(&job->plan, &job->key);
		if ((r = buffer_check(&job->key)) < 0)
			return r;
		job->box = pool_take(supervisor->pool, &job->key);
		if (job->box)
			return 0;
	}
	if (!job->box)
		r = box_new(&supervisor->yard, &job->plan.blueprint, &job->box);
	return r < 0 ? r
		     : box_populate(job->box, &job->plan.terms, &job->plan.filter,
				    lease_cpus(job->lease), lease_nodes(job->lease));
}

/* The supervisor must not hold a pipe open after the program has closed it. */
static void give_up_streams(struct job *job)
{
	for (int i = job->original_stdin >= 0; i < STREAMS; i++)
		fd_close(&job->request->streams[i]);
}

static int launch(struct job *job)
{
	struct supervisor *supervisor = job->supervisor;
	const struct plan *plan = &job->plan;
	struct request *request = job->request;
	const struct launch launch = {
		.time_ns = plan->time_ns,
		.cpu_time_ns = request->spec.cpu_time_ns,
		.cpus = *lease_cpus(job->lease),
		.nodes = *lease_nodes(job->lease),
		.bind_nodes = plan->enforced_by.cpus == STINT_BY_AFFINITY &&
			      !CPU_EQUAL(lease_nodes(job->lease), &request->caller.nodes),
		.streams = plan->streams,
	};
	int r = get_box(job);

	if (r < 0 ||
	    (r = streams_adapt(request, &plan->streams, &plan->blueprint.identity,
			       plan->blueprint.share_session, &job->original_stdin)) < 0 ||
	    (r = box_launch(job->box, &launch, plan->program.path, request)) < 0)
		return r;
	job->box->channel.ready = on_box;
	job->box->channel.data = job;
	job->launched = true;
	TAILQ_INSERT_TAIL(&supervisor->running, job, link);
	give_up_streams(job);
	/* Here, since the first box's init is still busy with its set-up. */
	if (!supervisor->swept)
		cgroups_sweep(supervisor->yard.cgroups);
	supervisor->swept = true;
	return 0;
}

static int enqueue(struct job *job)
{
	struct supervisor *supervisor = job->supervisor;
	struct source *changed = &supervisor->leases_changed;
	int r = 0;

	if (changed->fd < 0) {
		changed->fd = leases_fd(supervisor->leases);
		r = loop_add(supervisor->yard.loop, changed, EPOLLIN);
	}
	if (r < 0) {
		changed->fd = -1;
		return r;
	}
	job->waiting_since = clock_now();
	TAILQ_INSERT_TAIL(&supervisor->waiting, job, link);
	return 0;
}

static int start(struct job *job)
{
	struct supervisor *supervisor = job->supervisor;
	struct request *request = job->request;
	int r = plan_box(request, supervisor->role == SUPERVISOR_FOREGROUND, &job->plan);
	bool placed;

	if (r < 0 ||
	    (r = lease_new(supervisor->leases, &request->spec, &request->caller, &job->lease)) < 0)
		return r;
	if (job->plan.program_error)
		return 1;
	r = lease_try(job->lease);
	placed = r >= 0;
	if (!placed && r != -EAGAIN)
		return r;
	/* With no prepared box to hope for, init can begin while the limits are worked out. */
	if (placed && !supervisor->pool &&
	    (r = box_new(&supervisor->yard, &job->plan.blueprint, &job->box)) < 0)
		return r;
	r = plan_limits(request, cgroups_support(supervisor->yard.cgroups), &job->plan);
	return r < 0 ? r : placed ? launch(job) : enqueue(job);
}

void job_start(struct supervisor *supervisor, struct request *request, struct job_owner *owner)
{
	struct job *job = calloc(1, sizeof *job);
	int r;

	if (!job) {
		request_free(request);
		owner->done(owner, error_no_memory(), NULL);
		return;
	}
	job->supervisor = supervisor;
	job->owner = owner;
	job->request = request;
	job->original_stdin = -1;
	job->received_ns = clock_now();
	owner->job = job;
	r = start(job);
	/* Above 0: there is nothing to run, and that is the report. */
	if (r != 0)
		finish(job, MIN(r, 0));
}

void jobs_retry(struct supervisor *supervisor)
{
	struct job *next = TAILQ_FIRST(&supervisor->waiting), *job;

	supervisor->retry = false;
	while ((job = next)) {
		int r = lease_try(job->lease);

		next = TAILQ_NEXT(job, link);
		if (r == -EAGAIN)
			continue;
		leave_lists(job);
		if (r < 0 || (r = launch(job)) < 0)
			finish(job, r);
	}
}

void job_cancel(struct job *job, int signal)
{
	if (job->cancel_signal)
		return;
	job->cancel_signal = signal;
	if (job->launched)
		box_cancel(job->box);
	else
		finish(job, 0);
}

void job_signal(struct job *job, int signal)
{
	const bool ends = signal == SIGINT || signal == SIGQUIT;

	if (ends)
		job->terminal_signal = signal;
	if (job->launched && job->box->page->exec_ns)
		box_signal(job->box, signal);
	else if (ends)
		job_cancel(job, signal);
}
