#include "model/report.h"

#include <stdarg.h>
#include <stdio.h>

#include "base/cpus.h"
#include "base/error.h"
#include "base/strv.h"

#define FIELD(name) offsetof(struct stint_report, name)

/* The fields that are an int64_t, and may be unknown. */
static const size_t figures[] = {
	FIELD(started_ns),
	FIELD(wall_ns),
	FIELD(setup_ns),
	FIELD(queued_ns),
	FIELD(cpu_ns),
	FIELD(user_ns),
	FIELD(system_ns),
	FIELD(memory.peak_bytes),
	FIELD(memory.peak_rss_bytes),
	FIELD(memory.oom_kills),
	FIELD(sched.running_ns),
	FIELD(sched.waiting_ns),
	FIELD(sched.blocked_ns),
	FIELD(sched.foreign_ns),
	FIELD(sched.switches),
	FIELD(sched.preemptions),
	FIELD(sched.migrations),
	FIELD(sched.tasks_ns),
	FIELD(sched.interrupts_ns),
	FIELD(sched.hypervisor_ns),
	FIELD(sched.siblings_ns),
	FIELD(denied_count),
	FIELD(unlisted_threads),
	FIELD(counters.cycles),
	FIELD(counters.instructions),
	FIELD(counters.cache_misses),
	FIELD(counters.branch_misses),
	FIELD(recording.events),
	FIELD(recording.lost_events),
	FIELD(recording.samples),
	FIELD(recording.lost_samples),
};

static const char *const verdict_names[] = {
	[STINT_ERROR] = "error",   [STINT_OK] = "ok",           [STINT_EXIT] = "exit",
	[STINT_SIGNAL] = "signal", [STINT_TIME] = "time",       [STINT_CPU_TIME] = "cpu-time",
	[STINT_MEMORY] = "memory", [STINT_OUTPUT] = "output",   [STINT_PIDS] = "pids",
	[STINT_DISK] = "disk",     [STINT_SYSCALL] = "syscall", [STINT_CANCELLED] = "cancelled",
	[STINT_WRONG] = "wrong",   [STINT_FAILED] = "failed",   [STINT_SKIPPED] = "skipped",
};

static const char *const enforcer_names[] = {
	[STINT_BY_BPF] = "bpf",         [STINT_BY_INIT] = "init",
	[STINT_BY_CGROUP1] = "cgroup1", [STINT_BY_CGROUP2] = "cgroup2",
	[STINT_BY_RLIMIT] = "rlimit",   [STINT_BY_AFFINITY] = "affinity",
};

const char *report_verdict_name(enum stint_verdict verdict)
{
	return (size_t)verdict < LENGTH(verdict_names) ? verdict_names[verdict] : NULL;
}

const char *report_enforcer_name(enum stint_enforcer enforcer)
{
	return (size_t)enforcer < LENGTH(enforcer_names) ? enforcer_names[enforcer] : NULL;
}

static int64_t *figure(const struct stint_report *report, size_t index)
{
	return (int64_t *)((const char *)report + figures[index]);
}

void report_init(struct stint_report *report)
{
	*report = (struct stint_report)STINT_INIT(
		stint_report, .verdict = STINT_ERROR, .exit_code = STINT_UNKNOWN,
		.signal = STINT_UNKNOWN, .exit_status = STATUS_ERROR,
		.frequency.turbo = STINT_UNKNOWN);
	/* Every byte of STINT_UNKNOWN is this. */
	memset(&report->total, UINT8_MAX, sizeof report->total);
	for (size_t i = 0; i < LENGTH(figures); i++)
		*figure(report, i) = STINT_UNKNOWN;
}

static void release_own(struct stint_report *report)
{
	strv_free(&report->command);
	free(report->message);
	free(report->hint);
	free(report->placement.cpus);
	free(report->placement.nodes);
	free(report->denied);
	free(report->processes);
	free(report->threads);
	free(report->recording.note);
}

/* A judge's report has no judges of its own. */
static void release_judge(struct stint_report *judge)
{
	if (judge)
		release_own(judge);
	free(judge);
}

void report_release(struct stint_report *report)
{
	if (!report)
		return;
	release_own(report);
	release_judge(report->checker);
	release_judge(report->interactor);
	report_init(report);
}

