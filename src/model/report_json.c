#include "base/json.h"
#include "base/strv.h"
#include "model/report.h"

#define SCHEMA 1

static void put_answer(struct buffer *to, const char *key, bool known, bool value)
{
	if (known)
		json_put_bool(to, key, value);
	else
		json_put_null(to, key);
}

static void put_ending(struct buffer *to, const struct stint_report *report)
{
	json_begin(to, "command", '[');
	FOR_EACH_STRING (word, report->command)
		json_put_text(to, NULL, *word);
	json_end(to, ']');
	json_put_text(to, "verdict", report_verdict_name(report->verdict));
	json_put_figure(to, "exit_code", report->exit_code);
	json_put_figure(to, "signal", report->signal);
	json_put_text(to, "message", report->message);
	json_put_text(to, "hint", report->hint);
}

static void put_costs(struct buffer *to, const struct stint_report *report)
{
	json_put_figure(to, "started_ns", report->started_ns);
	json_put_figure(to, "wall_ns", report->wall_ns);
	json_put_figure(to, "setup_ns", report->setup_ns);
	json_put_figure(to, "queued_ns", report->queued_ns);
	json_put_figure(to, "cpu_ns", report->cpu_ns);
	json_put_figure(to, "user_ns", report->user_ns);
	json_put_figure(to, "system_ns", report->system_ns);
	json_begin(to, "memory", '{');
	json_put_figure(to, "peak_bytes", report->memory.peak_bytes);
	json_put_figure(to, "peak_rss_bytes", report->memory.peak_rss_bytes);
	json_put_figure(to, "oom_kills", report->memory.oom_kills);
	json_end(to, '}');
}

static void put_members(struct buffer *to, const char *key, const int *members, size_t count)
{
	if (count == 0) {
		json_put_null(to, key);
		return;
	}
	json_begin(to, key, '[');
	for (size_t i = 0; i < count; i++)
		json_put_figure(to, NULL, members[i]);
	json_end(to, ']');
}

static void put_placement(struct buffer *to, const struct stint_placement *placement)
{
	json_begin(to, "placement", '{');
	put_members(to, "cpus", placement->cpus, placement->cpu_count);
	put_members(to, "nodes", placement->nodes, placement->node_count);
	put_answer(to, "exclusive", placement->cpu_count > 0, placement->exclusive);
	put_answer(to, "reserved", placement->cpu_count > 0, placement->reserved);
	json_end(to, '}');
}

static void put_sched(struct buffer *to, const struct stint_sched *sched)
{
	json_begin(to, "sched", '{');
	json_put_figure(to, "running_ns", sched->running_ns);
	json_put_figure(to, "waiting_ns", sched->waiting_ns);
	json_put_figure(to, "blocked_ns", sched->blocked_ns);
	json_put_figure(to, "foreign_ns", sched->foreign_ns);
	json_put_figure(to, "switches", sched->switches);
	json_put_figure(to, "preemptions", sched->preemptions);
	json_put_figure(to, "migrations", sched->migrations);
	put_answer(to, "disturbed", sched->measured, sched->disturbed);
	json_end(to, '}');
}

static void put_interference(struct buffer *to, const struct stint_sched *sched)
{
	json_begin(to, "interference", '{');
	json_put_figure(to, "tasks_ns", sched->tasks_ns);
	json_put_figure(to, "interrupts_ns", sched->interrupts_ns);
	json_put_figure(to, "hypervisor_ns", sched->hypervisor_ns);
	json_put_figure(to, "siblings_ns", sched->siblings_ns);
	json_end(to, '}');
}

static void put_account(struct buffer *to, const struct stint_account *account)
{
	json_put_figure(to, "running_ns", account->running_ns);
	json_put_figure(to, "waiting_ns", account->waiting_ns);
	json_put_figure(to, "sleeping_ns", account->sleeping_ns);
	json_put_figure(to, "io_ns", account->io_ns);
	json_put_figure(to, "switches", account->switches);
	json_put_figure(to, "preemptions", account->preemptions);
	json_put_figure(to, "migrations", account->migrations);
	json_put_figure(to, "minor_faults", account->minor_faults);
	json_put_figure(to, "major_faults", account->major_faults);
	json_begin(to, "latency", '[');
	for (size_t i = 0, count = account_buckets(account); i < count; i++)
		json_put_figure(to, NULL, account->latency[i]);
	json_end(to, ']');
}

