#include "supervisor/run.h"

#include <signal.h>

#include "base/clock.h"
#include "model/report.h"

struct run *run_blank(struct estate *estate)
{
	struct run *run = calloc(1, sizeof *run);

	if (!run)
		return NULL;
	run->estate = estate;
	run->original_stdin = run->scratch = run->service.fd = -1;
	run->received_ns = clock_now();
	return run;
}

int run_new(struct supervisor *supervisor, struct request *request, struct run **ret)
{
	struct run *run = run_blank(&supervisor->estate);
	const bool remote = supervisor->service;
	int r;

	if (!run)
		return error_no_memory();
	run->supervisor = supervisor;
	run->request = request;
	run->caller_cpus = request->caller.cpus;
	r = plan_box(request, supervisor->role == SUPERVISOR_FOREGROUND && !remote, &run->plan);
	if (r >= 0 && !remote)
		r = holding_get(&supervisor->holdings, request, run->plan.gpu, &run->holding);
	if (r < 0)
		run_free(run);
	else
		*ret = run;
	return r;
}

void run_free(struct run *run)
{
	if (!run)
		return;
	local_leave(run);
	loop_remove(run->estate->yard.loop, &run->service);
	fd_close(&run->service.fd);
	fd_close(&run->scratch);
	box_discard(run->box);
	plan_free(&run->plan);
	buffer_free(&run->key);
	free(run);
}

int run_adapt_streams(struct run *run, const struct identity *identity)
{
	return streams_adapt(run->request, &run->plan.streams, identity,
			     run->plan.blueprint.share_session, &run->original_stdin);
}

void run_give_up_streams(struct run *run)
{
	for (int i = run->original_stdin >= 0; i < STREAMS; i++)
		fd_close(&run->request->streams[i]);
}

void run_retire(struct run *run, bool prepare_more)
{
	struct frame frame = run->box ? frame_take(&run->box->frame) : FRAME_NONE;

	box_discard(pointer_take(&run->box));
	if (prepare_more)
		launch_prepare_more(run, &frame);
	fd_close(&frame.namespace);
	run_free(run);
}

void run_deliver(struct run *run, int result, struct stint_report *report)
{
	const bool went_well = result >= 0 && report->wall_ns >= 0;

	/* A hint looks at paths, which stintd leaves to its client. */
	if (result >= 0 && run->launched && !run->plan.blueprint.visit.active) {
		verdict_heed_caller(run, report);
		report->hint = hint_for(run, report);
	}
	if (run->original_stdin >= 0)
		streams_carry_position(run->request->streams[STDIN_FILENO], run->original_stdin);
	fd_close(&run->original_stdin);
	request_close_streams(run->request);
	local_leave(run);
	run->hooks->done(run->data, run, result, report);

	report_release(report);
	if (went_well && run->estate->retire_later && run->box->empty) {
		loop_remove(run->estate->yard.loop, &run->box->channel);
		run->estate->retire_later(run, run->estate->data);
	} else {
		run_retire(run, went_well);
	}
}

/* A failure before the exec is the call's. After it, there is a run to report on. */
void run_finish(struct run *run, int result)
{
	const struct page *page = run->launched && run->box ? run->box->page : NULL;
	struct stint_report report;

	if (run->waiting_since)
		run->queued_ns = clock_now() - run->waiting_since;
	if (page && run->holding)
		run->site.exclusive = lease_exclusive(run->holding->lease);
	if (page) {
		run->clues = (struct clues){page->exec_errno, page->outcome.may_want_to_write};
		run->scratch = fd_take(&run->box->scratch);
	}
	report_init(&report);
	if (result >= 0 || (page && page->exec_ns))
		result = verdict_report(run, result, &report);
	run_deliver(run, result, &report);
}

void run_start(struct run *run, const struct run_hooks *hooks, void *data)
{
	int r = 0;

	run->hooks = hooks;
	run->data = data;
	/* With no program to run, that is the report. */
	if (run->plan.program_error ||
	    (r = run->supervisor->service ? client_start(run) : local_start(run)) < 0)
		run_finish(run, r);
}

void run_cancel(struct run *run, int signal)
{
	if (run->cancel_signal)
		return;
	run->cancel_signal = signal;
	if (!run->launched)
		run_finish(run, 0);
	else if (run->box)
		box_cancel(run->box);
	else
		client_cancel(run);
}

void run_signal(struct run *run, int signal)
{
	const bool ends = signal == SIGINT || signal == SIGQUIT;

	if (ends)
		run->terminal_signal = signal;
	if (run->launched && !run->box && !run->is_queued)
		client_signal(run, signal);
	else if (run->launched && run->box && run->box->page->exec_ns)
		box_signal(run->box, signal);
	else if (ends)
		run_cancel(run, signal);
}
