#include "cli/bench/runner.h"

#include <poll.h>
#include <spawn.h>
#include <stdarg.h>
#include <stdio.h>
#include <stint/run.h>
#include <sys/mman.h>
#include <sys/pidfd.h>
#include <sys/signalfd.h>
#include <sys/wait.h>

#include "base/clock.h"
#include "base/error.h"
#include "base/io.h"
#include "base/strv.h"
#include "cli/bench/programs.h"
#include "cli/output.h"
#include "lib/provision.h"
#include "model/defaults.h"
#include "model/report.h"

/* Seldom, since drawing takes a CPU from the run. */
#define REDRAW_MS 500
#define SHELL_RUNS_MAX 50
#define SHELL_BUDGET (150 * STINT_MSEC)
#define SHELL_LIMIT (10 * STINT_SEC)
#define COMPLAINT_MAX 200

static int say(struct attempt *attempt, enum stint_verdict verdict, const char *format, ...)
	PRINTF_LIKE(3, 4);

static int say(struct attempt *attempt, enum stint_verdict verdict, const char *format, ...)
{
	va_list arguments;
	int length;

	free(pointer_take(&attempt->message));
	attempt->verdict = verdict;
	attempt->lap.cut = false;
	va_start(arguments, format);
	length = vasprintf(&attempt->message, format, arguments);
	va_end(arguments);
	if (length >= 0)
		return 0;
	attempt->message = NULL;
	return error_no_memory();
}

static void draw(struct runner *runner)
{
	if (runner->progress.enabled)
		progress_update(&runner->progress, runner->runs,
				runner->race ? runner->runs + race_runs_left(runner->race) : 0,
				runner->activity);
}

static bool take_signal(struct runner *runner)
{
	struct signalfd_siginfo signal;

	if (read(runner->signals, &signal, sizeof signal) < 0)
		return false;
	runner->signal = (int)signal.ssi_signo;
	return true;
}

/* Gives true once the descriptor is readable, or false as soon as a signal comes. */
static bool await(struct runner *runner, int fd)
{
	struct pollfd events[] = {{fd, POLLIN, 0}, {runner->signals, POLLIN, 0}};

	while (poll(events, LENGTH(events), runner->progress.enabled ? REDRAW_MS : -1) <= 0)
		draw(runner);
	return !events[1].revents || !take_signal(runner);
}

static int spawn_hook(const struct runner *runner, char **words, int complaints, pid_t *ret)
{
	posix_spawn_file_actions_t actions;
	posix_spawnattr_t attributes;
	int code;

	posix_spawnattr_init(&attributes);
	posix_spawnattr_setsigmask(&attributes, &runner->old_mask);
	posix_spawnattr_setflags(&attributes, POSIX_SPAWN_SETSIGMASK);
	posix_spawn_file_actions_init(&actions);
	code = posix_spawn_file_actions_addopen(&actions, STDIN_FILENO, "/dev/null", O_RDWR, 0);
	if (!code && !runner->settings->show_output)
		code = posix_spawn_file_actions_adddup2(&actions, STDIN_FILENO, STDOUT_FILENO)
			       ?: posix_spawn_file_actions_adddup2(&actions, complaints,
								   STDERR_FILENO);
	code = code ?: posix_spawnp(ret, words[0], &actions, &attributes, words, environ);
	posix_spawn_file_actions_destroy(&actions);
	posix_spawnattr_destroy(&attributes);
	return code;
}

/* Passes on a first signal. A second one ends a hook that ignores it. */
static int await_hook(struct runner *runner, pid_t pid, bool *ret_interrupted)
{
	AUTO_CLOSE int process = pidfd_open(pid, 0);
	int status = 0;

	while (process >= 0 && !await(runner, process)) {
		kill(pid, *ret_interrupted ? SIGKILL : runner->signal);
		*ret_interrupted = true;
	}
	waitpid(pid, &status, 0);
	return status;
}

