/* A tenant's job, from its order to its answer. */
#include <signal.h>

#include "base/clock.h"
#include "base/strv.h"
#include "daemon/daemon.h"
#include "model/defaults.h"
#include "model/report.h"

/* Init holds the limits. These are for one that its tenant has stopped, or made wait for ever. */
#define PATIENCE (30 * STINT_SEC)
#define PATIENCE_AFTER_CANCEL (2 * STINT_SEC)
#define PATIENCE_FOR_RECORDER (60 * STINT_SEC)
#define PATIENCE_FOR_CHECKER STINT_SEC

/* The client has the command, which can be long. */
static void answer(const struct booking *booking, const struct run *run,
		   struct stint_report *report)
{
	AUTO_BUFFER struct buffer body = {0};

	strv_free(&report->command);
	buffer_put(&body, &run->clues, sizeof run->clues);
	report_pack(report, &body);
	line_answer(booking->line, SERVICE_REPORT, &body);
}

static void on_done(void *data, const struct run *run, int result, struct stint_report *report)
{
	struct booking *booking = data;
	struct tenant *tenant = booking->tenant;

	if (result >= 0 && booking->overdue && report->verdict == STINT_CANCELLED)
		report_decide(
			report, STINT_CANCELLED, report->exit_status,
			"stintd ended the worker: others wait, and it has had its cores for your quota's time");
	status_audit(booking, result, report);
	if (result < 0)
		line_refuse(booking->line, result);
	else
		answer(booking, run, report);
	if (booking->grant) {
		grant_leave(booking, report);
	} else {
		TAILQ_REMOVE(&tenant->queue, booking, link);
		tenant->queue_length--;
	}
	tenant->checkers_due += result >= 0 && report->verdict == STINT_OK &&
				run->company.followed && !booking->follows;
	tenant->daemon->must_arbitrate = true;
	tenant->last_active_ns = clock_now();
	tenant->question_bytes -= booking->request->storage.size;
	request_free(booking->request);
	placement_free(&booking->placement);
	free(booking);
}

static void on_suspended(void *data, uint64_t at_ns)
{
	line_tell(((struct booking *)data)->line, SERVICE_SUSPENDED, at_ns, true);
}

/* Each running job that said it would have one may bring one, which takes over its share of the
 * quota. */
static bool claim_company(struct booking *booking)
{
	const struct run *run = booking->run;
	const struct booking *other;

	TAILQ_FOREACH (other, &booking->tenant->running, link)
		if (other->number == run->company.accompanies && other->run->company.expects &&
		    !run->company.expects && !booking->request->worker.seat &&
		    !booking->placement.exclusive && !other->request->worker.seat) {
			other->run->company.expects = false;
			other->grant->boxes--;
			booking->beside = other->grant->cores;
			booking->tenant->boxes--;
			return true;
		}
	return false;
}

static int check_not_draining(const struct booking *booking)
{
	if (booking->tenant->daemon->draining && !booking->accompanies && !booking->follows)
		return error_set(
			ESHUTDOWN,
			"stintd is stopping, and starts no more jobs. Try again when it is back");
	return 0;
}

static void enqueue(struct booking *booking)
{
	struct tenant *tenant = booking->tenant;
	const uint32_t queue_max = booking->quota->queue;
	struct run *run = booking->run;
	int r;

	TAILQ_INSERT_TAIL(&tenant->queue, booking, link);
	tenant->queue_length++;
	r = admission_check(booking);
	booking->accompanies = r >= 0 && claim_company(booking);
	booking->follows = r >= 0 && !booking->accompanies && booking->request->is_judge &&
			   tenant->checkers_due > 0;
	tenant->checkers_due -= booking->follows;
	if (r < 0 || (r = check_not_draining(booking)) < 0) {
		run_finish(run, r);
		return;
	}
	if (booking->accompanies || booking->follows || grant_of_seat(booking)) {
		TAILQ_REMOVE(&tenant->queue, booking, link);
		TAILQ_INSERT_HEAD(&tenant->queue, booking, link);
	}
	run->waiting_since = clock_now();
	tenant->arriving = booking->number;
	arbiter_run(tenant->daemon);
	tenant->arriving = 0;
	/* The newest is the one that is too many, unless it has started. */
	if (tenant->queue_length > queue_max &&
	    TAILQ_LAST(&tenant->queue, bookings)->number == tenant->last_number)
		run_finish(
			TAILQ_LAST(&tenant->queue, bookings)->run,
			error_set(
				EUSERS,
				"your quota of waiting jobs is used up: queue = %u. Try again when some have started",
				queue_max));
}

