#include "cli/batch/gradebook.h"

#include <stdio.h>

#include "base/csv.h"
#include "base/error.h"
#include "base/io.h"
#include "base/strv.h"

#define COLUMNS_MAX 1000
#define WRITE_AT (64 * KIB)
/* The column of tags that are not an object. */
#define PLAIN_TAGS "tags"

static const char *const outcome_keys[] = {"verdict", "exit_code",      "signal",  "wall_ns",
					   "cpu_ns",  "peak_rss_bytes", "message", NULL};

static int add_columns(struct gradebook *book, uint32_t index)
{
	AUTO_JOBLINE struct jobline job = {0};
	int r = joblist_get(book->list, index, &job);

	if (r < 0 || !job.tags)
		return r;
	if (!json_is_object(job.tags))
		r = json_object_set_new(book->columns, PLAIN_TAGS, json_null());
	else
		r = json_object_update_missing(book->columns, (json_t *)job.tags);
	if (r < 0)
		return error_no_memory();
	if (json_object_size(book->columns) > COLUMNS_MAX)
		return error_set(E2BIG,
				 "--export-csv: the tags have more than the limit of %d names",
				 COLUMNS_MAX);
	return 0;
}

/* The columns are those of the whole file, so that the shards' tables fit together. */
int gradebook_init(struct gradebook *book, const struct joblist *list)
{
	*book = (struct gradebook){list, json_object(), calloc(list->count + 1, sizeof(char *))};
	if (!book->columns || !book->outcomes)
		return error_no_memory();
	for (uint32_t i = 0; i < list->count; i++) {
		int r = add_columns(book, i);

		if (r < 0)
			return joblist_blame(list, i, r);
	}
	return 0;
}

void gradebook_free(struct gradebook *book)
{
	for (uint32_t i = 0; book->outcomes && i < book->list->count; i++)
		free(book->outcomes[i]);
	free(pointer_take(&book->outcomes));
	json_decref(pointer_take(&book->columns));
}

static void put_value(struct csv *csv, const json_t *value)
{
	AUTO_FREE char *text = NULL;

	if (json_is_real(value)) {
		csv_put_number(csv, json_number_value(value));
	} else if (!value || json_is_null(value) || json_is_string(value)) {
		csv_put_text(csv, json_string_value(value));
	} else {
		text = json_dumps(value, JSON_ENCODE_ANY);
		csv->text.failed |= !text;
		csv_put_numeral(csv, text ?: "");
	}
}

/* The result may be NULL. */
static void put_outcome(struct csv *csv, const json_t *result)
{
	const json_t *memory = json_object_get(result, "memory");

	FOR_EACH_STRING (key, outcome_keys)
		put_value(csv, json_object_get(result, *key) ?: json_object_get(memory, *key));
}

int gradebook_enter(struct gradebook *book, uint32_t index, const json_t *result)
{
	struct csv cells = {.in_row = true};

	put_outcome(&cells, result);
	if (!cells.text.failed)
		book->outcomes[index] = strndup((const char *)cells.text.data, cells.text.size);
	buffer_free(&cells.text);
	return book->outcomes[index] ? 0 : error_no_memory();
}

static void put_header(const struct gradebook *book, struct csv *csv)
{
	char apart[32];

	csv_put_text(csv, "id");
	for (void *at = json_object_iter(book->columns); at;
	     at = json_object_iter_next(book->columns, at)) {
		const char *name = json_object_iter_key(at);

		snprintf(apart, sizeof apart, "tags.%s", name);
		csv_put_text(csv,
			     streq(name, "id") || strv_contains(outcome_keys, name) ? apart : name);
	}
	FOR_EACH_STRING (key, outcome_keys)
		csv_put_text(csv, *key);
	csv_end_row(csv);
}

static const json_t *find_tag(const json_t *tags, const char *name)
{
	return !json_is_object(tags) && streq(name, PLAIN_TAGS) ? tags
								: json_object_get(tags, name);
}

static int put_row(const struct gradebook *book, uint32_t index, struct csv *csv)
{
	AUTO_JOBLINE struct jobline job = {0};
	int r = joblist_get(book->list, index, &job);

	if (r < 0)
		return r;
	put_value(csv, json_object_get(job.object, "id"));
	for (void *at = json_object_iter(book->columns); at;
	     at = json_object_iter_next(book->columns, at))
		put_value(csv, find_tag(job.tags, json_object_iter_key(at)));
	if (book->outcomes[index])
		buffer_printf(&csv->text, "%s", book->outcomes[index]);
	else
		put_outcome(csv, NULL);
	csv_end_row(csv);
	return 0;
}

static int flush(struct csv *csv, int fd)
{
	int r = buffer_check(&csv->text) ?: io_write_all(fd, csv->text.data, csv->text.size);

	csv->text.size = 0;
	return r;
}

int gradebook_write(const struct gradebook *book, int fd)
{
	struct csv csv = {0};
	int r = 0;

	put_header(book, &csv);
	for (uint32_t i = 0; r >= 0 && i < book->list->count; i++) {
		if (!book->list->jobs[i].elsewhere)
			r = put_row(book, i, &csv);
		if (r >= 0 && csv.text.size >= WRITE_AT)
			r = flush(&csv, fd);
	}
	if (r >= 0)
		r = flush(&csv, fd);
	buffer_free(&csv.text);
	return r;
}
