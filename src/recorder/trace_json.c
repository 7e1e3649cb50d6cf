/* A timeline in Chrome's trace event format, with one event on each line. */
#include <inttypes.h>
#include <stdio.h>

#include "base/json.h"
#include "base/text.h"
#include "recorder/timeline.h"

/* The CPUs are the threads of a process that does not exist. No real id is this high. */
#define CPUS_PID 5000000

struct track {
	int pid, tid;
};

/* There are up to a million of these in a file, for which printf would be most of the cost. */
static void put_literal(struct buffer *to, const char *text)
{
	buffer_put(to, text, strlen(text));
}

static void put_decimal(struct buffer *to, const char *before, uint64_t value, int decimals)
{
	char digits[24], *at = digits + sizeof digits;

	for (int place = -decimals; value > 0 || place <= 0; place++, value /= 10) {
		if (place == 0 && decimals > 0)
			*--at = '.';
		*--at = (char)('0' + value % 10);
	}
	put_literal(to, before);
	buffer_put(to, at, digits + sizeof digits - at);
}

static void put_microseconds(struct buffer *to, const char *before, int64_t ns)
{
	put_decimal(to, before, ns, 3);
}

/* Up to the value of its name. */
static void begin_event(struct sink *sink, const char *phase, struct track track, int64_t at)
{
	struct buffer *to = &sink->text;

	sink_relieve(sink);
	put_literal(to, ",\n{\"ph\":\"");
	put_literal(to, phase);
	put_decimal(to, "\",\"pid\":", track.pid, 0);
	put_decimal(to, ",\"tid\":", track.tid, 0);
	put_microseconds(to, ",\"ts\":", at);
	put_literal(to, ",\"name\":");
}

static struct track track_of_thread(const struct strand *thread)
{
	return (struct track){thread->pid, thread->tid};
}

static struct track track_of_cpu(uint32_t cpu)
{
	return (struct track){CPUS_PID, CPUS_PID + 1 + (int)cpu};
}

static void put_named(struct sink *sink, const char *phase, struct track track, int64_t at,
		      const char *event, const char *name)
{
	begin_event(sink, phase, track, at);
	buffer_printf(&sink->text, "\"%s\",%s\"args\":{\"name\":", event,
		      streq(phase, "i") ? "\"s\":\"t\"," : "");
	text_put_json(&sink->text, name);
	put_literal(&sink->text, "}}");
}

static void put_birth(struct sink *sink, const struct strand *creator, const struct strand *thread)
{
	begin_event(sink, "i", track_of_thread(creator), thread->born);
	buffer_printf(&sink->text, "\"%s\",\"s\":\"t\",\"args\":{\"child\":%d}}",
		      thread->pid == creator->pid ? "new thread" : "fork", thread->tid);
}

/* An arrow from the slice in which a thread was made, to its own first one. */
static void put_arrow(struct sink *sink, const struct strand *creator, const struct strand *thread,
		      size_t id)
{
	begin_event(sink, "s", track_of_thread(creator), thread->born);
	buffer_printf(&sink->text, "\"birth\",\"cat\":\"birth\",\"id\":%zu}", id);
	begin_event(sink, "f", track_of_thread(thread), thread->born + 1);
	buffer_printf(&sink->text, "\"birth\",\"cat\":\"birth\",\"id\":%zu,\"bp\":\"e\"}", id);
}

static void put_threads(const struct timeline *timeline, struct sink *sink)
{
	for (size_t i = 0; i < timeline->thread_count; i++) {
		const struct strand *thread = timeline_thread(timeline, i), *creator;

		if (!thread)
			continue;
		if (thread->leader == i)
			put_named(sink, "M", track_of_thread(thread), 0, "process_name",
				  thread->name);
		put_named(sink, "M", track_of_thread(thread), 0, "thread_name", thread->name);
		creator = timeline_thread(timeline, thread->creator);
		if (!creator || creator == thread)
			continue;
		put_birth(sink, creator, thread);
		if (thread->born < timeline->length)
			put_arrow(sink, creator, thread, i);
	}
	for (const struct exec *exec = timeline->execs;
	     exec < timeline->execs + timeline->exec_count; exec++)
		put_named(sink, "i", track_of_thread(&timeline->threads[exec->thread]), exec->at,
			  "exec", exec->name);
}

/* Of a slice that is not merged. */
static const char *activity_of(const struct slice *slice)
{
	int activity = 0;

	while (activity < ACTIVITIES - 1 && !slice->spent[activity])
		activity++;
	return activity_names[activity];
}

