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
#include "host/allowance.h"
#include "host/caller.h"
#include "host/topology.h"
#include "model/report.h"

#define PROGRESS_EVERY (STINT_SEC / 4)

/* Holds one job at a time. */
struct lane {
	struct dispatcher *dispatcher;
	struct lane *next_idle;
	uint32_t index;
	struct jobline job;
	uint64_t memory_bytes;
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
	struct allowance_memory memory;
	uint64_t promised_bytes;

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

/* Records the lane's job, unless the batch has failed: then that job is left to --resume. */
static void conclude(struct lane *lane, struct stint_report *report)
{
	struct dispatcher *dispatcher = lane->dispatcher;
	struct batch *batch = dispatcher->batch;
	AUTO_BUFFER struct buffer excerpts = {0};
	int r;

	excerpt_close(&dispatcher->reader, &lane->out, "stdout", &excerpts);
	excerpt_close(&dispatcher->reader, &lane->err, "stderr", &excerpts);
	if (!report->command)
		report->command = strv_copy(lane->job.command);
	if (!dispatcher->failure.code &&
	    (r = batch_record(batch, lane->index, &lane->job, report, &excerpts)) < 0)
		fail(dispatcher, r);
	if (batch->fail_fast && report->verdict != STINT_OK && report->verdict != STINT_SKIPPED)
		stop(dispatcher);
	stint_report_release(report);
	jobline_free(&lane->job);
	lane->next_idle = dispatcher->idle;
	dispatcher->idle = lane;
}

/* A job that cannot be run is its own affair, unless no other could be run either. */
static void conclude_failure(struct lane *lane, int r)
{
	struct stint_report report;

	report_init(&report);
	report_decide(&report, STINT_ERROR, STATUS_ERROR, "%s", stint_last_error());
	if (r == -EPIPE || r == -ECONNRESET || r == -EMFILE)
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
	dispatcher->promised_bytes -= lane->memory_bytes;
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

	spec->parallel = dispatcher->lane_count;
	spec->patient = !dispatcher->batch->parallel;
	if ((r = fence_prepare(&dispatcher->batch->fence, &lane->job)) < 0 ||
	    (r = connect_streams(lane, spec)) < 0 ||
	    (r = stint_start(dispatcher->supervisor, lane->job.command, spec, &lane->started)) <
		    0) {
		conclude_failure(lane, r);
		return;
	}
	dispatcher->running++;
	dispatcher->promised_bytes += lane->memory_bytes;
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

/* The limits of the running jobs must fit together. One that fits beside none runs alone. */
static bool reserve_memory(struct lane *lane)
{
	const struct dispatcher *dispatcher = lane->dispatcher;

	lane->memory_bytes = lane->job.spec.memory_bytes
				     ?: dispatcher->memory.total_bytes / 2 / dispatcher->lane_count;
	return dispatcher->running == 0 || dispatcher->promised_bytes + lane->memory_bytes <=
						   dispatcher->memory.available_bytes;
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
	if (culprit == NO_INDEX && (dispatcher->stopping || caught_signal))
		return false;
	r = joblist_get(&batch->list, index, &lane->job);
	if (r < 0)
		fail(dispatcher, r);
	if (r < 0 || (culprit == NO_INDEX && !reserve_memory(lane))) {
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
		while (take_turn(dispatcher))
			;
		if (dispatcher->running == 0)
			return error_recall(&dispatcher->failure);
		tally_show_progress(tally, dispatcher->running);
		r = loop_step(dispatcher->loop,
			      tally->progress.enabled ? clock_now() + PROGRESS_EVERY : NEVER);
	}
	return r;
}

/* Physical cores, as far as a CPU quota lets them all be busy. */
static int count_cores(void)
{
	AUTO_TOPOLOGY struct topology topology = {0};
	cpu_set_t cpus, cores;
	int r;

	if ((r = caller_get_cpus(&cpus)) < 0 || (r = topology_load(&topology)) < 0 ||
	    (r = allowance_cpus()) < 0)
		return r;
	CPU_ZERO(&cores);
	for (size_t i = 0; i < topology.cpu_count; i++)
		if (CPU_ISSET(topology.cpus[i].id, &cpus))
			CPU_SET(topology.cpus[i].core, &cores);
	return MIN(r, CPU_COUNT(&cores));
}

static int make_lanes(struct dispatcher *dispatcher)
{
	const struct batch *batch = dispatcher->batch;
	int r = (int)batch->parallel ?: count_cores();

	if (r < 0)
		return r;
	/* By the whole file, so that a job has the same memory in a shard and on being resumed. */
	dispatcher->lane_count = MAX(MIN((uint32_t)r, batch->list.count), 1);
	dispatcher->lanes = calloc(dispatcher->lane_count, sizeof *dispatcher->lanes);
	if (!dispatcher->lanes)
		return error_no_memory();
	for (uint32_t i = 0; i < dispatcher->lane_count; i++) {
		dispatcher->lanes[i].dispatcher = dispatcher;
		dispatcher->lanes[i].next_idle = dispatcher->idle;
		dispatcher->idle = &dispatcher->lanes[i];
	}
	return allowance_memory(&dispatcher->memory);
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
