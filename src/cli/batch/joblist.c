#include "cli/batch/joblist.h"

#include "base/error.h"
#include "base/strv.h"
#include "base/text.h"

#define CYCLE_SHOWN_MAX 8

int joblist_get(const struct joblist *list, uint32_t index, struct jobline *job)
{
	const struct listed_job *listed = &list->jobs[index];

	return jobline_parse((const char *)list->text.data + listed->offset, listed->size,
			     list->defaults, job);
}

uint32_t joblist_find(const struct joblist *list, const char *id)
{
	const json_t *index = json_object_get(list->indices, id);

	return index ? (uint32_t)json_integer_value(index) : NO_INDEX;
}

int joblist_blame(const struct joblist *list, uint32_t index, int r)
{
	return error_wrap(r, "%s: line %u", list->name, list->jobs[index].line);
}

static int add_line(struct joblist *list, struct listed_job listed)
{
	AUTO_JOBLINE struct jobline job = {0};
	int r = jobline_parse((const char *)list->text.data + listed.offset, listed.size,
			      list->defaults, &job);
	uint32_t twin;

	if (r < 0 || !job.object)
		return r;
	if (list->count == JOBLIST_JOBS_MAX)
		return error_set(E2BIG, "more than the limit of %d jobs", JOBLIST_JOBS_MAX);
	twin = joblist_find(list, job.id);
	if (twin != NO_INDEX)
		return error_set(EINVAL, "duplicate id \"%.64s\": line %u has it too", job.id,
				 list->jobs[twin].line);
	if (json_object_set_new(list->indices, job.id, json_integer(list->count)) < 0)
		return error_no_memory();
	listed.id = json_object_iter_key(json_object_iter_at(list->indices, job.id));
	listed.prerequisites = (uint32_t)strv_length(job.after);
	list->edge_count += listed.prerequisites;
	buffer_put(&list->job_storage, &listed, sizeof listed);
	list->jobs = (struct listed_job *)list->job_storage.data;
	list->count++;
	return buffer_check(&list->job_storage);
}

/* A line ends with LF, CRLF or CR, none of which a JSON string can hold. */
static int add_lines(struct joblist *list)
{
	const uint8_t *text = list->text.data;
	const uint32_t size = (uint32_t)list->text.size;

	for (uint32_t at = 0, line = 1; at < size; at++, line++) {
		const uint32_t start = at;
		int r;

		while (at < size && text[at] != '\n' && text[at] != '\r')
			at++;
		r = add_line(list, (struct listed_job){
					   .offset = start, .size = at - start, .line = line});
		if (r < 0)
			return error_wrap(r, "%s: line %u", list->name, line);
		at += at + 1 < size && text[at] == '\r' && text[at + 1] == '\n';
	}
	return 0;
}

static int refuse_unknown(const struct joblist *list, uint32_t index, const char *id)
{
	struct text_guess guess = {.typed = id};

	for (uint32_t i = 0; i < list->count; i++)
		if (i != index)
			text_guess_offer(&guess, list->jobs[i].id);
	if (guess.best)
		return error_set(EINVAL, "\"after\": unknown id \"%.64s\". Did you mean \"%s\"?",
				 id, guess.best);
	return error_set(EINVAL, "\"after\": unknown id \"%.64s\"", id);
}

static int add_edges(struct joblist *list, uint32_t index, struct edge *edge)
{
	AUTO_JOBLINE struct jobline job = {0};
	int r = joblist_get(list, index, &job);

	if (r < 0)
		return r;
	FOR_EACH_STRING (id, job.after) {
		const uint32_t before = joblist_find(list, *id);

		if (before == NO_INDEX)
			return refuse_unknown(list, index, *id);
		*edge = (struct edge){index, list->jobs[before].dependants};
		list->jobs[before].dependants = edge++;
	}
	return 0;
}

static int link_jobs(struct joblist *list)
{
	struct edge *unused = list->edges = calloc(list->edge_count + 1, sizeof *unused);

	if (!unused)
		return error_no_memory();
	for (uint32_t i = 0; i < list->count; unused += list->jobs[i++].prerequisites) {
		int r = list->jobs[i].prerequisites > 0 ? add_edges(list, i, unused) : 0;

		if (r < 0)
			return joblist_blame(list, i, r);
	}
	return 0;
}

/* Each job that can never start waits for another such, so following those leads in a circle. */
static int refuse_cycle(const struct joblist *list, const uint32_t *waiting, uint32_t *blocker)
{
	AUTO_BUFFER struct buffer path = {0};
	uint32_t at = 0, first, length = 0;

	for (uint32_t i = 0; i < list->count; i++)
		for (const struct edge *edge = list->jobs[i].dependants; edge; edge = edge->next)
			if (waiting[i] > 0) {
				at = edge->dependant;
				blocker[at] = i;
			}
	for (uint32_t i = 0; i < list->count; i++)
		at = blocker[at];
	first = at;
	for (uint32_t i = blocker[at]; i != at; i = blocker[i])
		first = MIN(first, i);

	for (at = first; length == 0 || at != first; at = blocker[at])
		if (++length <= CYCLE_SHOWN_MAX)
			buffer_printf(&path, "\"%.64s\" (line %u) -> ", list->jobs[at].id,
				      list->jobs[at].line);
	if (path.failed)
		return error_no_memory();
	error_format("\"after\" makes a cycle: %s%s\"%.64s\"", (const char *)path.data,
		     length > CYCLE_SHOWN_MAX ? "... -> " : "", list->jobs[first].id);
	return joblist_blame(list, first, -EINVAL);
}

/* Goes through the batch as if each job ended at once. */
static int check_order(const struct joblist *list)
{
	AUTO_FREE uint32_t *waiting = calloc(list->count + 1, sizeof *waiting);
	AUTO_FREE uint32_t *order = calloc(list->count + 1, sizeof *order);
	uint32_t reached = 0;

	if (!waiting || !order)
		return error_no_memory();
	for (uint32_t i = 0; i < list->count; i++) {
		waiting[i] = list->jobs[i].prerequisites;
		if (waiting[i] == 0)
			order[reached++] = i;
	}
	for (uint32_t i = 0; i < reached; i++)
		for (const struct edge *edge = list->jobs[order[i]].dependants; edge;
		     edge = edge->next)
			if (--waiting[edge->dependant] == 0)
				order[reached++] = edge->dependant;
	return reached == list->count ? 0 : refuse_cycle(list, waiting, order);
}

int joblist_parse(struct joblist *list)
{
	int r;

	list->indices = json_object();
	r = list->indices ? add_lines(list) : error_no_memory();
	return r < 0 || (r = link_jobs(list)) < 0 ? r : check_order(list);
}

void joblist_free(struct joblist *list)
{
	buffer_free(&list->text);
	buffer_free(&list->job_storage);
	free(pointer_take(&list->edges));
	json_decref(pointer_take(&list->indices));
}
