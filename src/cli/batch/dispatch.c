/* Keeping the cores busy: starting each job when its turn, a lane and its memory have come. */
#include <signal.h>
#include <stint/run.h>
#include <sys/eventfd.h>

#include "base/clock.h"
#include "base/error.h"
#include "base/loop.h"
#include "base/strv.h"
#include "cli/batch/batch.h"
#include "cli/batch/excerpt.h"
#include "model/report.h"

#define PROGRESS_EVERY (STINT_SEC / 4)
#define RETRY_AFTER (STINT_SEC / 10)

/* Holds one job at a time. */
struct lane {
	struct dispatcher *dispatcher;
	struct lane *next_idle;
	uint32_t index;
	struct jobline job;
	struct portion portion;
	stint_job *started;
	struct source ended;
	struct excerpt out, err;
};

struct dispatcher {
	struct batch *batch;
	stint_supervisor *supervisor;
	struct excerpt_reader reader;
	int loop;
	struct source interruption;

	struct lane *lanes, *idle;
	uint32_t lane_count, running;
	uint64_t retry_ns; /* no job starts before then; 0 for at once */

	bool stopping;
	struct kept_error failure; /* of the batch itself */
};

static volatile sig_atomic_t caught_signal, wake_fd = -1;

/* Tools such as timeout send a signal twice. One that comes later means that the batch is stuck. */
static void on_signal(int number)
{
	static _Atomic uint64_t first_ns;
	const int saved = errno;

	if (!caught_signal) {
		first_ns = clock_now();
		caught_signal = number;
		eventfd_write(wake_fd, 1);
	} else if (clock_now() - first_ns > STINT_SEC) {
		signal(number, SIG_DFL);
		raise(number);
	}
	errno = saved;
}

static void catch_signals(void)
{
	static const int numbers[] = {SIGINT, SIGTERM, SIGHUP, SIGQUIT};
	const struct sigaction action = {.sa_handler = on_signal, .sa_flags = SA_RESTART};
	struct sigaction old;

	for (size_t i = 0; i < LENGTH(numbers); i++)
		if (sigaction(numbers[i], NULL, &old) == 0 && old.sa_handler != SIG_IGN)
			sigaction(numbers[i], &action, NULL);
}

static void stop(struct dispatcher *dispatcher)
{
	for (uint32_t i = 0; !dispatcher->stopping && i < dispatcher->lane_count; i++)
		if (dispatcher->lanes[i].started)
			stint_cancel(dispatcher->lanes[i].started);
	dispatcher->stopping = true;
}

static void fail(struct dispatcher *dispatcher, int r)
{
	error_keep(&dispatcher->failure, r);
	stop(dispatcher);
}

static void on_interruption(void *data)
{
	struct dispatcher *dispatcher = data;

	loop_remove(dispatcher->loop, &dispatcher->interruption);
	stop(dispatcher);
}

static void vacate(struct lane *lane)
{
	jobline_free(&lane->job);
	lane->next_idle = lane->dispatcher->idle;
	lane->dispatcher->idle = lane;
}

static void close_excerpts(struct lane *lane, struct buffer *json)
{
	excerpt_close(&lane->dispatcher->reader, &lane->out, "stdout", json);
	excerpt_close(&lane->dispatcher->reader, &lane->err, "stderr", json);
}

/* For a job that stintd had no place for, since the tenant's other programs fill its queue. */
static void postpone(struct lane *lane)
{
	AUTO_BUFFER struct buffer unused = {0};

	close_excerpts(lane, &unused);
	agenda_put_back(&lane->dispatcher->batch->agenda, lane->index);
	lane->dispatcher->retry_ns = clock_now() + RETRY_AFTER;
	vacate(lane);
}

/* Records the lane's job, unless the batch has failed: then that job is left to --resume. */
static void conclude(struct lane *lane, struct stint_report *report)
{
	struct dispatcher *dispatcher = lane->dispatcher;
	struct batch *batch = dispatcher->batch;
	AUTO_BUFFER struct buffer excerpts = {0};
	int r;

	close_excerpts(lane, &excerpts);
	if (!report->command)
		report->command = strv_copy(lane->job.command);
	if (!dispatcher->failure.code &&
	    (r = batch_record(batch, lane->index, &lane->job, report, &excerpts)) < 0)
		fail(dispatcher, r);
	if (batch->fail_fast && report->verdict != STINT_OK && report->verdict != STINT_SKIPPED)
		stop(dispatcher);
	stint_report_release(report);
	vacate(lane);
}

/* A job that cannot be run is its own affair, unless no other could be run either. */
static void conclude_failure(struct lane *lane, int r)
{
	struct stint_report report;

	if (r == -EUSERS) {
		postpone(lane);
		return;
	}
	report_init(&report);
	report_decide(&report, STINT_ERROR, STATUS_ERROR, "%s", stint_last_error());
	if (capacity_is_lost(&lane->dispatcher->batch->capacity, r))
		fail(lane->dispatcher, r);
	conclude(lane, &report);
}

static void on_ended(void *data)
{
	struct lane *lane = data;
	struct dispatcher *dispatcher = lane->dispatcher;
	struct stint_report report = STINT_INIT(stint_report);
	int r = stint_wait(lane->started, STINT_FOREVER, &report);

	loop_remove(dispatcher->loop, &lane->ended);
	stint_job_free(pointer_take(&lane->started));
	dispatcher->running--;
	capacity_give_back(&dispatcher->batch->capacity, lane->portion);
	if (r < 0) {
		conclude_failure(lane, r);
		return;
	}
	/* Slurm and systemd signal the programs too. Such a job has not had its chance. */
	if (caught_signal && report.verdict != STINT_OK && report.verdict != STINT_CANCELLED)
		report_decide(&report, STINT_CANCELLED, STATUS_SIGNALLED + caught_signal,
			      "cancelled by the caller");
	conclude(lane, &report);
}

