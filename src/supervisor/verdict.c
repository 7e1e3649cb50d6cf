/* From what init saw to a report. */
#include <signal.h>
#include <sys/wait.h>

#include "base/strv.h"
#include "base/units.h"
#include "host/frequency.h"
#include "model/report.h"
#include "supervisor/run.h"

/* Gives true, so that the first rule that applies can return it. */
#define decide(...) (report_decide(__VA_ARGS__), true)

static bool cancelled(struct stint_report *report, int signal)
{
	return decide(report, STINT_CANCELLED, STATUS_SIGNALLED + signal,
		      "cancelled by the caller");
}

static bool cannot_execute(const struct run *run, int code, struct stint_report *report)
{
	const char *name = run->request->command[0];

	if (code == ENOENT && run->plan.program_error)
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

static bool out_of_memory(const struct run *run, const struct outcome *outcome,
			  struct stint_report *report)
{
	const uint64_t limit = run->plan.terms.limits.memory_bytes;

	if (outcome->oom == GROUP_OOM_OWN)
		return decide(report, STINT_MEMORY, STATUS_SIGNALLED + SIGKILL,
			      "memory limit of %s reached", SIZE(limit));
	if (outcome->oom == GROUP_OOM_OUTSIDE && run->plan.blueprint.visit.active)
		return decide(
			report, STINT_ERROR, STATUS_ERROR,
			"killed for lack of memory before the box reached its limit of %s: your boxes together reached the memory quota, or the machine is full. With --memory, a job waits for its share",
			SIZE(limit));
	if (outcome->oom == GROUP_OOM_OUTSIDE)
		return decide(
			report, STINT_ERROR, STATUS_ERROR,
			"killed for lack of memory before the box reached its limit of %s: the limit "
			"of a cgroup above stint, or the machine's memory, is tighter",
			SIZE(limit));
	return false;
}

/* A program that ended just past a limit, before anyone could stop it, has reached it too. */
static bool reached_limit(const struct run *run, const struct outcome *outcome,
			  struct stint_report *report)
{
	const uint64_t time = spec_wall_limit(&run->request->spec),
		       cpu_time = run->request->spec.cpu_time_ns;
	const enum ending ending = outcome->ending;
	const bool exited = ending == ENDING_EXITED;

	if (ending == ENDING_SYSCALL)
		return decide(report, STINT_SYSCALL, STATUS_SIGNALLED + SIGSYS,
			      "the policy forbids the system call %s",
			      outcome->denied[outcome->fatal_denial].name);
	if (ending == ENDING_OUTPUT || (exited && outcome->output_exceeded))
		return decide(report, STINT_OUTPUT, STATUS_SIGNALLED + SIGXFSZ,
			      "output limit of %s reached", SIZE(run->plan.streams.limit));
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

static bool ended_by_itself(const struct run *run, const struct outcome *outcome,
			    struct stint_report *report)
{
	const struct terms *terms = &run->plan.terms;
	const int signal = report->signal;
	const int status = signal > 0 ? STATUS_SIGNALLED + signal : report->exit_code;

	if (status == 0)
		return decide(report, STINT_OK, 0, "exited with status 0");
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

static int add_recording(const struct stint_spec *spec, const struct recording_result *result,
			 struct stint_recording *recording)
{
	if (spec->trace) {
		recording->events = result->events;
		recording->lost_events = result->lost_events;
	}
	if (spec->profile) {
		recording->samples = result->samples;
		recording->lost_samples = result->lost_samples;
	}
	if (*result->note && !(recording->note = strndup(result->note, sizeof result->note)))
		return error_no_memory();
	return 0;
}

/* Where the time went. */
static int add_insight(const struct run *run, const struct outcome *outcome,
		       struct stint_report *report)
{
	int r = 0;

	report->counters = outcome->counters;
	frequency_scaling(report->placement.cpus[0], &report->frequency);
	if (outcome->recorded)
		r = add_recording(&run->request->spec, &outcome->recording, &report->recording);
	if (r < 0 || !outcome->sched.measured)
		return r;
	report->sched = outcome->sched;
	return watch_take_lives(run->box->yard->watch, run->box->slot, report);
}

static int add_figures(const struct run *run, const struct outcome *outcome,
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
	report->setup_ns = (int64_t)(outcome->started_ns - run->received_ns - run->queued_ns);
	report->cpu_ns = outcome->usage.cpu_ns;
	report->user_ns = outcome->usage.user_ns;
	report->system_ns = outcome->usage.system_ns;
	report->memory = (struct stint_memory){outcome->usage.peak_bytes,
					       outcome->peak_rss_bytes ?: STINT_UNKNOWN,
					       outcome->usage.oom_kills};
	report->enforced_by = run->plan.enforced_by;
	if (run->box->page->slot)
		report->enforced_by.time = report->enforced_by.cpu_time = STINT_BY_BPF;

	placement->cpus = list_members(&run->site.cpus, &placement->cpu_count);
	placement->nodes = list_members(&run->site.nodes, &placement->node_count);
	placement->exclusive = run->site.exclusive;
	placement->reserved = run->site.reserved;
	if (!placement->cpus || !placement->nodes ||
	    (denied_size && !(report->denied = malloc(denied_size))))
		return error_no_memory();
	if (denied_size)
		memcpy(report->denied, outcome->denied, denied_size);
	report->denied_count = outcome->denied_count;
	return add_insight(run, outcome, report);
}

static bool judge(const struct run *run, struct stint_report *report)
{
	const struct page *page = run->box->page;
	const struct outcome *outcome = &page->outcome;

	if (out_of_memory(run, outcome, report))
		return true;
	if (page->exec_errno)
		return cannot_execute(run, page->exec_errno, report);
	if (outcome->ending == ENDING_CANCELLED)
		return cancelled(report, run->cancel_signal ?: SIGTERM);
	if (!outcome->started_ns)
		return decide(report, STINT_ERROR, STATUS_ERROR,
			      "the program's process was killed before its exec");
	return reached_limit(run, outcome, report) || ended_by_itself(run, outcome, report);
}

int verdict_report(const struct run *run, int failure, struct stint_report *ret)
{
	const struct page *page = run->launched && run->box ? run->box->page : NULL;
	int r = 0;

	ret->queued_ns = (int64_t)run->queued_ns;
	if (failure < 0)
		report_decide(ret, STINT_ERROR, STATUS_ERROR, "%s", error_message());
	else if (!page && run->cancel_signal)
		cancelled(ret, run->cancel_signal);
	else if (!page)
		cannot_execute(run, -run->plan.program_error, ret);
	else if (page->exec_errno || !page->outcome.started_ns ||
		 (r = add_figures(run, &page->outcome, ret)) >= 0)
		judge(run, ret);
	ret->command = strv_copy(run->request->command);
	return r < 0 || !ret->message || !ret->command ? error_no_memory() : 0;
}

void verdict_heed_caller(const struct run *run, struct stint_report *report)
{
	const enum stint_verdict verdict = report->verdict;
	const int signal = report->signal;
	const bool by_itself =
		verdict == STINT_SIGNAL || verdict == STINT_PIDS || verdict == STINT_DISK;

	if (verdict == STINT_CANCELLED && run->cancel_signal)
		report->exit_status = STATUS_SIGNALLED + run->cancel_signal;
	else if (by_itself && signal > 0 &&
		 (signal == run->terminal_signal || signal == run->cancel_signal ||
		  (signal == SIGKILL && run->cancel_signal)))
		cancelled(report, run->cancel_signal ?: signal);
}