static int run_hook(struct runner *runner, const struct contender *contender, enum hook hook,
		    struct attempt *attempt)
{
	char **words = contender->hooks[hook], text[COMPLAINT_MAX];
	AUTO_CLOSE int complaints = words ? memfd_create("stderr", MFD_CLOEXEC) : -1;
	const uint64_t started = clock_now();
	bool interrupted = false;
	const char *complaint;
	int code, status;
	pid_t pid;

	if (!words)
		return 0;
	if (complaints < 0)
		return error_errno("cannot run --%s", hook_names[hook]);
	code = spawn_hook(runner, words, complaints, &pid);
	if (code)
		return say(attempt, STINT_ERROR, "--%s: cannot run %s: %s", hook_names[hook],
			   words[0], strerror(code));
	status = await_hook(runner, pid, &interrupted);
	attempt->cost_ns += clock_now() - started;
	if (interrupted)
		return say(attempt, STINT_CANCELLED, "interrupted");
	if (status == 0)
		return 0;
	complaint = io_last_line(complaints, text, sizeof text);
	return say(attempt, STINT_ERROR, "--%s %s %d%s%s", hook_names[hook],
		   WIFEXITED(status) ? "exited with status" : "was killed by signal",
		   WIFEXITED(status) ? WEXITSTATUS(status) : WTERMSIG(status),
		   *complaint ? ": " : "", complaint);
}

static int run_in_box(struct runner *runner, char **words, const struct stint_spec *spec,
		      struct stint_report *report)
{
	stint_job *job = NULL;
	int r = stint_start(runner->supervisor, strv_const(words), spec, &job);

	if (r >= 0 && !await(runner, stint_job_fd(job)))
		stint_cancel(job);
	if (r >= 0)
		r = stint_wait(job, STINT_FOREVER, report);
	stint_job_free(job);
	return r;
}

static int64_t less(int64_t figure, int64_t overhead)
{
	return figure < 0 ? figure : MAX(figure - overhead, 0);
}

static int take_report(struct runner *runner, const struct stint_report *report,
		       struct attempt *attempt)
{
	const bool failed = report->verdict == STINT_EXIT || report->verdict == STINT_SIGNAL;
	const char *advice =
		failed ? "--show-output shows why, and --ignore-failure times it anyway" : NULL;

	attempt->lap = (struct lap){
		.time_ns = less(report->wall_ns, runner->shell.wall_ns),
		.wall_ns = report->wall_ns,
		.io_ns = MAX(report->total.io_ns, 0),
		.user_ns = less(report->user_ns, runner->shell.user_ns),
		.system_ns = less(report->system_ns, runner->shell.system_ns),
		.exit_code = report->verdict == STINT_TIME ? STINT_UNKNOWN : report->exit_status,
	};
	lap_observe(&attempt->lap, &report->sched);
	runner->unwatched |= report->verdict == STINT_OK && !report->sched.measured;
	if (report->verdict == STINT_OK || (failed && runner->settings->ignore_failure))
		return 0;
	if (runner->settings->shell && report->exit_code == STATUS_NOT_FOUND)
		advice = "the shell found no such command; --ro PATH shows more in the box";
	advice = advice && report->exit_code == STATUS_NOT_FOUND ? advice : report->hint ?: advice;
	if (say(attempt, report->verdict, "%s%s%s", report->message, advice ? "; " : "",
		advice ?: "") < 0)
		return -ENOMEM;
	attempt->lap.cut = report->verdict == STINT_TIME;
	return 0;
}

static int time_command(struct runner *runner, char **words, struct stint_spec *spec,
			struct attempt *attempt)
{
	CLEANUP(stint_report_release) struct stint_report report = STINT_INIT(stint_report);
	const uint64_t started = clock_now();
	int r;

