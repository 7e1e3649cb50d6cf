/* What the tests of stint batch share. */
#pragma once

#include "support/support.h"

/* Writes the file "jobs", with a double quote for each apostrophe. */
static inline void jobs(const char *text)
{
	char *copy = keep(strdup(text));

	for (char *at = copy; (at = strchr(at, '\''));)
		*at = '"';
	file_write("jobs", copy);
}

static inline struct run *batch(const char *options)
{
	return shell("exec $STINT batch %s jobs", options);
}

static inline void release_json(void *value)
{
	json_decref(value);
}

/* Results by id, in their order. Fails on a line that is not whole, and on an id's second line. */
static inline json_t *results_in(const char *text)
{
	json_t *all = json_object();

	defer(release_json, all);
	for (const char *end; *text; text = end + 1) {
		json_t *result, *id;
		const char *key;

		end = strchr(text, '\n');
		result = end ? json_loadb(text, (size_t)(end - text), 0, NULL) : NULL;
		id = json_object_get(result, "id");
		key = json_string_value(id) ?: format("%lld", json_integer_value(id));
		if (!end || !id || json_object_get(all, key))
			fail_with("not a result, or a repeated one: %s", text);
		json_object_set_new(all, key, result);
	}
	return all;
}

/* For the functions of expect.c. */
static inline const struct run *result_of(const char *text, const char *id)
{
	struct run *run = keep(calloc(1, sizeof *run));

	run->command = id;
	run->report = json_object_get(results_in(text), id);
	if (!run->report)
		fail_with("no result for %s in: %s", id, text);
	return run;
}

static inline int compare_texts(const void *a, const void *b)
{
	return strcmp(*(const char *const *)a, *(const char *const *)b);
}

/* "a:ok b:exit ", sorted. */
static inline const char *verdicts(const char *text)
{
	json_t *all = results_in(text);
	const char **items = keep(calloc(json_object_size(all) + 1, sizeof *items)), *joined = "";
	size_t count = 0;

	for (void *at = json_object_iter(all); at; at = json_object_iter_next(all, at))
		items[count++] = format(
			"%s:%s ", json_object_iter_key(at),
			json_string_value(json_object_get(json_object_iter_value(at), "verdict")));
	qsort(items, count, sizeof *items, compare_texts);
	FOR_EACH_STRING (item, items)
		joined = format("%s%s", joined, *item);
	return joined;
}

static inline void expect_refusal(const char *options, const char *message)
{
	const struct run *run = batch(options);

	expect_status(run, 125);
	expect_contains(run->err, message);
	expect_equal(run->out, "");
}
