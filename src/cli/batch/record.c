/* A job's result, on its way to the ledger or back from it. */
#include <stdio.h>

#include "base/error.h"
#include "base/strv.h"
#include "cli/batch/batch.h"
#include "cli/output.h"

static void count(struct batch *batch, uint32_t index, enum stint_verdict verdict,
		  const char *message, const char *hint)
{
	agenda_end(&batch->agenda, index, verdict);
	tally_count(&batch->tally, verdict, batch->list.jobs[index].id, message, hint);
}

static int format(const struct jobline *job, const struct stint_report *report,
		  const struct buffer *more, struct buffer *line)
{
	AUTO_FREE char *json = NULL;
	int r = stint_report_json(report, &json);

	if (r < 0 || (r = buffer_check(more)) < 0)
		return r;
	buffer_printf(line, "{");
	jsonline_put(line, "id", json_object_get(job->object, "id"));
	if (job->tags)
		jsonline_put(line, "tags", job->tags);
	buffer_put(line, json + 1, strlen(json) - 2);
	buffer_printf(line, ", \"options_digest\": \"%s\", ", job->fingerprint);
	buffer_put(line, more->data, more->size);
	buffer_printf(line, "}\n");
	return buffer_check(line);
}

int batch_record(struct batch *batch, uint32_t index, const struct jobline *job,
		 const struct stint_report *report, const struct buffer *more)
{
	AUTO_BUFFER struct buffer line = {0};
	AUTO_JSON json_t *result = NULL;
	int r = format(job, report, more, &line);

	/* The line may go to the terminal that has the bar. */
	if (!batch->ledger.owned)
		progress_clear(&batch->tally.progress);
	if (r < 0 || (r = ledger_append(&batch->ledger, &line)) < 0)
		return r;
	count(batch, index, report->verdict, report->message, report->hint);
	if (!batch->gradebook.list)
		return 0;
	result = json_loadb((const char *)line.data, line.size, 0, NULL);
	return result ? gradebook_enter(&batch->gradebook, index, result) : error_no_memory();
}

static int read_verdict(const json_t *result)
{
	const char *name = json_string_value(json_object_get(result, "verdict"));

	for (int verdict = 0; name && verdict < TALLY_VERDICTS; verdict++)
		if (streq(name, stint_verdict_name(verdict)))
			return verdict;
	return -1;
}

static void note_if_outdated(struct batch *batch, uint32_t index, struct jobline *job,
			     const json_t *result)
{
	const char *earlier = json_string_value(json_object_get(result, "options_digest"));

	jobline_fingerprint(job);
	if (earlier && !streq(earlier, job->fingerprint) && batch->outdated_count++ == 0)
		batch->first_outdated = index;
}

static int check_same_job(struct batch *batch, uint32_t index, const json_t *result)
{
	const json_t *command = json_object_get(result, "command");
	const struct listed_job *listed = &batch->list.jobs[index];
	AUTO_JOBLINE struct jobline job = {0};
	int r = joblist_get(&batch->list, index, &job);
	bool same;

	if (r < 0)
		return r;
	if (listed->elsewhere)
		return error_set(EINVAL,
				 "\"%.64s\" belongs to another shard. Resume with the same "
				 "jobs and --shard as before",
				 job.id);
	same = !command || json_array_size(command) == strv_length(job.command);
	for (size_t i = 0; same && i < json_array_size(command); i++)
		same = streq(json_string_value(json_array_get(command, i)) ?: "", job.command[i]);
	if (!same)
		return error_set(EINVAL,
				 "\"%.64s\" had another command than it has on line %u of %s. "
				 "Remove this result, or start again with --overwrite",
				 job.id, listed->line, batch->list.name);
	note_if_outdated(batch, index, &job, result);
	return 0;
}

static int recall(void *data, const json_t *result)
{
	struct batch *batch = data;
	const json_t *id = json_object_get(result, "id");
	const int verdict = read_verdict(result);
	char digits[32];
	uint32_t index;
	int r;

	if (verdict < 0 || !(json_is_string(id) || json_is_integer(id)))
		return error_set(EINVAL,
				 "not a result of stint batch: it needs \"id\" and \"verdict\"");
	snprintf(digits, sizeof digits, "%lld", json_integer_value(id));
	index = joblist_find(&batch->list, json_string_value(id) ?: digits);
	if (index == NO_INDEX)
		return 1;
	/* What a job was skipped for stands on an earlier line, unless that is to be repeated. */
	if (verdict == STINT_CANCELLED ||
	    (verdict == STINT_ERROR && json_is_null(json_object_get(result, "wall_ns"))) ||
	    (verdict == STINT_SKIPPED && batch->agenda.items[index].culprit == NO_INDEX))
		return 0;
	if (batch->agenda.items[index].ended)
		return error_set(EINVAL, "a second result for \"%.64s\". Remove one of them",
				 batch->list.jobs[index].id);
	if ((r = check_same_job(batch, index, result)) < 0 ||
	    (batch->gradebook.list && (r = gradebook_enter(&batch->gradebook, index, result)) < 0))
		return r;
	count(batch, index, verdict, json_string_value(json_object_get(result, "message")),
	      json_string_value(json_object_get(result, "hint")));
	return 1;
}

int batch_recall(struct batch *batch)
{
	const int r = ledger_replay(&batch->ledger, recall, batch);

	/* No refusal: people raise a limit, and repeat only the jobs that reached it. */
	if (r >= 0 && batch->outdated_count > 0) {
		error_format("warning: %u of the earlier results, such as that of \"%.64s\", came "
			     "from other limits or options than the jobs have now. They stand: "
			     "to repeat them, remove their lines from %s, or use --overwrite",
			     batch->outdated_count, batch->list.jobs[batch->first_outdated].id,
			     batch->ledger.path);
		output_failure();
	}
	return r;
}