void report_decide(struct stint_report *report, enum stint_verdict verdict, int exit_status,
		   const char *format, ...)
{
	char *old = report->message;
	va_list arguments;

	report->verdict = verdict;
	report->exit_status = exit_status;
	va_start(arguments, format);
	if (vasprintf(&report->message, format, arguments) < 0)
		report->message = NULL;
	va_end(arguments);
	free(old);
}

static void pack_array(struct buffer *to, const void *array, size_t count, size_t size)
{
	buffer_put_u64(to, count);
	buffer_put(to, array, count * size);
}

static void pack_own(const struct stint_report *report, struct buffer *to)
{
	const struct stint_enforced_by *by = &report->enforced_by;
	const int64_t small[] = {
		report->verdict,
		report->exit_code,
		report->signal,
		report->exit_status,
		report->placement.exclusive,
		report->placement.reserved,
		report->frequency.turbo,
		report->sched.measured,
		report->sched.disturbed,
		by->time,
		by->cpu_time,
		by->memory,
		by->pids,
		by->cpus,
	};

	buffer_put(to, small, sizeof small);
	for (size_t i = 0; i < LENGTH(figures); i++)
		buffer_put(to, figure(report, i), sizeof(int64_t));
	buffer_put_strv(to, strv_const(report->command));
	buffer_put_string(to, report->message);
	buffer_put_string(to, report->hint);
	pack_array(to, report->placement.cpus, report->placement.cpu_count, sizeof(int));
	pack_array(to, report->placement.nodes, report->placement.node_count, sizeof(int));
	pack_array(to, report->processes, report->process_count, sizeof(struct stint_life));
	pack_array(to, report->threads, report->thread_count, sizeof(struct stint_life));
	buffer_put(to, &report->total, sizeof report->total);
	buffer_put(to, report->frequency.governor, sizeof report->frequency.governor);
	buffer_put_string(to, report->recording.note);
	buffer_put(to, report->denied,
		   (size_t)MAX(report->denied_count, 0) * sizeof *report->denied);
}

void report_pack(const struct stint_report *report, struct buffer *to)
{
	const struct stint_report *judges[] = {report->checker, report->interactor};

	pack_own(report, to);
	buffer_put_u64(to, report->ended_first);
	for (size_t i = 0; i < LENGTH(judges); i++) {
		buffer_put_u64(to, judges[i] != NULL);
		if (judges[i])
			pack_own(judges[i], to);
	}
}

static int unpack_within(struct reader *from, int64_t min, int64_t max)
{
	int64_t value = (int64_t)reader_u64(from);

	if (value < min || value > max)
		from->failed = true;
	return from->failed ? 0 : (int)value;
}

static enum stint_enforcer unpack_enforcer(struct reader *from)
{
	return unpack_within(from, 0, LENGTH(enforcer_names) - 1);
}

static void unpack_numbers(struct reader *from, struct stint_report *report)
{
	report->verdict = unpack_within(from, 0, LENGTH(verdict_names) - 1);
	report->exit_code = unpack_within(from, STINT_UNKNOWN, UINT8_MAX);
	report->signal = unpack_within(from, STINT_UNKNOWN, INT8_MAX);
	report->exit_status = unpack_within(from, 0, UINT8_MAX);
	report->placement.exclusive = unpack_within(from, false, true);
	report->placement.reserved = unpack_within(from, false, true);
	report->frequency.turbo = unpack_within(from, STINT_UNKNOWN, true);
	report->sched.measured = unpack_within(from, false, true);
	report->sched.disturbed = unpack_within(from, false, true);
	report->enforced_by.time = unpack_enforcer(from);
	report->enforced_by.cpu_time = unpack_enforcer(from);
	report->enforced_by.memory = unpack_enforcer(from);
	report->enforced_by.pids = unpack_enforcer(from);
	report->enforced_by.cpus = unpack_enforcer(from);
	for (size_t i = 0; i < LENGTH(figures); i++)
		reader_copy(from, figure(report, i), sizeof(int64_t));
}

