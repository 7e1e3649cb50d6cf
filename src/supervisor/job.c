/* A job: the program's run, with those of its interactor and its checker. */
#include <fcntl.h>
#include <signal.h>

#include "base/clock.h"
#include "judge/collect.h"
#include "judge/trial.h"
#include "model/report.h"
#include "supervisor/run.h"

enum part {
	PROGRAM,
	INTERACTOR,
	CHECKER,
	PARTS,
};

struct job {
	struct supervisor *supervisor;
	struct job_owner *owner;
	TAILQ_ENTRY(job) link;

	struct request *request;
	struct source answer; /* a pipe that has yet to end, or -1 */
	bool answer_cut;      /* by a cancellation, so nothing may be judged by it */
	struct trial trial;
	struct collection *collection;

	struct run *runs[PARTS]; /* NULL where there is none, or it has ended */
	bool started[PARTS];
	struct stint_report reports[PARTS];
	enum stint_party ended_first;
	int cancel_signal;
	/* While above 0, the job is not concluded: a run can end inside a call that it makes. */
	int holds;

	struct kept_error failure; /* the first to run a part */
};

static void on_done(void *data, const struct run *run, int result, struct stint_report *report);

static bool is_running(const struct job *job, enum part part)
{
	return job->runs[part] && job->started[part];
}

static void stop(struct job *job, enum part part, int signal)
{
	if (is_running(job, part))
		run_cancel(job->runs[part], signal);
}

static void start_judge(struct job *job, enum part part)
{
	static const struct run_hooks hooks = {.done = on_done};

	job->started[part] = true;
	job->runs[part]->received_ns = clock_now();
	run_start(job->runs[part], &hooks, job);
}

static int on_placed(void *data)
{
	struct job *job = data;

	if (job->runs[INTERACTOR] && !job->started[INTERACTOR]) {
		job->runs[INTERACTOR]->company.accompanies = job->runs[PROGRAM]->number;
		start_judge(job, INTERACTOR);
	}
	return error_recall(&job->failure);
}

static void on_suspended(void *data, uint64_t at_ns)
{
	struct job *job = data;

	if (job->owner->suspended)
		job->owner->suspended(job->owner, at_ns);
}

static void on_queued(void *data, uint64_t place)
{
	struct job *job = data;

	if (job->owner->queued)
		job->owner->queued(job->owner, place);
}

/* Moves a judge's report into the program's. */
static struct stint_report *attach_report(struct job *job, enum part part)
{
	struct stint_report *copy = malloc(sizeof *copy);

	if (!copy) {
		error_keep(&job->failure, error_no_memory());
		return NULL;
	}
	*copy = job->reports[part];
	report_init(&job->reports[part]);
	return copy;
}

/* Whoever ends first and badly decides; the other's ending is then only its effect. */
static void hear_interactor(struct job *job, struct stint_report *report)
{
	report->ended_first = job->ended_first;
	report->interactor = attach_report(job, INTERACTOR);
	if (report->interactor && !(report->verdict == STINT_CANCELLED && job->cancel_signal) &&
	    (report->verdict == STINT_OK || job->ended_first == STINT_INTERACTOR))
		judge_rule(&job->trial.interactor, report->interactor, report);
}

static void deliver(struct job *job)
{
	struct stint_report *report = &job->reports[PROGRAM];
	struct job_owner *owner = job->owner;
	struct stint_report delivered = *report;
	int result = error_recall(&job->failure);

	if (result >= 0 && !report->message)
		result = error_no_memory();
	report_init(report);
	TAILQ_REMOVE(&job->supervisor->jobs, job, link);
	for (enum part part = 0; part < PARTS; part++) {
		run_free(job->runs[part]);
		report_release(&job->reports[part]);
	}
	trial_close(&job->trial);
	collection_free(job->collection);
	request_free(job->request);
	free(job);

	owner->job = NULL;
	owner->done(owner, result, result < 0 ? NULL : &delivered);
	report_release(&delivered);
}