	/* Recording slows a run. */
	if (!runner->recording)
		spec->trace = spec->profile = NULL;
	r = run_in_box(runner, words, spec, &report);
	if (r < 0)
		return r;
	attempt->cost_ns += clock_now() - started - (uint64_t)MAX(report.queued_ns, 0);
	return take_report(runner, &report, attempt);
}

static int run_contender(void *data, size_t index, uint64_t limit_ns, struct attempt *attempt)
{
	struct runner *runner = data;
	const struct contender *contender = &runner->lineup->contenders[index];
	struct stint_spec spec = runner->settings->spec;
	AUTO_STRV char **ro = NULL;
	int r;

	runner->activity = contender->label;
	r = run_hook(runner, contender, HOOK_PREPARE, attempt);
	if (r < 0 || attempt->verdict != STINT_OK)
		return r;
	/* Only now, since a hook may have built the program. */
	r = programs_share(&spec, contender->line, &ro);
	spec.ro = strv_const(ro);
	spec.time_ns = limit_ns;
	if (r >= 0)
		r = time_command(runner, contender->words, &spec, attempt);
	return r < 0 ? r : run_hook(runner, contender, HOOK_CONCLUDE, attempt);
}

static int set_up(void *data, size_t index, struct attempt *attempt)
{
	struct runner *runner = data;
	AUTO_FREE char *failure = NULL;
	int r;

	runner->activity = runner->lineup->contenders[index].label;
	r = run_hook(runner, &runner->lineup->contenders[index], HOOK_SETUP, attempt);
	if (r < 0 || attempt->verdict != STINT_ERROR || runner->race->entrants[index].cut_ns < 0)
		return r;
	failure = pointer_take(&attempt->message);
	return say(
		attempt, STINT_ERROR,
		"%s; it ran again because the command had been stopped, which --no-cutoff prevents",
		failure);
}

/* Its failure comes too late to spoil the figures, so they are kept. */
static int clean_up(void *data, size_t index, struct attempt *attempt)
{
	struct runner *runner = data;
	const struct contender *contender = &runner->lineup->contenders[index];
	struct attempt own = {.verdict = STINT_OK};
	int r = run_hook(runner, contender, HOOK_CLEANUP, &own);

	if (r >= 0 && own.verdict == STINT_ERROR) {
		progress_clear(&runner->progress);
		error_format("'%.200s': %s", contender->label, own.message);
		output_failure();
		runner->untidy = true;
	}
	if (own.verdict == STINT_CANCELLED)
		attempt->verdict = STINT_CANCELLED;
	free(own.message);
	return r;
}

static bool show_progress(void *data, size_t settled)
{
	struct runner *runner = data;

	(void)settled;
	runner->runs += !!runner->race;
	draw(runner);
	take_signal(runner);
	return !runner->signal;
}

struct track runner_track(struct runner *runner, const struct race *race)
{
	runner->race = race;
	progress_clear(&runner->progress);
	progress_start(&runner->progress, runner->progress.enabled);
	return (struct track){run_contender, set_up, clean_up, show_progress, runner};
}

int runner_record(struct runner *runner, size_t index)
{
	struct attempt attempt = {.verdict = STINT_OK};
	int r = set_up(runner, index, &attempt);

	runner->recording = true;
	if (r >= 0 && attempt.verdict == STINT_OK)
		r = run_contender(runner, index, runner->limit_ns, &attempt);
	if (r >= 0)
		r = clean_up(runner, index, &attempt);
	if (r >= 0 && attempt.verdict != STINT_OK)
		r = error_set(ECHILD, "%s", attempt.message ?: "interrupted");
	free(attempt.message);
	return r < 0 ? error_wrap(r, "cannot record a run of the fastest") : 0;
}