/* Passes on a copy of something; a copy that could not be made fails the reader. */
static void *copied(struct reader *from, void *copy)
{
	if (!copy)
		from->failed = true;
	return copy;
}

static char *unpack_text(struct reader *from)
{
	const char *text = reader_string(from);

	return text ? copied(from, strdup(text)) : NULL;
}

static void *unpack_array(struct reader *from, size_t count, size_t size)
{
	void *array;

	if (count == 0)
		return NULL;
	array = copied(from, count <= from->left / size ? calloc(count, size) : NULL);
	if (array)
		reader_copy(from, array, count * size);
	return array;
}

static int *unpack_members(struct reader *from, size_t *ret_count)
{
	int *members;

	*ret_count = (size_t)unpack_within(from, 0, CPU_SETSIZE);
	members = unpack_array(from, *ret_count, sizeof *members);
	for (size_t i = 0; members && i < *ret_count; i++)
		if (members[i] < 0 || members[i] >= CPU_SETSIZE)
			from->failed = true;
	return members;
}

static void check_name(struct reader *from, const char *name, size_t size)
{
	if (!memchr(name, '\0', size))
		from->failed = true;
}

static void unpack_denials(struct reader *from, struct stint_report *report)
{
	size_t count = (size_t)MAX(report->denied_count, 0);

	report->denied = unpack_array(from, count, sizeof *report->denied);
	for (size_t i = 0; report->denied && i < count; i++)
		check_name(from, report->denied[i].name, sizeof report->denied[i].name);
}

/* So that sums and multiples of them do not overflow. */
static void check_figures(struct reader *from, const void *numbers, size_t size)
{
	for (size_t at = 0; at < size; at += sizeof(int64_t)) {
		int64_t number;

		memcpy(&number, (const char *)numbers + at, sizeof number);
		from->failed |= number < INT64_MIN / 64 || number > INT64_MAX / 64;
	}
}

static struct stint_life *unpack_lives(struct reader *from, size_t *ret_count)
{
	struct stint_life *lives;

	*ret_count = (size_t)unpack_within(from, 0, INT_MAX);
	lives = unpack_array(from, *ret_count, sizeof *lives);
	for (size_t i = 0; lives && i < *ret_count; i++) {
		check_name(from, lives[i].name, sizeof lives[i].name);
		check_figures(from, (int64_t[]){lives[i].born_ns, lives[i].life_ns},
			      2 * sizeof(int64_t));
		check_figures(from, &lives[i].account, sizeof lives[i].account);
	}
	return lives;
}

static void unpack_own(struct reader *from, struct stint_report *report)
{
	AUTO_FREE const char **command = NULL;

	report_init(report);
	unpack_numbers(from, report);
	command = reader_strv(from);
	report->command = command ? copied(from, strv_copy(command)) : NULL;
	report->message = unpack_text(from);
	report->hint = unpack_text(from);
	report->placement.cpus = unpack_members(from, &report->placement.cpu_count);
	report->placement.nodes = unpack_members(from, &report->placement.node_count);
	report->processes = unpack_lives(from, &report->process_count);
	report->threads = unpack_lives(from, &report->thread_count);
	from->failed |= report->process_count > report->thread_count;
	reader_copy(from, &report->total, sizeof report->total);
	check_figures(from, &report->total, sizeof report->total);
	reader_copy(from, report->frequency.governor, sizeof report->frequency.governor);
	check_name(from, report->frequency.governor, sizeof report->frequency.governor);
	report->recording.note = unpack_text(from);
	unpack_denials(from, report);
}

static struct stint_report *unpack_judge(struct reader *from)
{
	struct stint_report *judge =
		unpack_within(from, false, true) ? copied(from, malloc(sizeof *judge)) : NULL;

	if (judge)
		unpack_own(from, judge);
	return judge;
}

int report_unpack(struct reader *from, struct stint_report *ret)
{
	struct stint_report report;

	unpack_own(from, &report);
	report.ended_first = unpack_within(from, STINT_NEITHER, STINT_INTERACTOR);
	report.checker = unpack_judge(from);
	report.interactor = unpack_judge(from);
	if (from->failed) {
		report_release(&report);
		return error_set(EBADMSG, "malformed report");
	}
	*ret = report;
	return 0;
}
