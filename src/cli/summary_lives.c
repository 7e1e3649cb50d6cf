#include "cli/summary_lives.h"

#include <inttypes.h>
#include <stdio.h>

#include "base/text.h"
#include "base/units.h"
#include "model/sched.h"

#define ROWS_MAX 24
#define THREAD_ROWS_MAX 8
#define BAR_WIDTH 32

static void put_time(struct buffer *to, int64_t ns)
{
	buffer_printf(to, " %8s", ns > 0 ? DURATION(ns) : "-");
}

/* The name comes last, where its width upsets no column. */
static void put_row(struct buffer *to, const char *id, int64_t life_ns,
		    const struct stint_account *account, const char *indent, const char *name)
{
	buffer_printf(to, "\n  %7s", id);
	put_time(to, life_ns);
	put_time(to, account->running_ns);
	put_time(to, account->waiting_ns);
	put_time(to, account->sleeping_ns);
	put_time(to, account->io_ns);
	buffer_printf(to, " %8" PRId64 " %5" PRId64 " %7" PRId64 "  %s", account->switches,
		      account->migrations, account->minor_faults + account->major_faults, indent);
	text_put_escaped(to, name);
}

static void put_life(struct buffer *to, const struct stint_life *life, const char *indent)
{
	char id[16];

	snprintf(id, sizeof id, "%d", life->tid);
	put_row(to, id, life->life_ns, &life->account, indent, life->name);
}

static bool belongs(const struct stint_life *life, const struct stint_life *process)
{
	return !process || (life->pid == process->pid && life->born_ns >= process->born_ns &&
			    life->born_ns <= process->born_ns + process->life_ns);
}

static bool ran_longer(const struct stint_life *one, const struct stint_life *other)
{
	return one->account.running_ns > other->account.running_ns ||
	       (one->account.running_ns == other->account.running_ns && one < other);
}

/* The last of so many that ran the longest, of a process's threads or else of all. */
static const struct stint_life *last_of_busiest(const struct stint_life *lives, size_t count,
						const struct stint_life *process, size_t most)
{
	const struct stint_life *last = NULL;

	while (most-- > 0) {
		const struct stint_life *next = NULL;

		for (const struct stint_life *life = lives; life < lives + count; life++)
			if (belongs(life, process) && (!last || ran_longer(last, life)) &&
			    (!next || ran_longer(life, next)))
				next = life;
		last = next ?: last;
	}
	return last;
}

static void put_threads(struct buffer *to, const struct stint_report *report,
			const struct stint_life *process)
{
	const struct stint_life *threads = report->threads, *end = threads + report->thread_count;
	const struct stint_life *last =
		last_of_busiest(threads, report->thread_count, process, THREAD_ROWS_MAX);
	size_t count = 0;

	for (const struct stint_life *thread = threads; thread < end; thread++)
		count += belongs(thread, process);
	for (const struct stint_life *thread = threads; count > 1 && thread < end; thread++)
		if (belongs(thread, process) && !ran_longer(last, thread))
			put_life(to, thread, "  thread ");
	if (count > THREAD_ROWS_MAX)
		buffer_printf(to, "\n          and %zu threads that ran less",
			      count - THREAD_ROWS_MAX);
}

static void put_table(struct buffer *to, const struct stint_report *report)
{
	const struct stint_life *processes = report->processes;
	const size_t count = report->process_count;
	const struct stint_life *last = last_of_busiest(processes, count, NULL, ROWS_MAX);

	buffer_printf(
		to,
		"\n\n       id     life  running  waiting sleeping      I/O switches moves  faults  name");
	for (const struct stint_life *process = processes; process < processes + count; process++)
		if (!ran_longer(last, process)) {
			put_life(to, process, "");
			put_threads(to, report, process);
		}
	if (count > ROWS_MAX)
		buffer_printf(to, "\n          and %zu processes that ran less; see --report",
			      count - ROWS_MAX);
	if (report->unlisted_threads > 0)
		buffer_printf(to,
			      "\n          and %" PRId64 " later threads, which only the total has",
			      report->unlisted_threads);
	if (report->total.running_ns >= 0 && (count > 1 || report->unlisted_threads > 0))
		put_row(to, "total", report->wall_ns, &report->total, "", "");
}

static void put_latency(struct buffer *to, const struct stint_account *total)
{
	static const char bar[BAR_WIDTH + 1] = "################################";
	const size_t count = account_buckets(total);
	size_t first = 0;
	int64_t most = 0;

	if (count == 0)
		return;
	while (total->latency[first] <= 0)
		first++;
	for (size_t i = first; i < count; i++)
		most = MAX(most, total->latency[i]);
	buffer_printf(to, "\n\n  waits for a CPU");
	for (size_t i = first; i < count; i++) {
		const bool last = i == STINT_LATENCY_BUCKETS - 1;
		const int64_t waits = total->latency[i];

		buffer_printf(to, "\n  %5s %8s %9" PRId64, last ? "from" : "below",
			      DURATION(STINT_USEC << (i - last)), waits);
		if (waits > 0)
			buffer_printf(to, " %.*s", (int)MAX(waits * BAR_WIDTH / most, 1), bar);
	}
}

void summary_put_lives(struct buffer *to, const struct stint_report *report)
{
	if (report->process_count == 0)
		return;
	put_table(to, report);
	put_latency(to, &report->total);
}
