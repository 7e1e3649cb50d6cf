#include "supervisor/run.h"

#include <signal.h>

#include "base/clock.h"
#include "model/report.h"

static void release_cores(struct run *run)
{
	holding_drop(pointer_take(&run->holding));
	run->supervisor->retry = true;
}

static void leave_queue(struct run *run)
{
	if (!run->waiting_since)
		return;
	TAILQ_REMOVE(&run->supervisor->waiting, run, link);
	run->queued_ns = clock_now() - run->waiting_since;
	run->waiting_since = 0;
}

static cpu_set_t vacant_cpus(const struct run *run)
{
	cpu_set_t vacant;

	leases_vacant(run->supervisor->leases, &run->caller_cpus, sched_getcpu(), &vacant);
	return vacant;
}

static void refill(const struct run *run)
{
	const cpu_set_t cpus = vacant_cpus(run);

	pool_refill(run->supervisor->pool, &run->key, &run->plan, &cpus);
}

void run_free(struct run *run)
{
	if (!run)
		return;
	release_cores(run);
	box_discard(run->box);
	plan_free(&run->plan);
	buffer_free(&run->key);
	free(run);
}

/* A failure before the exec is the call's. After it, there is a run to report on. */
static void finish(struct run *run, int result)
{
	struct supervisor *supervisor = run->supervisor;
	const bool ran = run->launched && run->box->page->exec_ns;
	struct stint_report report;

	leave_queue(run);
	report_init(&report);
	if (result >= 0 || ran)
		result = verdict_report(run, result, &report);
	if (run->original_stdin >= 0)
		streams_carry_position(run->request->streams[STDIN_FILENO], run->original_stdin);
	fd_close(&run->original_stdin);
	request_close_streams(run->request);
	release_cores(run);
	run->hooks->done(run->data, run, result, &report);

	report_release(&report);
	box_discard(pointer_take(&run->box));
	/* A supervisor that is closing has freed its pool, though the run has a key. */
	if (supervisor->pool && run->key.size > 0 && ran && result >= 0)
		refill(run);
	run_free(run);
}

static void on_box(void *data)
{
	struct run *run = data;
	int r = box_collect(run->box);

	if (r <= 0)
		finish(run, r);
	else if (run->hooks->suspended)
		run->hooks->suspended(run->data, atomic_exchange(&run->box->page->suspended_ns, 0));
}

static int begin_box(struct run *run)
{
	const cpu_set_t cpus = vacant_cpus(run);

	return box_new(&run->supervisor->yard, &run->plan.blueprint, &cpus, &run->box);
}

static int get_box(struct run *run, const struct launch *launch)
{
	struct supervisor *supervisor = run->supervisor;
	int r = 0;

	if (supervisor->pool && view_keeps(&run->plan.blueprint.view)) {
		plan_pack(&run->plan, &run->key);
		if ((r = buffer_check(&run->key)) < 0)
			return r;
		run->box = pool_take(supervisor->pool, &run->key);
		if (run->box)
			return 0;
	}
	if (!run->box)
		r = begin_box(run);
	return r < 0 ? r
		     : box_populate(run->box, &run->plan.terms, &run->plan.filter, &launch->cpus,
				    &launch->nodes);
}

/* The supervisor must not hold a pipe open after the program has closed it. */
static void give_up_streams(struct run *run)
{
	for (int i = run->original_stdin >= 0; i < STREAMS; i++)
		fd_close(&run->request->streams[i]);
}

/* A worker lives until it is ended. Its wall limit is for its set-up. */
static int launch_as_worker(const struct run *run, struct launch *launch)
{
	const int count = CPU_COUNT(&launch->cpus);
	struct worker_launch *worker = &launch->worker;

	*worker = (struct worker_launch){.setup_ns = launch->time_ns ?: NEVER / 2,
					 .cpus = launch->cpus};
	launch->time_ns = 0;
	leases_vacant(run->supervisor->leases, &run->caller_cpus, -1, &worker->refuge);
	if (!run->request->worker.aside)
		return 0;
	/* As many as it will have, since runtimes count their CPUs once. */
	CPU_ZERO(&launch->cpus);
	FOR_EACH_CPU (cpu, &worker->refuge)
		if (CPU_COUNT(&launch->cpus) < count)
			CPU_SET(cpu, &launch->cpus);
	return CPU_COUNT(&launch->cpus) == count
		       ? 0
		       : error_set(EBUSY, "no core is vacant for a spare worker's set-up");
}