/* Takes the next step, now that nothing runs. */
static void judge(struct job *job)
{
	struct stint_report *report = &job->reports[PROGRAM];

	if (job->started[INTERACTOR] && !report->interactor && !job->answer_cut)
		hear_interactor(job, report);
	if (report->verdict != STINT_OK)
		return;
	if ((job->runs[CHECKER] || job->answer_cut) && job->cancel_signal)
		report_decide(report, STINT_CANCELLED, STATUS_SIGNALLED + job->cancel_signal,
			      "cancelled by the caller");
	else if (job->runs[CHECKER])
		start_judge(job, CHECKER);
	else if (job->request->capture && !job->started[CHECKER])
		trial_compare(&job->trial, report);
	if (job->started[CHECKER] && !job->runs[CHECKER] && !job->failure.code &&
	    (report->checker = attach_report(job, CHECKER)))
		judge_rule(&job->trial.checker, report->checker, report);
}

static bool is_busy(const struct job *job)
{
	return is_running(job, PROGRAM) || is_running(job, INTERACTOR) || is_running(job, CHECKER);
}

static void release(struct job *job)
{
	if (job->holds == 1 && !job->failure.code && !is_busy(job))
		judge(job);
	if (--job->holds == 0 && !is_busy(job))
		deliver(job);
}

/* The other side is not left to run into its time limit when the verdict is already known. */
static void end_conversation(struct job *job, enum part part)
{
	const enum part other = part == PROGRAM ? INTERACTOR : PROGRAM;

	if (job->ended_first == STINT_NEITHER)
		job->ended_first = part == PROGRAM ? STINT_PROGRAM : STINT_INTERACTOR;
	/* A program that has its cores but no box yet is about to hear of the failure itself. */
	if (job->reports[part].verdict != STINT_OK && job->runs[other] &&
	    job->runs[other]->launched)
		stop(job, other, SIGTERM);
	trial_hang_up(part == PROGRAM ? job->trial.program_ends : job->trial.interactor_ends);
}

static void keep_files(struct job *job, enum part part, int scratch)
{
	struct stint_report *report = &job->reports[part];

	if (scratch < 0 || report->verdict == STINT_ERROR || report->verdict == STINT_CANCELLED)
		return;
	if (part == PROGRAM && job->collection)
		collection_take(job->collection, scratch, report);
	if (part == INTERACTOR && job->runs[CHECKER] && report->verdict == STINT_OK &&
	    trial_take_output(&job->trial, scratch) < 0)
		report_decide(report, STINT_ERROR, STATUS_ERROR, "%s", error_message());
}

static const struct judge *judge_of(const struct job *job, enum part part)
{
	return part == CHECKER ? &job->trial.checker : &job->trial.interactor;
}

static void on_done(void *data, const struct run *run, int result, struct stint_report *report)
{
	struct job *job = data;
	const enum part part = run == job->runs[PROGRAM]      ? PROGRAM
			       : run == job->runs[INTERACTOR] ? INTERACTOR
							      : CHECKER;

	job->holds++;
	job->runs[part] = NULL;
	job->reports[part] = *report;
	report_init(report);
	/* The program has run by now, so its report must come out. */
	if (result < 0 && (part == CHECKER || (part == INTERACTOR && run->launched)))
		report_decide(&job->reports[part], STINT_ERROR, STATUS_ERROR, "%s",
			      error_message());
	else if (result < 0)
		error_keep(&job->failure,
			   part == PROGRAM ? result : error_wrap(result, "--interactor"));
	else if (run->launched)
		keep_files(job, part, run->scratch);
	if (job->started[INTERACTOR] && part != CHECKER)
		end_conversation(job, part);
	release(job);
}

static int plan_judge(struct job *job, enum part part)
{
	const struct judge *judge = judge_of(job, part);
	int r = judge->request ? run_new(job->supervisor, judge->request, &job->runs[part]) : 0;

	if (r >= 0 && job->runs[part] && (r = job->runs[part]->plan.program_error) < 0)
		error_format("%s is %s", judge->words[0],
			     r == -ENOENT ? "not found" : "not executable");
	return r < 0 ? error_wrap(r, "--%s", judge->role) : 0;
}

