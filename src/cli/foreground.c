#include "cli/foreground.h"

#include <fcntl.h>
#include <inttypes.h>
#include <signal.h>
#include <stdio.h>
#include <sys/signalfd.h>

#include "base/clock.h"
#include "base/error.h"
#include "base/loop.h"
#include "cli/terminal.h"
#include "model/report.h"
#include "supervisor/supervisor.h"

/* A second Ctrl-C within this time ends a program that ignores the first. */
#define INSISTENCE STINT_SEC

static struct foreground {
	struct job_owner owner;
	struct supervisor *supervisor;
	struct source signals;
	sigset_t handled;
	struct terminal terminal;
	uint64_t interrupted_ns, resumed_ns;
	uint64_t told_place;
	int fatal_signal;

	struct kept_error failure;
	struct stint_report *report;
} foreground = {.signals.fd = -1, .terminal.fd = -1};

static void on_done(struct job_owner *owner, int result, struct stint_report *report)
{
	(void)owner;
	terminal_restore(&foreground.terminal, result < 0 || report->exit_code == STINT_UNKNOWN);
	if (result < 0) {
		error_keep(&foreground.failure, result);
		return;
	}
	if (report->verdict == STINT_CANCELLED)
		foreground.fatal_signal = report->exit_status - STATUS_SIGNALLED;
	*foreground.report = *report;
	report_init(report);
}

/* Has the signal's default effect, which for these is to stop or to end this process. */
static void yield_to(int number)
{
	sigset_t one;

	sigemptyset(&one);
	sigaddset(&one, number);
	raise(number);
	sigprocmask(SIG_UNBLOCK, &one, NULL);
	sigprocmask(SIG_BLOCK, &one, NULL);
}

static void suspend(struct job *job)
{
	yield_to(SIGTSTP);
	foreground.resumed_ns = clock_now();
	job_signal(job, SIGCONT);
}

/* An editor reads Ctrl-Z as a key and stops itself, and the shell waits for this process. */
static void on_suspended(struct job_owner *owner, uint64_t at_ns)
{
	if (foreground.terminal.fd >= 0 && at_ns > foreground.resumed_ns)
		suspend(owner->job);
}

/* A long queue moves often, so only each halving is told. */
static void on_queued(struct job_owner *owner, uint64_t place)
{
	(void)owner;
	if (foreground.told_place && place > foreground.told_place / 2)
		return;
	foreground.told_place = place;
	dprintf(STDERR_FILENO, "stint: waiting, at place %" PRIu64 " in the queue\n", place);
}

static void on_interrupt(struct job *job, int number)
{
	uint64_t before = foreground.interrupted_ns;

	foreground.interrupted_ns = clock_now();
	if (before && foreground.interrupted_ns - before < INSISTENCE)
		job_cancel(job, number);
	else
		job_signal(job, number);
}

/* The terminal's signals are the program's to handle. One that a process sent ends the run. */
static void on_signal(void *unused)
{
	struct job *job = foreground.owner.job;
	struct signalfd_siginfo signal;
	int number;

	(void)unused;
	if (read(foreground.signals.fd, &signal, sizeof signal) < 0 || !job)
		return;
	number = (int)signal.ssi_signo;
	if (number == SIGWINCH) {
		job_signal(job, number);
	} else if (number == SIGTSTP) {
		job_signal(job, number);
		suspend(job);
	} else if ((number == SIGINT || number == SIGQUIT) && signal.ssi_code == SI_KERNEL) {
		on_interrupt(job, number);
	} else {
		job_cancel(job, number);
	}
}

/* One that is ignored, as under nohup, stays so. */
static int take_signals(void)
{
	static const int numbers[] = {SIGHUP, SIGINT, SIGQUIT, SIGTERM, SIGTSTP, SIGWINCH};
	struct sigaction action;

	sigemptyset(&foreground.handled);
	for (size_t i = 0; i < LENGTH(numbers); i++)
		if (sigaction(numbers[i], NULL, &action) == 0 && action.sa_handler != SIG_IGN)
			sigaddset(&foreground.handled, numbers[i]);
	sigprocmask(SIG_BLOCK, &foreground.handled, NULL);
	foreground.signals = (struct source){
		signalfd(-1, &foreground.handled, SFD_CLOEXEC | SFD_NONBLOCK), on_signal, NULL};
	if (foreground.signals.fd < 0)
		return error_errno("cannot watch for signals");
	return loop_add(supervisor_loop(foreground.supervisor), &foreground.signals, EPOLLIN);
}

static int give_up_streams(void)
{
	AUTO_CLOSE int null = open("/dev/null", O_RDWR | O_CLOEXEC);

	if (null < 0 || dup2(null, STDIN_FILENO) < 0 || dup2(null, STDOUT_FILENO) < 0)
		return error_errno("cannot give up the standard streams");
	return 0;
}

int foreground_run(const char *const *command, const struct stint_spec *spec, const char *service,
		   bool quiet, struct stint_report *report)
{
	struct request *request;
	struct message message;
	int r = request_pack(command, spec, &message);

	if (r < 0 || (r = request_unpack(&message, &request)) < 0)
		return r;
	if ((r = supervisor_new(SUPERVISOR_FOREGROUND, service, &foreground.supervisor)) < 0 ||
	    (r = take_signals()) < 0) {
		request_free(request);
		return r;
	}
	terminal_save(spec, &foreground.terminal);
	foreground.owner.done = on_done;
	foreground.owner.suspended = on_suspended;
	foreground.owner.queued = quiet ? NULL : on_queued;
	foreground.report = report;
	job_start(foreground.supervisor, request, &foreground.owner);
	while (r >= 0 && foreground.owner.job && !job_is_planned(foreground.owner.job))
		r = supervisor_step(foreground.supervisor);
	/* Only now, since a policy may have been named /dev/stdin. */
	if (r >= 0)
		r = give_up_streams();
	while (r >= 0 && foreground.owner.job)
		r = supervisor_step(foreground.supervisor);
	if (r >= 0)
		return error_recall(&foreground.failure);
	/* The job must not outlive the caller's report. */
	supervisor_free(pointer_take(&foreground.supervisor));
	foreground.fatal_signal = 0;
	return r;
}

void foreground_finish(void)
{
	supervisor_free(pointer_take(&foreground.supervisor));
	if (foreground.fatal_signal)
		yield_to(foreground.fatal_signal);
}
