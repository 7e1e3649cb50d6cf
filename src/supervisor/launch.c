/* From a run that has its cores to a box that runs it. */
#include "base/clock.h"
#include "supervisor/run.h"

static cpu_set_t workshop(const struct run *run)
{
	cpu_set_t vacant;

	if (run->estate->workshop)
		return *run->estate->workshop;
	leases_vacant(run->supervisor->leases, &run->caller_cpus, sched_getcpu(), &vacant);
	return vacant;
}

/* A supervisor that is closing has freed its pool, though the run has a key. */
void launch_prepare_more(const struct run *run, struct frame *frame)
{
	if (run->estate->pool && run->key.size > 0)
		pool_refill(run->estate->pool, &run->key, &run->plan, frame,
			    (cpu_set_t[]){workshop(run)});
}

int launch_begin(struct run *run)
{
	return box_new(&run->estate->yard, &run->plan.blueprint, NULL,
		       (cpu_set_t[]){run->site.confined ? run->site.cpus : workshop(run)},
		       &run->box);
}

static int get_box(struct run *run, const struct launch *launch)
{
	int r = 0;

	if (run->estate->pool && run->plan.may_be_prepared) {
		plan_pack(&run->plan, &run->key);
		if ((r = buffer_check(&run->key)) < 0)
			return r;
		run->box = pool_take(run->estate->pool, &run->key);
		if (run->box && run->site.confined &&
		    sched_setaffinity(run->box->init, sizeof run->site.cpus, &run->site.cpus) < 0)
			return error_errno("cannot pin init");
		if (run->box)
			return 0;
	}
	if (!run->box)
		r = launch_begin(run);
	if (!run->plan.may_be_prepared)
		visit_let_go(&run->plan.blueprint.visit);
	return r < 0 ? r
		     : box_populate(run->box, &run->plan.terms, &run->plan.filter, &launch->cpus,
				    &launch->nodes);
}

static void on_box(void *data)
{
	struct run *run = data;
	int r = box_collect(run->box);

	if (r <= 0)
		run_finish(run, r);
	else if (run->hooks->suspended)
		run->hooks->suspended(run->data, atomic_exchange(&run->box->page->suspended_ns, 0));
}

/* A worker lives until it is ended. Its wall limit is for its set-up. */
static int launch_as_worker(const struct run *run, struct launch *launch)
{
	const int count = CPU_COUNT(&launch->cpus);
	struct worker_launch *worker = &launch->worker;

	*worker = (struct worker_launch){launch->time_ns ?: NEVER / 2, launch->cpus,
					 run->site.vacant};
	launch->time_ns = 0;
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

int launch_run(struct run *run)
{
	const struct plan *plan = &run->plan;
	const struct request *request = run->request;
	struct identity identity = plan->blueprint.identity;
	struct launch launch = {
		.time_ns = spec_wall_limit(&request->spec),
		.cpu_time_ns = request->spec.cpu_time_ns,
		.cpus = run->site.cpus,
		.nodes = run->site.nodes,
		.bind_nodes = plan->enforced_by.cpus == STINT_BY_AFFINITY &&
			      !CPU_EQUAL(&run->site.nodes, &request->caller.nodes),
		.confined = run->site.confined,
		.return_scratch = plan->return_scratch,
		.trace_as_picture = path_has_ending(request->spec.trace ?: "", ".svg"),
		.profile_as_picture = path_has_ending(request->spec.profile ?: "", ".svg"),
		.streams = plan->streams,
	};
	int r = run->hooks->placed ? run->hooks->placed(run->data) : 0;

	if (r < 0 || (request->worker.seat && (r = launch_as_worker(run, &launch)) < 0) ||
	    (r = get_box(run, &launch)) < 0)
		return r;
	identity_number(&identity, run->box->init);
	if ((!plan->blueprint.visit.active && (r = run_adapt_streams(run, &identity)) < 0) ||
	    (r = box_launch(run->box, &launch, plan->program.path, request)) < 0)
		return r;
	run->box->channel.ready = on_box;
	run->box->channel.data = run;
	run->launched = true;
	run_give_up_streams(run);
	return 0;
}
