/* The books of who holds which core. */
#include <sys/pidfd.h>

#include "base/clock.h"
#include "daemon/daemon.h"

#define SUCCESSION_TIME (300 * STINT_MSEC)
/* Files of less memory than this are freed in a few milliseconds at most. */
#define LIGHT_BYTES ((int64_t)(4 * MIB))
/* A tenant can keep an init from ever ending. */
#define ENDING_TIME_MAX (10 * STINT_SEC)

struct grant *grant_of_seat(const struct booking *booking)
{
	const uint64_t seat = booking->request->worker.seat;
	struct grant *grant;

	if (!seat)
		return NULL;
	LIST_FOREACH (grant, &booking->tenant->grants, link)
		if (grant->seat == seat && CPU_EQUAL(&grant->gpus, &booking->gpus))
			break;
	return grant;
}

void grant_join(struct booking *booking, struct grant *grant)
{
	struct tenant *tenant = booking->tenant;

	TAILQ_REMOVE(&tenant->queue, booking, link);
	tenant->queue_length--;
	TAILQ_INSERT_TAIL(&tenant->running, booking, link);
	booking->grant = grant;
	booking->run->site = grant->site;
	grant->users++;
	grant->newest_user = booking->number;
	tenant->last_grant_ns = clock_now();
}

/* A worker that joins a seat later takes its site from the grant. */
static void end_exclusiveness(struct tenant *tenant, int core)
{
	const struct booking *booking;
	struct grant *grant;

	LIST_FOREACH (grant, &tenant->grants, link)
		grant->site.exclusive &= !CPU_ISSET(core, &grant->cores);
	TAILQ_FOREACH (booking, &tenant->running, link)
		booking->run->site.exclusive = booking->grant->site.exclusive;
}

uint32_t grant_boxes(const struct booking *booking)
{
	return 1 + (booking->run->company.expects != 0);
}

int grant_give(struct booking *booking, const cpu_set_t *cores)
{
	struct tenant *tenant = booking->tenant;
	struct daemon *daemon = tenant->daemon;
	struct grant *grant = malloc(sizeof *grant);

	if (!grant)
		return error_no_memory();
	*grant = (struct grant){
		.tenant = tenant,
		.cores = *cores,
		.site = {.exclusive = true,
			 .reserved = daemon->reserved,
			 .confined =
				 daemon->reserved || CPU_EQUAL(&daemon->cpus, &daemon->own.cpus)},
		.owns = booking->placement.exclusive,
		.patient_for =
			booking->request->spec.patient ? booking->line->credentials.peer.pid : -1,
		.boxes = grant_boxes(booking),
		.memory_bytes = booking->request->spec.memory_bytes,
		.gpus = booking->gpus,
		.seat = booking->request->worker.seat,
		.since_ns = clock_now(),
		.init.fd = -1,
	};
	placement_resolve(&daemon->topology, &booking->placement, cores, &grant->site.cpus,
			  &grant->site.nodes);
	LIST_INSERT_HEAD(&tenant->grants, grant, link);
	FOR_EACH_CPU (id, cores) {
		struct core *core = &daemon->cores[id];

		if (core->grants++ == 0) {
			core->tenant = tenant;
			core->founder = grant;
			tenant->cores++;
		} else {
			end_exclusiveness(tenant, id);
		}
		core->owners += grant->owns;
	}
	tenant->boxes += grant->boxes;
	tenant->memory_bytes += grant->memory_bytes;
	CPU_OR(&daemon->gpus_held, &daemon->gpus_held, &grant->gpus);
	grant_join(booking, grant);
	grants_keep_off(daemon, &grant->site.cpus);
	return 0;
}