static int launch(struct run *run)
{
	struct supervisor *supervisor = run->supervisor;
	const struct plan *plan = &run->plan;
	struct request *request = run->request;
	struct identity identity = plan->blueprint.identity;
	struct launch launch = {
		.time_ns = spec_wall_limit(&request->spec),
		.cpu_time_ns = request->spec.cpu_time_ns,
		.cpus = *lease_cpus(run->holding->lease),
		.nodes = *lease_nodes(run->holding->lease),
		.bind_nodes = plan->enforced_by.cpus == STINT_BY_AFFINITY &&
			      !CPU_EQUAL(lease_nodes(run->holding->lease), &request->caller.nodes),
		.return_scratch = request->spec.collect || request->papers,
		.trace_as_picture = path_has_ending(request->spec.trace ?: "", ".svg"),
		.profile_as_picture = path_has_ending(request->spec.profile ?: "", ".svg"),
		.streams = plan->streams,
	};
	int r = run->hooks->placed ? run->hooks->placed(run->data) : 0;

	if (r < 0 || (request->worker.seat && (r = launch_as_worker(run, &launch)) < 0) ||
	    (r = get_box(run, &launch)) < 0)
		return r;
	identity_number(&identity, run->box->init);
	if ((r = streams_adapt(request, &plan->streams, &identity, plan->blueprint.share_session,
			       &run->original_stdin)) < 0 ||
	    (r = box_launch(run->box, &launch, plan->program.path, request)) < 0)
		return r;
	run->box->channel.ready = on_box;
	run->box->channel.data = run;
	run->launched = true;
	give_up_streams(run);
	/* Here, since the first box's init is still busy with its set-up. */
	if (!supervisor->swept)
		cgroups_sweep(supervisor->yard.cgroups);
	supervisor->swept = true;
	return 0;
}

static int enqueue(struct run *run)
{
	struct supervisor *supervisor = run->supervisor;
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
	run->waiting_since = clock_now();
	TAILQ_INSERT_TAIL(&supervisor->waiting, run, link);
	return 0;
}

int run_new(struct supervisor *supervisor, struct request *request, struct run **ret)
{
	struct run *run = calloc(1, sizeof *run);
	int r;

	if (!run)
		return error_no_memory();
	run->supervisor = supervisor;
	run->request = request;
	run->caller_cpus = request->caller.cpus;
	run->original_stdin = -1;
	run->received_ns = clock_now();
	r = plan_box(request, supervisor->role == SUPERVISOR_FOREGROUND, &run->plan);
	if (r < 0 ||
	    (r = holding_get(&supervisor->holdings, request, run->plan.gpu, &run->holding)) < 0)
		run_free(run);
	else
		*ret = run;
	return r;
}

/* Gives 1 if there is no program to run, which is then the report. */
static int start(struct run *run)
{
	struct supervisor *supervisor = run->supervisor;
	bool placed;
	int r;

	if (run->plan.program_error)
		return 1;
	r = holding_try(run->holding);
	placed = r >= 0;
	if (!placed && r != -EAGAIN)
		return r;
	/* With no prepared box to hope for, init can begin while the limits are worked out. */
	if (placed && !supervisor->pool && (r = begin_box(run)) < 0)
		return r;
	r = plan_limits(run->request, &supervisor->yard, &run->plan);
	return r < 0 ? r : placed ? launch(run) : enqueue(run);
}

void run_start(struct run *run, const struct run_hooks *hooks, void *data)
{
	int r;

	run->hooks = hooks;
	run->data = data;
	r = start(run);
	if (r != 0)
		finish(run, MIN(r, 0));
}

/* One that ends may end others, so the walk starts over after it. */
void runs_retry(struct supervisor *supervisor)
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
			finish(run, r);
	}
}

void run_cancel(struct run *run, int signal)
{
	if (run->cancel_signal)
		return;
	run->cancel_signal = signal;
	if (run->launched)
		box_cancel(run->box);
	else
		finish(run, 0);
}

void run_signal(struct run *run, int signal)
{
	const bool ends = signal == SIGINT || signal == SIGQUIT;

	if (ends)
		run->terminal_signal = signal;
	if (run->launched && run->box->page->exec_ns)
		box_signal(run->box, signal);
	else if (ends)
		run_cancel(run, signal);
}
