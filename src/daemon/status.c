/* Saying what runs and what has run: to its tenant, to root, and to the log. */
#include <inttypes.h>
#include <stdio.h>

#include "base/clock.h"
#include "base/io.h"
#include "base/json.h"
#include "base/strv.h"
#include "daemon/daemon.h"
#include "model/report.h"

/* Escaped, that still fits one write to a pipe, and one line of a journal. */
#define COMMAND_SHOWN_MAX 400

static void put_job(struct buffer *to, const struct booking *booking)
{
	const uid_t uid = booking->tenant->uid;
	char text[COMMAND_SHOWN_MAX + 1];
	size_t left = COMMAND_SHOWN_MAX;
	bool whole = true;

	snprintf(text, sizeof text, "%u-%" PRIu64, uid, booking->number);
	json_put_text(to, "id", text);
	json_put_figure(to, "uid", uid);
	json_begin(to, "command", '[');
	for (const char *const *word = booking->request->command; *word && whole; word++) {
		const size_t length = strnlen(*word, left + 1);

		whole = length < left;
		snprintf(text, sizeof text, "%.*s", (int)MIN(length, left), *word);
		json_put_text(to, NULL, text);
		left -= MIN(length + 1, left);
	}
	json_end(to, ']');
	json_put_bool(to, "command_cut", !whole);
	json_put_text(to, "cpus",
		      booking->grant
			      ? cpus_format(&booking->grant->site.cpus, (char[CPUS_TEXT_MAX]){0})
			      : NULL);
}

static void put_jobs(struct buffer *to, const struct tenant *tenant, const struct bookings *jobs)
{
	const struct booking *booking;
	size_t before = 0;

	TAILQ_FOREACH (booking, jobs, link) {
		json_begin(to, NULL, '{');
		put_job(to, booking);
		json_put_text(to, "state", booking->grant ? "running" : "queued");
		json_put_figure(to, "place",
				booking->grant ? STINT_UNKNOWN
					       : (int64_t)arbiter_place(tenant, before++));
		json_put_figure(to, "age_ns",
				(int64_t)(clock_now() - booking->run->received_ns -
					  booking->run->queued_ns));
		json_end(to, '}');
	}
}

static void put_list(struct buffer *to, const char *key, const char *const *list)
{
	if (!list) {
		json_put_null(to, key);
		return;
	}
	json_begin(to, key, '[');
	FOR_EACH_STRING (item, list)
		json_put_text(to, NULL, *item);
	json_end(to, ']');
}

static void put_quota(struct buffer *to, const struct quota *quota)
{
	json_begin(to, "quota", '{');
	json_put_figure(to, "cores", quota->cores);
	json_put_figure(to, "memory_bytes", (int64_t)quota->memory_bytes);
	json_put_figure(to, "pids", quota->pids);
	json_put_figure(to, "boxes", quota->boxes);
	json_put_figure(to, "queue", quota->queue);
	json_put_figure(to, "time_ns", (int64_t)quota->time_ns);
	json_put_bool(to, "net", quota->net);
	put_list(to, "policies", quota->policies);
	put_list(to, "devices", quota->devices);
	json_end(to, '}');
}

static bool may_see(const struct line *line, const struct tenant *tenant)
{
	return tenant == line->tenant || line->tenant->uid == 0;
}

void status_answer(struct line *line)
{
	const struct daemon *daemon = line->tenant->daemon;
	AUTO_BUFFER struct buffer json = {0};
	const struct tenant *tenant;

	json_begin(&json, NULL, '{');
	json_put_text(&json, "cpus", cpus_format(&daemon->cpus, (char[CPUS_TEXT_MAX]){0}));
	json_put_bool(&json, "reserved", daemon->reserved);
	put_quota(&json, &line->quota);
	json_begin(&json, "jobs", '[');
	LIST_FOREACH (tenant, &daemon->tenants, link)
		if (may_see(line, tenant)) {
			put_jobs(&json, tenant, &tenant->running);
			put_jobs(&json, tenant, &tenant->queue);
		}
	json_end(&json, ']');
	json_end(&json, '}');
	line_answer(line, SERVICE_STATUS, &json);
}

static struct booking *find_in(const struct bookings *jobs, uint64_t number)
{
	struct booking *booking;

	TAILQ_FOREACH (booking, jobs, link)
		if (booking->number == number)
			break;
	return booking;
}

/* Another's job and one that does not exist get the same answer. */
void status_cancel(struct line *line, struct reader *question)
{
	const uid_t uid = (uid_t)reader_at_most(question, UINT32_MAX);
	const uint64_t number = reader_u64(question);
	const struct tenant *tenant = tenant_find(line->tenant->daemon, uid);
	struct booking *booking = NULL;

	if (reader_finish(question) >= 0 && tenant && may_see(line, tenant))
		booking = find_in(&tenant->running, number) ?: find_in(&tenant->queue, number);
	if (!booking) {
		line_refuse(line,
			    error_set(ESRCH, "you have no job %u-%" PRIu64 "; see \"stint status\"",
				      uid, number));
		return;
	}
	booking_cancel(booking);
	line_answer(line, SERVICE_CANCEL, &(struct buffer){0});
}

void status_audit(const struct booking *booking, int result, const struct stint_report *report)
{
	AUTO_BUFFER struct buffer line = {0};
	struct kept_error failure = {0};
	char message[201];

	error_keep(&failure, result);
	snprintf(message, sizeof message, "%s", result < 0 ? error_message() : report->message ?: "");
	json_begin(&line, NULL, '{');
	json_put_figure(&line, "time", time(NULL));
	put_job(&line, booking);
	json_put_text(&line, "verdict",
		      report_verdict_name(result < 0 ? STINT_ERROR : report->verdict));
	json_put_text(&line, "message", message);
	json_put_figure(&line, "queued_ns", report->queued_ns);
	json_put_figure(&line, "wall_ns", report->wall_ns);
	json_put_figure(&line, "cpu_ns", report->cpu_ns);
	json_put_figure(&line, "peak_bytes", report->memory.peak_bytes);
	json_end(&line, '}');
	buffer_printf(&line, "\n");
	io_write_all(STDERR_FILENO, line.data, line.size);
	error_recall(&failure);
}
