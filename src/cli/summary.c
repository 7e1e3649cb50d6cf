#include "cli/summary.h"

#include <inttypes.h>

#include "base/cpus.h"
#include "base/io.h"
#include "base/strv.h"
#include "base/text.h"
#include "base/units.h"
#include "base/words.h"
#include "cli/output.h"
#include "cli/summary_lives.h"
#include "model/report.h"

#define LINE_DENIALS_MAX 4

/* A list that is being written. It starts with its first item, and so may leave no trace. */
struct list {
	struct buffer *to;
	const char *start;
	size_t count;
};

static struct buffer *next_item(struct list *list)
{
	buffer_printf(list->to, "%s", list->count++ ? ", " : list->start);
	return list->to;
}

static void put_duration(struct list *list, const char *name, int64_t ns)
{
	if (ns >= 0)
		buffer_printf(next_item(list), "%s %s", name, DURATION(ns));
}

static void put_size(struct list *list, const char *name, int64_t bytes)
{
	if (bytes >= 0)
		buffer_printf(next_item(list), "%s %s", name, SIZE(bytes));
}

static void put_count(struct list *list, const char *name, int64_t count)
{
	if (count >= 0)
		buffer_printf(next_item(list), "%s %" PRId64, name, count);
}

static void put_word(struct list *list, const char *word, bool applies)
{
	if (applies)
		buffer_printf(next_item(list), "%s", word);
}

static void put_members(struct list *list, const char *noun, const int *members, size_t count)
{
	char text[CPUS_TEXT_MAX];
	cpu_set_t set;

	CPU_ZERO(&set);
	for (size_t i = 0; i < count; i++)
		CPU_SET(members[i], &set);
	if (count > 0)
		buffer_printf(next_item(list), "%s%s %s", noun, count > 1 ? "s" : "",
			      cpus_format(&set, text));
}

static void put_denials(struct list *list, const struct stint_report *report, int64_t most)
{
	for (int64_t i = 0; i < MIN(report->denied_count, most); i++) {
		text_put_escaped(next_item(list), report->denied[i].name);
		if (report->denied[i].count > 1)
			buffer_printf(list->to, " x%" PRIu64, report->denied[i].count);
	}
	if (report->denied_count > most)
		buffer_printf(list->to, " and %" PRId64 " more", report->denied_count - most);
}

static void put_enforcer(struct list *list, const char *limit, enum stint_enforcer by)
{
	if (by != STINT_BY_NOTHING)
		buffer_printf(next_item(list), "%s by %s", limit, report_enforcer_name(by));
}

static void put_unenforced(struct list *list, const struct stint_enforced_by *by)
{
	put_word(list, "memory", by->memory == STINT_BY_NOTHING);
	put_word(list, "pids", by->pids == STINT_BY_NOTHING);
	put_word(list, "CPUs", by->cpus == STINT_BY_NOTHING);
}

static void put_unmeasured(struct list *list, const struct stint_report *report)
{
	put_word(list, "CPU time", report->cpu_ns < 0);
	put_word(list, "memory", report->memory.peak_rss_bytes < 0);
	put_word(list, "scheduling", !report->sched.measured);
	put_word(list, "denied calls", report->denied_count < 0);
}

/* What the host could not give. Each list goes after its start. */
static void put_gaps(struct buffer *to, const struct stint_report *report,
		     const char *unenforced_start, const char *unmeasured_start)
{
	struct list unenforced = {to, unenforced_start, 0}, unmeasured = {to, unmeasured_start, 0};

	put_unenforced(&unenforced, &report->enforced_by);
	put_unmeasured(&unmeasured, report);
	if (unenforced.count > 0 || report->cpu_ns < 0 || !report->sched.measured)
		buffer_printf(to, " (see \"stint host\")");
}

static void put_losses(struct list *list, const struct stint_recording *recording)
{
	put_count(list, "lost events", recording->lost_events ?: STINT_UNKNOWN);
	put_count(list, "lost samples", recording->lost_samples ?: STINT_UNKNOWN);
}

static void put_brief(struct buffer *to, const struct stint_report *report)
{
	const struct stint_placement *placement = &report->placement;
	struct list costs = {to, "; ", 0};

	put_duration(&costs, "wall", report->wall_ns);
	put_duration(&costs, "CPU", report->cpu_ns);
	put_size(&costs, "peak RSS", report->memory.peak_rss_bytes);
	put_members(&costs, "pinned to CPU", placement->cpus, placement->cpu_count);
	put_word(&costs, "shared", placement->cpu_count > 0 && !placement->exclusive);
	put_word(&costs, "disturbed", report->sched.measured && report->sched.disturbed);
	put_losses(&costs, &report->recording);
	put_denials(&(struct list){to, "; denied: ", 0}, report, LINE_DENIALS_MAX);
	put_gaps(to, report, "; not enforced: ", "; not measured: ");
}

static void put_times(struct buffer *to, const struct stint_report *report)
{
	struct list time = {to, "\n  time          ", 0}, cpu = {to, "\n  CPU           ", 0};

	put_duration(&time, "wall", report->wall_ns);
	put_duration(&time, "set-up", report->setup_ns);
	put_duration(&time, "queued", report->queued_ns);
	put_duration(&cpu, "total", report->cpu_ns);
	put_duration(&cpu, "user", report->user_ns);
	put_duration(&cpu, "system", report->system_ns);
}

