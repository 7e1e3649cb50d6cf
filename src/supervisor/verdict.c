/* From what init saw to a report. */
#include <signal.h>
#include <stdarg.h>
#include <stdio.h>
#include <sys/wait.h>

#include "base/strv.h"
#include "base/units.h"
#include "model/report.h"
#include "supervisor/job.h"

enum {
	STATUS_TIME = 124,
	STATUS_ERROR,
	STATUS_NOT_EXECUTABLE,
	STATUS_NOT_FOUND,
	STATUS_SIGNALLED, /* plus the signal */
};

#define DURATION(ns) units_format_duration(ns, (char[UNITS_TEXT_MAX]){0})
#define SIZE(bytes) units_format_size(bytes, (char[UNITS_TEXT_MAX]){0})

PRINTF_LIKE(4, 5)
static bool decide(struct stint_report *report, enum stint_verdict verdict, int status,
		   const char *format, ...)
{
	va_list arguments;

	report->verdict = verdict;
	report->exit_status = status;
	va_start(arguments, format);
	if (vasprintf(&report->message, format, arguments) < 0)
		report->message = NULL;
	va_end(arguments);
	return true;
}

static bool cancelled(struct stint_report *report, int signal)
{
	return decide(report, STINT_CANCELLED, STATUS_SIGNALLED + signal,
		      "cancelled by the caller");
}

static bool cannot_execute(const struct job *job, int code, struct stint_report *report)
{
	const char *name = job->request->command[0];

	if (code == ENOENT && job->plan.program_error)
		return decide(report, STINT_ERROR, STATUS_NOT_FOUND, "%s: %s", name,
			      strchr(name, '/') ? "no such file" : "command not found");
	if (code == ENOENT)
		return decide(
			report, STINT_ERROR, STATUS_NOT_FOUND,
			"cannot run %s: the box lacks its interpreter, or the file that it links to",
			name);
	if (code == EACCES || code == ENOEXEC || code == EISDIR || code == ETXTBSY || code == E2BIG)
		return decide(
			report, STINT_ERROR, STATUS_NOT_EXECUTABLE, "cannot run %s: %s", name,
			code == ENOEXEC
				? "it is neither a program for this machine nor a script with a #! line"
				: strerror(code));
	return decide(report, STINT_ERROR, STATUS_ERROR, "cannot run %s: %s", name, strerror(code));
}

static bool out_of_memory(const struct job *job, const struct outcome *outcome,
			  struct stint_report *report)
{
	const uint64_t limit = job->plan.terms.limits.memory_bytes;

	if (outcome->oom == GROUP_OOM_OWN)
		return decide(report, STINT_MEMORY, STATUS_SIGNALLED + SIGKILL,
			      "memory limit of %s reached", SIZE(limit));
	if (outcome->oom == GROUP_OOM_OUTSIDE)
		return decide(
			report, STINT_ERROR, STATUS_ERROR,
			"killed for lack of memory before the box reached its limit of %s: the limit "
			"of a cgroup above stint, or the machine's memory, is tighter",
			SIZE(limit));
	return false;
}

/* A program that ended just past a limit, before anyone could stop it, has reached it too. */
static bool reached_limit(const struct job *job, const struct outcome *outcome,
			  struct stint_report *report)
{
	const uint64_t time = job->plan.time_ns, cpu_time = job->request->spec.cpu_time_ns;
	const enum ending ending = outcome->ending;
	const bool exited = ending == ENDING_EXITED;

	if (ending == ENDING_SYSCALL)
		return decide(report, STINT_SYSCALL, STATUS_SIGNALLED + SIGSYS,
			      "the policy forbids the system call %s",
			      outcome->denied[outcome->fatal_denial].name);
	if (ending == ENDING_OUTPUT || (exited && outcome->output_exceeded))
		return decide(report, STINT_OUTPUT, STATUS_SIGNALLED + SIGXFSZ,
			      "output limit of %s reached", SIZE(job->plan.streams.limit));
	if (ending == ENDING_CPU_TIME ||
	    (exited && cpu_time && report->cpu_ns >= (int64_t)cpu_time))
		return decide(report, STINT_CPU_TIME, STATUS_TIME, "CPU time limit of %s reached",
			      DURATION(cpu_time));
	if (ending == ENDING_TIME || (exited && time && report->wall_ns >= (int64_t)time))
		return decide(report, STINT_TIME, STATUS_TIME, "wall time limit of %s reached",
			      DURATION(time));
	if (exited && outcome->output_unread)
		return decide(report, STINT_TIME, STATUS_TIME,
			      "wall time limit of %s reached before the output was read",
			      DURATION(time));
	return false;
}

static bool ended_by_itself(const struct job *job, const struct outcome *outcome,
			    struct stint_report *report)
{
	const struct terms *terms = &job->plan.terms;
	const int signal = report->signal;
	const int status = signal > 0 ? STATUS_SIGNALLED + signal : report->exit_code;