static void put_sums(struct buffer *to, const struct slice *slice)
{
	static const char *const keys[ACTIVITIES] = {
		[ACTIVITY_RUNNING] = ",\"running_ns\":",   [ACTIVITY_WAITING] = ",\"waiting_ns\":",
		[ACTIVITY_FOREIGN] = ",\"foreign_ns\":",   [ACTIVITY_IO] = ",\"io_ns\":",
		[ACTIVITY_SLEEPING] = ",\"sleeping_ns\":",
	};

	put_decimal(to, ",\"args\":{\"slices\":", slice->merged, 0);
	for (int i = 0; i < ACTIVITIES; i++)
		if (slice->spent[i])
			put_decimal(to, keys[i], slice->spent[i], 0);
	put_literal(to, "}");
}

static void put_slice(const struct timeline *timeline, const struct slice *slice, struct sink *sink)
{
	const bool on_cpu = slice->lane < FIRST_THREAD_LANE;
	const struct strand *runner =
		on_cpu && slice->merged == 1 ? timeline_thread(timeline, slice->partner) : NULL;
	struct buffer *to = &sink->text;

	begin_event(sink, "X",
		    on_cpu ? track_of_cpu(slice->lane)
			   : track_of_thread(&timeline->threads[slice->lane - FIRST_THREAD_LANE]),
		    slice->from);
	if (runner) {
		text_put_json(to, runner->name);
	} else {
		put_literal(to, "\"");
		put_literal(to, slice->merged > 1 ? "merged" : activity_of(slice));
		put_literal(to, "\"");
	}
	/* A viewer's rounding must not make it overlap the next. */
	put_microseconds(to, ",\"dur\":", slice->to - slice->from - 1);
	if (slice->merged > 1) {
		put_sums(to, slice);
	} else if (runner || (!on_cpu && slice->partner != NO_PARTNER)) {
		put_decimal(to, runner ? ",\"args\":{\"tid\":" : ",\"args\":{\"cpu\":",
			    runner ? (uint32_t)runner->tid : slice->partner, 0);
		put_literal(to, "}");
	}
	put_literal(to, "}");
}

static void put_announcement(struct sink *sink, int64_t at, const char *text)
{
	begin_event(sink, "i", (struct track){CPUS_PID, CPUS_PID}, at);
	text_put_json(&sink->text, text);
	put_literal(&sink->text, ",\"s\":\"g\"}");
}

static void put_facts(const struct timeline *timeline, const struct recording_order *order,
		      const struct recording_end *end, struct buffer *to)
{
	json_begin(to, "otherData", '{');
	json_put_text(to, "command", order->title);
	json_put_figure(to, "started_ns", (int64_t)end->started_ns);
	json_put_figure(to, "wall_ns", timeline->length);
	json_put_text(to, "killed_for", *end->killed_for ? end->killed_for : NULL);
	json_put_figure(to, "events", (int64_t)timeline->events);
	json_put_figure(to, "lost_events", (int64_t)end->lost_events);
	json_put_figure(to, "merged_up_to_ns", timeline->grain);
	json_put_figure(to, "threads_left_out", (int64_t)timeline->threads_left_out);
	json_put_figure(to, "execs_left_out", (int64_t)timeline->execs_left_out);
	json_end(to, '}');
}

void timeline_write_json(const struct timeline *timeline, const struct recording_order *order,
			 const struct recording_end *end, struct sink *sink)
{
	char text[64];

	buffer_printf(&sink->text,
		      "{\"traceEvents\":[\n{\"ph\":\"M\",\"pid\":%d,\"tid\":%d,\"ts\":0,"
		      "\"name\":\"process_name\",\"args\":{\"name\":\"CPUs\"}}",
		      CPUS_PID, CPUS_PID);
	FOR_EACH_CPU (cpu, &order->cpus) {
		snprintf(text, sizeof text, "CPU %d", cpu);
		put_named(sink, "M", track_of_cpu(cpu), 0, "thread_name", text);
	}
	for (size_t i = 0; i < timeline->slice_count; i++)
		put_slice(timeline, &timeline->slices[i], sink);
	put_threads(timeline, sink);
	for (size_t i = 0; i < timeline->remarks.count; i++)
		put_announcement(sink, 0, timeline->remarks.lines[i]);
	snprintf(text, sizeof text, "killed: %s", end->killed_for);
	put_announcement(sink, timeline->length, *end->killed_for ? text : "end");
	put_literal(&sink->text, "\n]");
	put_facts(timeline, order, end, &sink->text);
	put_literal(&sink->text, "}\n");
}