/* Everything that can be refused is, before anything runs. */
static int plan(struct job *job)
{
	struct request *request = job->request;
	int r = trial_open(&job->trial, request);

	if (r < 0 || (r = collection_new(&request->spec, request->secrets, &job->collection)) < 0 ||
	    (r = run_new(job->supervisor, request, &job->runs[PROGRAM])) < 0 ||
	    (r = trial_request_judges(&job->trial, request,
				      &job->runs[PROGRAM]->plan.blueprint.view)) < 0 ||
	    (r = plan_judge(job, INTERACTOR)) < 0)
		return r;
	job->runs[PROGRAM]->company.expects = job->runs[INTERACTOR] != NULL;
	job->runs[PROGRAM]->company.followed = job->trial.checker.request != NULL;
	return plan_judge(job, CHECKER);
}

/* Takes how the answer was stored, and lets go of the job's first hold. */
static void begin(struct job *job, int stored)
{
	static const struct run_hooks hooks = {.placed = on_placed,
					       .suspended = on_suspended,
					       .queued = on_queued,
					       .done = on_done};
	int r = stored < 0 ? error_wrap(stored, "--expect: %s", job->request->spec.expect) : 0;

	if (job->answer.fd >= 0)
		loop_remove(supervisor_loop(job->supervisor), &job->answer);
	fd_close(&job->answer.fd);
	if (r >= 0)
		r = plan(job);
	job->started[PROGRAM] = r >= 0;
	if (r < 0)
		error_keep(&job->failure, r);
	else
		run_start(job->runs[PROGRAM], &hooks, job);
	release(job);
}

/* Its relative paths start from a directory that this process may have left meanwhile. */
static void begin_late(struct job *job, int stored)
{
	AUTO_CLOSE int here = -1;
	const int directory = job->request->directory;

	if (stored >= 0 && directory >= 0 &&
	    ((here = open(".", O_PATH | O_CLOEXEC)) < 0 || fchdir(directory) < 0))
		stored = error_errno("cannot enter the working directory");
	job->holds++;
	begin(job, stored);
	if (here >= 0 && fchdir(here) < 0)
		error_keep(&job->failure, error_errno("cannot leave the working directory"));
	release(job);
}

static void on_answer(void *data)
{
	struct job *job = data;
	const int r = answer_store_more(job->answer.fd, job->request->answer);

	if (r <= 0)
		begin_late(job, r);
}

/* Gives 1 if more is to come. The pipe's writer may be waiting for another job. */
static int store_answer(struct job *job)
{
	int r = answer_divert(&job->request->answer, &job->answer.fd);

	if (r <= 0 ||
	    (r = loop_add(supervisor_loop(job->supervisor), &job->answer, EPOLLIN)) != -EPERM)
		return r < 0 ? r : job->answer.fd >= 0;
	/* A device that cannot be polled is always readable. */
	do
		r = answer_store_more(job->answer.fd, job->request->answer);
	while (r > 0);
	return r;
}

void job_start(struct supervisor *supervisor, struct request *request, struct job_owner *owner)
{
	struct job *job = malloc(sizeof *job);
	int r;

	if (!job) {
		request_free(request);
		owner->done(owner, error_no_memory(), NULL);
		return;
	}
	*job = (struct job){.supervisor = supervisor,
			    .owner = owner,
			    .request = request,
			    .answer = {-1, on_answer, job},
			    .trial = trial_none(),
			    .holds = 1};
	for (enum part part = 0; part < PARTS; part++)
		report_init(&job->reports[part]);
	TAILQ_INSERT_TAIL(&supervisor->jobs, job, link);
	owner->job = job;
	r = store_answer(job);
	if (r <= 0)
		begin(job, r);
}

bool job_is_planned(const struct job *job)
{
	return job->answer.fd < 0;
}

void job_cancel(struct job *job, int signal)
{
	job->holds++;
	job->cancel_signal = signal;
	if (job->answer.fd >= 0) {
		job->answer_cut = true;
		begin_late(job, 0);
	}
	for (enum part part = 0; part < PARTS; part++)
		stop(job, part, signal);
	release(job);
}

void job_signal(struct job *job, int signal)
{
	if (is_running(job, PROGRAM))
		run_signal(job->runs[PROGRAM], signal);
	else if (signal == SIGINT || signal == SIGQUIT)
		job_cancel(job, signal);
}

void jobs_cancel_all(struct supervisor *supervisor)
{
	struct job *next = TAILQ_FIRST(&supervisor->jobs), *job;

	while ((job = next)) {
		next = TAILQ_NEXT(job, link);
		job_cancel(job, SIGTERM);
	}
}