static void put_memory(struct buffer *to, const struct stint_memory *memory)
{
	struct list row = {to, "\n  memory        ", 0};

	put_size(&row, "peak RSS", memory->peak_rss_bytes);
	put_size(&row, "with page cache", memory->peak_bytes);
	put_count(&row, "OOM kills", memory->oom_kills);
}

static void put_placement(struct buffer *to, const struct stint_placement *placement)
{
	struct list row = {to, "\n  placement     ", 0};

	put_members(&row, "CPU", placement->cpus, placement->cpu_count);
	put_members(&row, "node", placement->nodes, placement->node_count);
	put_word(&row, placement->exclusive ? "exclusive" : "shared", placement->cpu_count > 0);
	put_word(&row, "reserved", placement->reserved);
}

static void put_sched(struct buffer *to, const struct stint_sched *sched)
{
	struct list threads = {to, "\n  threads       ", 0}, events = {to, "\n  scheduler     ", 0};
	struct list others = {to, "\n  interference  ", 0};

	put_duration(&threads, "running", sched->running_ns);
	put_duration(&threads, "waiting", sched->waiting_ns);
	put_duration(&threads, "blocked", sched->blocked_ns);
	put_count(&events, "switches", sched->switches);
	put_count(&events, "preemptions", sched->preemptions);
	put_count(&events, "migrations", sched->migrations);
	put_duration(&others, "other tasks", sched->tasks_ns);
	put_duration(&others, "interrupts", sched->interrupts_ns);
	put_duration(&others, "hypervisor", sched->hypervisor_ns);
	put_duration(&others, "SMT siblings", sched->siblings_ns);
	put_word(&others, "disturbed", sched->measured && sched->disturbed);
}

static void put_processor(struct buffer *to, const struct stint_report *report)
{
	struct list counters = {to, "\n  counters      ", 0}, clock = {to, "\n  frequency     ", 0};
	const struct stint_frequency *frequency = &report->frequency;

	put_count(&counters, "cycles", report->counters.cycles);
	put_count(&counters, "instructions", report->counters.instructions);
	put_count(&counters, "cache misses", report->counters.cache_misses);
	put_count(&counters, "branch misses", report->counters.branch_misses);
	if (*frequency->governor)
		text_put_escaped(next_item(&clock), frequency->governor);
	put_word(&clock, frequency->turbo ? "turbo on" : "turbo off", frequency->turbo >= 0);
}

static void put_recording(struct buffer *to, const struct stint_recording *recording)
{
	struct list row = {to, "\n  recorded      ", 0};

	put_count(&row, "events", recording->events);
	put_count(&row, "samples", recording->samples);
	put_losses(&row, recording);
}

static void put_enforcers(struct buffer *to, const struct stint_enforced_by *by)
{
	struct list row = {to, "\n  enforced      ", 0};

	put_enforcer(&row, "time", by->time);
	put_enforcer(&row, "CPU time", by->cpu_time);
	put_enforcer(&row, "memory", by->memory);
	put_enforcer(&row, "pids", by->pids);
	put_enforcer(&row, "CPUs", by->cpus);
}

static void put_judge(struct buffer *to, const char *start, const struct stint_report *judge)
{
	struct list row = {to, start, 0};

	if (!judge)
		return;
	put_word(&row, report_verdict_name(judge->verdict), true);
	put_duration(&row, "wall", judge->wall_ns);
	put_duration(&row, "CPU", judge->cpu_ns);
}

static void put_full(struct buffer *to, const struct stint_report *report)
{
	AUTO_BUFFER struct buffer line = {0};

	buffer_puts(to, "\n  command       ");
	text_put_escaped(to, words_join(strv_const(report->command), &line));
	put_times(to, report);
	put_memory(to, &report->memory);
	put_placement(to, &report->placement);
	put_sched(to, &report->sched);
	put_processor(to, report);
	put_recording(to, &report->recording);
	put_denials(&(struct list){to, "\n  denied        ", 0}, report, INT64_MAX);
	put_enforcers(to, &report->enforced_by);
	put_judge(to, "\n  interactor    ", report->interactor);
	if (report->ended_first != STINT_NEITHER)
		buffer_printf(to, ", ended %s",
			      report->ended_first == STINT_INTERACTOR ? "first" : "last");
	put_judge(to, "\n  checker       ", report->checker);
	put_gaps(to, report, "\n  not enforced  ", "\n  not measured  ");
	summary_put_lives(to, report);
}

void summary_format(const struct stint_report *report, enum summary_detail detail,
		    struct buffer *to)
{
	bool ran = report->wall_ns >= 0 && report->verdict != STINT_ERROR;

	if (detail == SUMMARY_QUIET && report->verdict != STINT_ERROR)
		return;
	buffer_printf(to, "stint: %s", report_verdict_name(report->verdict));
	if (report->message && report->verdict != STINT_OK) {
		buffer_printf(to, ": ");
		text_put_escaped(to, report->message);
	}
	if (ran && detail == SUMMARY_FULL)
		put_full(to, report);
	else if (ran)
		put_brief(to, report);
	buffer_printf(to, "\n");
	if (report->recording.note)
		output_put_line(to, report->recording.note);
	if (report->hint)
		output_put_line(to, report->hint);
}

void summary_print(const struct stint_report *report, enum summary_detail detail)
{
	AUTO_BUFFER struct buffer text = {0};

	summary_format(report, detail, &text);
	io_write_all(STDERR_FILENO, text.data, text.size);
}