static void put_lives(struct buffer *to, const char *key, const struct stint_life *lives,
		      size_t count, bool threads)
{
	if (count == 0) {
		json_put_null(to, key);
		return;
	}
	json_begin(to, key, '[');
	for (const struct stint_life *life = lives; life < lives + count; life++) {
		json_begin(to, NULL, '{');
		json_put_figure(to, "pid", life->pid);
		json_put_figure(to, threads ? "tid" : "parent", threads ? life->tid : life->parent);
		json_put_text(to, "name", life->name);
		json_put_figure(to, "born_ns", life->born_ns);
		json_put_figure(to, "life_ns", life->life_ns);
		put_account(to, &life->account);
		json_end(to, '}');
	}
	json_end(to, ']');
}

static void put_tree(struct buffer *to, const struct stint_report *report)
{
	if (report->total.running_ns < 0) {
		json_put_null(to, "total");
	} else {
		json_begin(to, "total", '{');
		put_account(to, &report->total);
		json_end(to, '}');
	}
	put_lives(to, "processes", report->processes, report->process_count, false);
	put_lives(to, "threads", report->threads, report->thread_count, true);
	json_put_figure(to, "unlisted_threads", report->unlisted_threads);
}

static void put_processor(struct buffer *to, const struct stint_report *report)
{
	const struct stint_frequency *frequency = &report->frequency;

	json_begin(to, "counters", '{');
	json_put_figure(to, "cycles", report->counters.cycles);
	json_put_figure(to, "instructions", report->counters.instructions);
	json_put_figure(to, "cache_misses", report->counters.cache_misses);
	json_put_figure(to, "branch_misses", report->counters.branch_misses);
	json_end(to, '}');
	json_begin(to, "frequency", '{');
	json_put_text(to, "governor", *frequency->governor ? frequency->governor : NULL);
	put_answer(to, "turbo", frequency->turbo >= 0, frequency->turbo);
	json_end(to, '}');
}

static void put_recording(struct buffer *to, const struct stint_recording *recording)
{
	if (recording->events < 0 && recording->samples < 0)
		return;
	json_begin(to, "recording", '{');
	json_put_figure(to, "events", recording->events);
	json_put_figure(to, "lost_events", recording->lost_events);
	json_put_figure(to, "samples", recording->samples);
	json_put_figure(to, "lost_samples", recording->lost_samples);
	json_put_text(to, "note", recording->note);
	json_end(to, '}');
}

static void put_denied(struct buffer *to, const struct stint_report *report)
{
	if (report->denied_count < 0) {
		json_put_null(to, "denied");
		return;
	}
	json_begin(to, "denied", '{');
	for (int64_t i = 0; i < report->denied_count; i++)
		json_put_figure(to, report->denied[i].name, (int64_t)report->denied[i].count);
	json_end(to, '}');
}

static void put_enforcers(struct buffer *to, const struct stint_enforced_by *by)
{
	json_begin(to, "enforced_by", '{');
	json_put_text(to, "time", report_enforcer_name(by->time));
	json_put_text(to, "cpu_time", report_enforcer_name(by->cpu_time));
	json_put_text(to, "memory", report_enforcer_name(by->memory));
	json_put_text(to, "pids", report_enforcer_name(by->pids));
	json_put_text(to, "cpus", report_enforcer_name(by->cpus));
	json_end(to, '}');
}

static void put_run(struct buffer *to, const struct stint_report *report)
{
	put_ending(to, report);
	put_costs(to, report);
	put_placement(to, &report->placement);
	put_sched(to, &report->sched);
	put_denied(to, report);
	put_enforcers(to, &report->enforced_by);
	put_interference(to, &report->sched);
	put_processor(to, report);
	put_tree(to, report);
	put_recording(to, &report->recording);
}

static void put_judge(struct buffer *to, const char *key, const struct stint_report *judge)
{
	if (!judge)
		return;
	json_begin(to, key, '{');
	put_run(to, judge);
	json_end(to, '}');
}

int report_json(const struct stint_report *report, char **ret)
{
	AUTO_BUFFER struct buffer json = {0};
	int r;

	json_begin(&json, NULL, '{');
	json_put_figure(&json, "schema", SCHEMA);
	put_run(&json, report);
	put_judge(&json, "checker", report->checker);
	put_judge(&json, "interactor", report->interactor);
	if (report->ended_first != STINT_NEITHER)
		json_put_text(&json, "ended_first",
			      report->ended_first == STINT_PROGRAM ? "program" : "interactor");
	json_end(&json, '}');
	r = buffer_check(&json);
	if (r >= 0)
		*ret = pointer_take(&json.data);
	return r;
}