static void grant_end(void *data)
{
	struct grant *grant = data;
	struct tenant *tenant = grant->tenant;
	struct daemon *daemon = tenant->daemon;

	LIST_REMOVE(grant, link);
	daemon->must_arbitrate = true;
	FOR_EACH_CPU (id, &grant->cores) {
		struct core *core = &daemon->cores[id];

		core->owners -= grant->owns;
		core->ending_inits -= grant->init.fd >= 0;
		if (core->founder == grant)
			core->founder = NULL;
		if (--core->grants == 0) {
			core->tenant = NULL;
			tenant->cores--;
		}
	}
	loop_remove(daemon->yard.loop, &grant->init);
	fd_close(&grant->init.fd);
	tenant->boxes -= grant->boxes;
	tenant->memory_bytes -= grant->memory_bytes;
	CPU_XOR(&daemon->gpus_held, &daemon->gpus_held, &grant->gpus);
	grants_keep_off(daemon, &grant->site.cpus);
	free(grant);
}

static bool awaits_successor(const struct grant *grant, const struct booking *booking,
			     enum stint_verdict verdict)
{
	return grant->seat && grant->newest_user == booking->number && verdict != STINT_CANCELLED &&
	       verdict != STINT_ERROR && clock_now() - grant->since_ns <= booking->quota->time_ns;
}

static bool may_have_left_much(const struct run *run, const struct stint_report *report)
{
	return run->box && run->box->empty &&
	       (report->memory.peak_bytes > LIGHT_BYTES ||
		view_has(&run->plan.blueprint.view, SHARE_COPY));
}

/* Init frees the scratch space as it ends, on the box's cores. The next job must not pay for that.
 */
static bool await_init(struct grant *grant, pid_t init)
{
	struct daemon *daemon = grant->tenant->daemon;

	grant->init = (struct source){pidfd_open(init, 0), grant_end, grant};
	if (grant->init.fd < 0 || loop_add(daemon->yard.loop, &grant->init, EPOLLIN) < 0) {
		fd_close(&grant->init.fd);
		return false;
	}
	grant->seat = 0;
	FOR_EACH_CPU (id, &grant->cores)
		daemon->cores[id].ending_inits++;
	return true;
}

void grant_leave(struct booking *booking, const struct stint_report *report)
{
	struct grant *grant = pointer_take(&booking->grant);

	TAILQ_REMOVE(&booking->tenant->running, booking, link);
	if (--grant->users > 0)
		return;
	if (awaits_successor(grant, booking, report->verdict))
		grant->kept_until_ns = clock_now() + SUCCESSION_TIME;
	else if (may_have_left_much(booking->run, report) &&
		 await_init(grant, booking->run->box->init))
		grant->kept_until_ns = clock_now() + ENDING_TIME_MAX;
	else
		grant_end(grant);
}

void grants_expire(struct tenant *tenant, bool all)
{
	struct grant *next = LIST_FIRST(&tenant->grants), *grant;

	while ((grant = next)) {
		next = LIST_NEXT(grant, link);
		if (grant->users == 0 && (all || clock_now() >= grant->kept_until_ns))
			grant_end(grant);
	}
}

static cpu_set_t cpus_of_no_job(const struct daemon *daemon)
{
	const struct topology_cpu *cpu = daemon->topology.cpus;
	cpu_set_t cpus;

	CPU_XOR(&cpus, &daemon->own.cpus, &daemon->cpus);
	if (CPU_COUNT(&cpus) > 0)
		return cpus;
	for (; cpu < daemon->topology.cpus + daemon->topology.cpu_count; cpu++)
		if (CPU_ISSET(cpu->id, &daemon->cpus) && !daemon->cores[cpu->core].tenant)
			CPU_SET(cpu->id, &cpus);
	return cpus;
}

/* On a full machine, a tenant's own cores pay for the work that it causes. */
bool grants_keep_off(struct daemon *daemon, const cpu_set_t *last_resort)
{
	const cpu_set_t vacant = cpus_of_no_job(daemon);
	const cpu_set_t *cpus = CPU_COUNT(&vacant) > 0 ? &vacant : last_resort;

	if (!CPU_EQUAL(cpus, &daemon->workshop))
		sched_setaffinity(0, sizeof *cpus, cpus);
	daemon->workshop = *cpus;
	return cpus == &vacant;
}