	if (status == 0)
		return decide(report, STINT_OK, 0, "exited with status 0");
	if (signal > 0 &&
	    (signal == job->terminal_signal || (signal == SIGKILL && job->cancel_signal)))
		return cancelled(report, job->cancel_signal ?: signal);
	/* Without a listener the kernel does the killing, and does not say for which call. */
	if (signal == SIGSYS && report->denied_count < 0)
		return decide(report, STINT_SYSCALL, status, "the policy forbids a system call");
	if (outcome->usage.refused_forks > 0)
		return decide(report, STINT_PIDS, status,
			      "failed after reaching the limit of %u processes and threads",
			      terms->limits.pids);
	if (outcome->disk_full)
		return decide(report, STINT_DISK, status,
			      "failed after filling its %s of /tmp and /dev/shm",
			      SIZE(terms->disk_bytes));
	if (signal > 0)
		return decide(report, STINT_SIGNAL, status, "killed by signal %d (%s)", signal,
			      strsignal(signal));
	return decide(report, STINT_EXIT, status, "exited with status %d", status);
}

static int *list_members(const cpu_set_t *set, size_t *ret_count)
{
	int *members = calloc((size_t)CPU_COUNT(set) + 1, sizeof *members);

	*ret_count = 0;
	FOR_EACH_CPU (member, set)
		if (members)
			members[(*ret_count)++] = member;
	return members;
}

static int add_figures(const struct job *job, const struct outcome *outcome,
		       struct stint_report *report)
{
	struct stint_placement *placement = &report->placement;
	const size_t denied_size = (size_t)MAX(outcome->denied_count, 0) * sizeof *outcome->denied;

	if (WIFSIGNALED(outcome->wait_status))
		report->signal = WTERMSIG(outcome->wait_status);
	else
		report->exit_code = WEXITSTATUS(outcome->wait_status);
	report->started_ns = (int64_t)outcome->started_ns;
	report->wall_ns = MAX((int64_t)(outcome->ended_ns - outcome->started_ns), 0);
	report->setup_ns = (int64_t)(outcome->started_ns - job->received_ns - job->queued_ns);
	report->cpu_ns = outcome->usage.cpu_ns;
	report->user_ns = outcome->usage.user_ns;
	report->system_ns = outcome->usage.system_ns;
	report->memory = (struct stint_memory){outcome->usage.peak_bytes,
					       outcome->peak_rss_bytes ?: STINT_UNKNOWN,
					       outcome->usage.oom_kills};
	if (outcome->sched.measured)
		report->sched = outcome->sched;
	report->enforced_by = job->plan.enforced_by;
	if (job->box->page->slot)
		report->enforced_by.time = report->enforced_by.cpu_time = STINT_BY_BPF;

	placement->cpus = list_members(lease_cpus(job->lease), &placement->cpu_count);
	placement->nodes = list_members(lease_nodes(job->lease), &placement->node_count);
	placement->exclusive = lease_exclusive(job->lease);
	if (!placement->cpus || !placement->nodes ||
	    (denied_size && !(report->denied = malloc(denied_size))))
		return error_no_memory();
	if (denied_size)
		memcpy(report->denied, outcome->denied, denied_size);
	report->denied_count = outcome->denied_count;
	return 0;
}

static bool judge(const struct job *job, struct stint_report *report)
{
	const struct page *page = job->box->page;
	const struct outcome *outcome = &page->outcome;

	if (out_of_memory(job, outcome, report))
		return true;
	if (page->exec_errno)
		return cannot_execute(job, page->exec_errno, report);
	if (outcome->ending == ENDING_CANCELLED)
		return cancelled(report, job->cancel_signal ?: SIGTERM);
	if (!outcome->started_ns)
		return decide(report, STINT_ERROR, STATUS_ERROR,
			      "the program's process was killed before its exec");
	return reached_limit(job, outcome, report) || ended_by_itself(job, outcome, report);
}

int verdict_report(const struct job *job, int failure, struct stint_report *ret)
{
	const struct page *page = job->launched ? job->box->page : NULL;
	int r = 0;

	ret->queued_ns = (int64_t)job->queued_ns;
	if (failure < 0)
		decide(ret, STINT_ERROR, STATUS_ERROR, "%s", error_message());
	else if (!page && job->cancel_signal)
		cancelled(ret, job->cancel_signal);
	else if (!page)
		cannot_execute(job, -job->plan.program_error, ret);
	else if (page->exec_errno || !page->outcome.started_ns ||
		 (r = add_figures(job, &page->outcome, ret)) >= 0)
		judge(job, ret);
	ret->command = strv_copy(job->request->command);
	if (r < 0 || !ret->message || !ret->command)
		return error_no_memory();
	if (page && failure >= 0)
		ret->hint = hint_for(job, ret);
	return 0;
}