static int connect_streams(struct lane *lane, struct stint_spec *spec)
{
	struct excerpt_reader *reader = &lane->dispatcher->reader;

	spec->stdin_path = spec->stdin_path ?: "/dev/null";
	if (!spec->stdout_path && !spec->interactor &&
	    (spec->stdout_fd = excerpt_open(reader, &lane->out)) < 0)
		return spec->stdout_fd;
	if (!spec->stderr_path && (spec->stderr_fd = excerpt_open(reader, &lane->err)) < 0)
		return spec->stderr_fd;
	return 0;
}

static void start(struct lane *lane)
{
	struct dispatcher *dispatcher = lane->dispatcher;
	struct stint_spec *spec = &lane->job.spec;
	int r;

	spec->patient = !dispatcher->batch->parallel;
	if ((r = fence_prepare(&dispatcher->batch->fence, &lane->job)) < 0 ||
	    (r = connect_streams(lane, spec)) < 0 ||
	    (r = stint_start(dispatcher->supervisor, lane->job.command, spec, &lane->started)) <
		    0) {
		conclude_failure(lane, r);
		return;
	}
	dispatcher->running++;
	capacity_take(&dispatcher->batch->capacity, lane->portion);
	lane->ended = (struct source){stint_job_fd(lane->started), on_ended, lane};
	r = loop_add(dispatcher->loop, &lane->ended, EPOLLIN);
	if (r < 0) {
		fail(dispatcher, r);
		on_ended(lane);
	}
}

static void skip(struct lane *lane, uint32_t culprit)
{
	const struct batch *batch = lane->dispatcher->batch;
	struct stint_report report;

	report_init(&report);
	report_decide(&report, STINT_SKIPPED, EXIT_FAILURE,
		      "it comes after \"%s\", which ended: %s", batch->list.jobs[culprit].id,
		      stint_verdict_name(batch->agenda.items[culprit].verdict));
	conclude(lane, &report);
}

/* False if the job whose turn it is must wait. */
static bool take_turn(struct dispatcher *dispatcher)
{
	struct batch *batch = dispatcher->batch;
	const uint32_t index = agenda_peek(&batch->agenda);
	struct lane *lane = dispatcher->idle;
	uint32_t culprit;
	int r;

	if (index == NO_INDEX || !lane || dispatcher->failure.code)
		return false;
	culprit = batch->agenda.items[index].culprit;
	if (culprit == NO_INDEX && (dispatcher->stopping || caught_signal || dispatcher->retry_ns))
		return false;
	r = joblist_get(&batch->list, index, &lane->job);
	if (r < 0)
		fail(dispatcher, r);
	jobline_fingerprint(&lane->job);
	lane->portion = capacity_apportion(&batch->capacity, &lane->job.spec);
	if (r < 0 || (culprit == NO_INDEX && !capacity_has_room(&batch->capacity, lane->portion))) {
		jobline_free(&lane->job);
		return false;
	}
	agenda_take(&batch->agenda);
	dispatcher->idle = lane->next_idle;
	lane->index = index;
	if (culprit == NO_INDEX)
		start(lane);
	else
		skip(lane, culprit);
	return true;
}

static int run_all(struct dispatcher *dispatcher)
{
	struct tally *tally = &dispatcher->batch->tally;
	int r = 0;

	while (r >= 0) {
		if (dispatcher->retry_ns && clock_now() >= dispatcher->retry_ns)
			dispatcher->retry_ns = 0;
		while (take_turn(dispatcher))
			;
		if (dispatcher->running == 0 && !dispatcher->retry_ns)
			return error_recall(&dispatcher->failure);
		tally_show_progress(tally, dispatcher->running);
		r = loop_step(dispatcher->loop, dispatcher->retry_ns
							?: tally->progress.enabled
							   ? clock_now() + PROGRESS_EVERY
							   : NEVER);
	}
	return r;
}

static int make_lanes(struct dispatcher *dispatcher)
{
	dispatcher->lane_count = dispatcher->batch->capacity.lanes;
	dispatcher->lanes = calloc(dispatcher->lane_count, sizeof *dispatcher->lanes);
	if (!dispatcher->lanes)
		return error_no_memory();
	for (uint32_t i = 0; i < dispatcher->lane_count; i++) {
		dispatcher->lanes[i].dispatcher = dispatcher;
		dispatcher->lanes[i].next_idle = dispatcher->idle;
		dispatcher->idle = &dispatcher->lanes[i];
	}
	return 0;
}

int batch_dispatch(struct batch *batch, stint_supervisor *supervisor)
{
	AUTO_CLOSE int loop = loop_new();
	AUTO_CLOSE int wake = eventfd(0, EFD_CLOEXEC | EFD_NONBLOCK);
	struct dispatcher dispatcher = {batch, supervisor, .loop = loop,
					.interruption = {wake, on_interruption, &dispatcher}};
	int r = wake < 0 ? error_errno("cannot make an eventfd") : loop;

	if (r >= 0 && (r = loop_add(loop, &dispatcher.interruption, EPOLLIN)) >= 0 &&
	    (r = make_lanes(&dispatcher)) >= 0 &&
	    (r = excerpt_reader_start(&dispatcher.reader)) >= 0) {
		wake_fd = wake;
		catch_signals();
		r = run_all(&dispatcher);
		wake_fd = -1;
		excerpt_reader_stop(&dispatcher.reader);
	}
	free(dispatcher.lanes);
	return r < 0 ? r : caught_signal;
}