/* In the commands' box, but touching none of their files and held to none of their times. */
static int run_idle_shell(void *data, size_t index, uint64_t limit_ns, struct attempt *attempt)
{
	struct runner *runner = data;
	struct stint_spec spec = runner->settings->spec;
	AUTO_STRV char **words = NULL;
	int r = lineup_words(runner->settings, "", &words);

	(void)index;
	spec.stdin_path = spec.stdout_path = spec.stderr_path = "/dev/null";
	spec.expect = spec.checker = spec.interactor = NULL;
	spec.collect = NULL;
	spec.cpu_time_ns = 0;
	spec.time_ns = limit_ns;
	return r < 0 ? r : time_command(runner, words, &spec, attempt);
}

/* Gives 0 for no limit. */
static uint64_t limit_within(const struct provision *provision, struct stint_spec spec)
{
	return defaults_apply(spec, (struct means){.time_ns = provision->time_ns}).time_ns;
}

static int measure_shell(struct runner *runner, uint64_t limit_ns)
{
	const struct race_rules rules = {.warmups = 1,
					 .max_runs = SHELL_RUNS_MAX,
					 .limit_ns = limit_ns,
					 .budget_ns = SHELL_BUDGET,
					 .patience_ns = SHELL_BUDGET};
	const struct track track = {run_idle_shell, .progress = show_progress, .data = runner};
	CLEANUP(race_free) struct race race = {0};
	int r = race_init(&race, 1, &rules, &track);

	runner->activity = "measuring the shell's start-up";
	if (r < 0 || (r = race_run(&race)) < 0)
		return r;
	if (race.entrants->verdict != STINT_OK)
		return error_set(ENOEXEC,
				 "the shell does not start (--shell none does without): %s",
				 race.entrants->message);
	if (race.leader)
		runner->shell =
			(struct overhead){race.leader->form.spread.median,
					  race.leader->form.user_ns, race.leader->form.system_ns};
	return 0;
}

/* One that is ignored, as under nohup, stays so. */
static int watch_signals(struct runner *runner)
{
	static const int numbers[] = {SIGHUP, SIGINT, SIGTERM};
	struct sigaction action;
	sigset_t set;

	sigemptyset(&set);
	for (size_t i = 0; i < LENGTH(numbers); i++)
		if (sigaction(numbers[i], NULL, &action) == 0 && action.sa_handler != SIG_IGN)
			sigaddset(&set, numbers[i]);
	sigprocmask(SIG_BLOCK, &set, &runner->old_mask);
	/* Or a hook's exit status would be thrown away. */
	signal(SIGCHLD, SIG_DFL);
	runner->signals = signalfd(-1, &set, SFD_CLOEXEC | SFD_NONBLOCK);
	return runner->signals < 0 ? error_errno("cannot watch for signals") : 0;
}

int runner_open(struct runner *runner, const struct settings *settings, const struct lineup *lineup)
{
	const struct stint_options options =
		STINT_INIT(stint_options, .supervisor = settings->supervisor);
	struct provision provision;
	int r;

	*runner = (struct runner){.settings = settings, .lineup = lineup};
	progress_start(&runner->progress,
		       !settings->show_output &&
			       (settings->style == STYLE_AUTO || settings->style == STYLE_FULL ||
				settings->style == STYLE_NOCOLOR));
	if ((r = watch_signals(runner)) < 0 ||
	    (r = stint_open(&options, &runner->supervisor)) < 0 ||
	    (r = provision_get(settings->supervisor, &provision)) < 0)
		return r;
	runner->limit_ns = limit_within(&provision, settings->spec);
	if (!settings->shell)
		return 0;
	return measure_shell(runner,
			     limit_within(&provision, (struct stint_spec){.time_ns = SHELL_LIMIT}));
}

void runner_close(struct runner *runner)
{
	progress_clear(&runner->progress);
	stint_close(pointer_take(&runner->supervisor));
	fd_close(&runner->signals);
	runner->race = NULL;
}

void runner_finish(const struct runner *runner)
{
	if (runner->signal)
		raise(runner->signal);
	sigprocmask(SIG_SETMASK, &runner->old_mask, NULL);
}