void booking_open(struct line *line, size_t offset)
{
	static const struct run_hooks hooks = {.suspended = on_suspended, .done = on_done};
	struct tenant *tenant = line->tenant;
	struct booking *booking = calloc(1, sizeof *booking);
	struct run *run = run_blank(&tenant->estate);
	const size_t size = line->question.size;
	int r = booking && run ? order_unpack(&line->question, offset, &run->request, &run->plan,
					      &run->company)
			       : error_no_memory();

	if (r < 0) {
		tenant->question_bytes -= size - line->question.size;
		run_free(run);
		free(booking);
		line_refuse(line, r);
		return;
	}
	*booking = (struct booking){.line = line,
				    .tenant = tenant,
				    .quota = &line->quota,
				    .number = ++tenant->last_number,
				    .request = run->request,
				    .run = run};
	line->booking = booking;
	run->request->connection = line->source.fd;
	run->hooks = &hooks;
	run->data = booking;
	enqueue(booking);
}

static void fill_in_defaults(struct stint_spec *spec, const struct quota *quota)
{
	const struct stint_spec whole =
		defaults_apply(*spec, (struct means){.memory_bytes = quota->memory_bytes,
						     .pids = quota->pids,
						     .time_ns = quota->time_ns});

	spec->time_ns = whole.time_ns;
	spec->pids = whole.pids;
	/* The tenant's cgroup may have the limit of a richer login. */
	spec->memory_bytes = whole.memory_bytes;
}

static uint64_t patience_for_recorder(const struct stint_spec *spec)
{
	return spec->trace || spec->profile ? PATIENCE_FOR_RECORDER : 0;
}

void booking_launch(struct booking *booking)
{
	struct stint_spec *spec = &booking->request->spec;
	struct run *run = booking->run;
	const uint64_t now = clock_now();
	int r;

	run->queued_ns =
		booking->number == booking->tenant->arriving ? 0 : now - run->waiting_since;
	run->waiting_since = 0;
	fill_in_defaults(spec, booking->quota);
	booking->give_up_ns = booking->request->worker.seat ? NEVER
							    : now + spec->time_ns + PATIENCE +
								      patience_for_recorder(spec);
	if (booking->told_place || run->company.expects)
		line_tell(booking->line, SERVICE_PLACED, booking->number, false);
	if ((r = peer_visit(&booking->line->credentials, &run->plan)) < 0 ||
	    (r = tenant_house(booking->tenant, booking->quota)) < 0 ||
	    (r = plan_limits(booking->request, &run->estate->yard, &run->plan)) < 0 ||
	    (r = launch_run(run)) < 0)
		run_finish(run, r);
	else
		chores_hasten(booking->tenant->daemon);
}

void booking_cancel(struct booking *booking)
{
	booking->give_up_ns =
		MIN(booking->give_up_ns, clock_now() + PATIENCE_AFTER_CANCEL +
						 patience_for_recorder(&booking->request->spec));
	run_cancel(booking->run, SIGTERM);
}

void bookings_review(struct tenant *tenant)
{
	struct booking *next = TAILQ_FIRST(&tenant->queue), *booking;

	while ((booking = next)) {
		int r = check_not_draining(booking) ?: admission_check(booking);

		next = TAILQ_NEXT(booking, link);
		if (r < 0)
			run_finish(booking->run, r);
	}
	tenant->daemon->must_arbitrate = true;
}

/* Each message wakes a client, and a long queue moves often, so only each halving is told. */
static void tell_places(struct tenant *tenant, uint64_t now)
{
	struct booking *booking;
	size_t before = 0;

	TAILQ_FOREACH (booking, &tenant->queue, link) {
		const uint64_t place = arbiter_place(tenant, before++);

		if ((!booking->told_place || place <= booking->told_place / 2) &&
		    now - booking->run->waiting_since >= TICK &&
		    line_tell(booking->line, SERVICE_QUEUED, place, true))
			booking->told_place = place;
	}
}

/* A worker has no end of its own, so it keeps its cores only while it is used, or nobody waits. */
static void press_worker(struct booking *booking, uint64_t now)
{
	const struct daemon *daemon = booking->tenant->daemon;
	cpu_set_t awaited;

	CPU_AND(&awaited, &booking->grant->cores, &daemon->awaited);
	if (now - booking->grant->since_ns <= booking->quota->time_ns ||
	    !(daemon->draining || CPU_COUNT(&awaited) > 0 || CPU_COUNT(&booking->gpus) > 0)) {
		box_ask_to_yield(booking->run->box);
		return;
	}
	booking->grant->seat = 0;
	booking->overdue = true;
	booking_cancel(booking);
}

void bookings_tick(struct tenant *tenant)
{
	const bool pressed =
		tenant->daemon->draining || tenant->queue_length > 0 || tenant->daemon->contended;
	struct booking *next = TAILQ_FIRST(&tenant->running), *booking;
	const uint64_t now = clock_now();

	while ((booking = next)) {
		next = TAILQ_NEXT(booking, link);
		if (now >= booking->give_up_ns)
			run_finish(
				booking->run,
				error_set(
					ETIMEDOUT,
					"stintd ended the box, whose init was stopped, or stuck on a file"));
		else if (pressed && booking->request->worker.seat)
			press_worker(booking, now);
	}
	if (TAILQ_EMPTY(&tenant->running) && now - tenant->last_active_ns > PATIENCE_FOR_CHECKER)
		tenant->checkers_due = 0;
	tell_places(tenant, now);
}
