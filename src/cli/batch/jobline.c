#include "cli/batch/jobline.h"

#include <inttypes.h>
#include <stdio.h>

#include "base/error.h"
#include "base/strv.h"
#include "base/text.h"
#include "lib/cache/digest.h"
#include "model/options.h"
#include "model/spec.h"

#define KEY_MAX 32
#define JOBLINE_MAX (16 * MIB)

static const char *const own_keys[] = {"id", "command", "after", "tags", NULL};

static int refuse_kind(const json_t *value, const char *wanted)
{
	return error_set(EINVAL, "expected %s, not %s", wanted, jsonline_kind(value));
}

/* Takes the string, which may be NULL for lack of memory. */
static int keep_text(struct jobline *job, json_t *string, const char **ret)
{
	if (!job->made)
		job->made = json_array();
	if (json_array_append_new(job->made, string) < 0)
		return error_no_memory();
	*ret = json_string_value(string);
	return 0;
}

/* Without an exponent, which no option takes, and to the nanosecond. */
static json_t *spell_real(double number)
{
	char text[512];
	size_t length = (size_t)snprintf(text, sizeof text, "%.9f", number);

	while (text[length - 1] == '0')
		length--;
	return json_stringn(text, length - (text[length - 1] == '.'));
}

/* A string as it is, and an integer in its digits. */
static int read_text(struct jobline *job, const json_t *value, const char **ret)
{
	if (json_is_integer(value))
		return keep_text(job, json_sprintf("%lld", json_integer_value(value)), ret);
	*ret = json_string_value(value);
	return *ret ? 0 : refuse_kind(value, "a string");
}

/* An array, or one item without the brackets. */
static int read_texts(struct jobline *job, const json_t *value, const char ***ret)
{
	const bool array = json_is_array(value);
	const size_t count = array ? json_array_size(value) : 1;
	int r = 0;

	*ret = calloc(count + 1, sizeof **ret);
	if (!*ret)
		return error_no_memory();
	for (size_t i = 0; r >= 0 && i < count; i++)
		r = read_text(job, array ? json_array_get(value, i) : value, &(*ret)[i]);
	return r;
}

static int read_id(struct jobline *job, const json_t *value)
{
	int r = read_text(job, value, &job->id);

	if (r >= 0 && (!*job->id || strlen(job->id) > JOBLINE_ID_MAX))
		return error_set(EINVAL, "expected from 1 to %d bytes", JOBLINE_ID_MAX);
	return r;
}

static int read_command(struct jobline *job, const json_t *value)
{
	if (!json_is_array(value))
		return refuse_kind(value, "an array of words, such as [\"sh\", \"-c\", \"...\"]");
	if (json_array_size(value) == 0)
		return error_set(EINVAL, "the array is empty");
	return read_texts(job, value, &job->command);
}

/* The caller names the key, so the option's name is taken off the message. */
static int set_option(struct jobline *job, const struct option_row *row, const char *text)
{
	struct kept_error error = {0};
	int r = option_parse(row, &job->spec, text);

	if (r >= 0)
		return 0;
	error_keep(&error, r);
	error_format("%s", error.message + strlen("--: ") + strlen(row->name));
	return r;
}

static int read_variables(struct jobline *job, const struct option_row *row, json_t *object)
{
	for (void *at = json_object_iter(object); at; at = json_object_iter_next(object, at)) {
		const char *name = json_object_iter_key(at), *text;
		int r;

		if (strchr(name, '='))
			return error_set(EINVAL, "the name \"%.64s\" has an equals sign", name);
		if ((r = read_text(job, json_object_iter_value(at), &text)) < 0 ||
		    (r = keep_text(job, json_sprintf("%s=%s", name, text), &text)) < 0 ||
		    (r = set_option(job, row, text)) < 0)
			return r;
	}
	return 0;
}

static int read_list(struct jobline *job, const struct option_row *row, json_t *value)
{
	AUTO_FREE const char **items = NULL;
	int r;

	if (json_is_object(value) && option_list(row, &job->spec) == (void *)&job->spec.env)
		return read_variables(job, row, value);
	r = read_texts(job, value, &items);
	FOR_EACH_STRING (item, items)
		if (r >= 0)
			r = set_option(job, row, *item);
	return r;
}

static int read_option(struct jobline *job, const struct option_row *row, json_t *value)
{
	const char *text;
	int r;

	if (row->kind == OPTION_LIST)
		return read_list(job, row, value);
	if (row->kind == OPTION_FLAG) {
		option_set_number(row, &job->spec, json_is_true(value));
		return json_is_boolean(value) ? 0 : refuse_kind(value, "true or false");
	}
	r = json_is_real(value) && row->kind != OPTION_TEXT
		    ? keep_text(job, spell_real(json_real_value(value)), &text)
		    : read_text(job, value, &text);
	return r < 0 ? r : set_option(job, row, text);
}

static const char *key_of(const char *option, char key[KEY_MAX])
{
	snprintf(key, KEY_MAX, "%s", option);
	for (char *dash = key; (dash = strchr(dash, '-'));)
		*dash = '_';
	return key;
}

static const struct option_row *find_option(const char *key)
{
	char name[KEY_MAX];

	FOR_EACH_OPTION (row, spec_options)
		if (row->help && *key == *row->name && streq(key, key_of(row->name, name)))
			return row;
	return NULL;
}

static int refuse_key(const char *key)
{
	struct text_guess guess = {.typed = key};
	char meant[KEY_MAX];

	FOR_EACH_STRING (own, own_keys)
		text_guess_offer(&guess, *own);
	FOR_EACH_OPTION (row, spec_options)
		if (row->help)
			text_guess_offer(&guess, row->name);
	if (guess.best)
		return error_set(EINVAL, "unknown key \"%.64s\". Did you mean \"%s\"?", key,
				 key_of(guess.best, meant));
	return error_set(EINVAL,
			 "unknown key \"%.64s\". Your own data goes in \"tags\"; see stint-jobs(5)",
			 key);
}

static int read_member(struct jobline *job, const char *key, json_t *value)
{
	const struct option_row *row = find_option(key);
	int r = 0;

	if (!row && !strv_contains(own_keys, key))
		return refuse_key(key);
	if (json_is_null(value))
		return 0;
	if (row)
		r = read_option(job, row, value);
	else if (streq(key, "id"))
		r = read_id(job, value);
	else if (streq(key, "command"))
		r = read_command(job, value);
	else if (streq(key, "after"))
		r = read_texts(job, value, &job->after);
	else
		job->tags = value;
	return r < 0 ? error_wrap(r, "\"%s\"", key) : 0;
}

static bool has(const struct jobline *job, const char *key)
{
	const json_t *value = json_object_get(job->object, key);

	return value && !json_is_null(value) && !json_is_false(value);
}

/* The job gets lists of its own, to add to. */
static int take_defaults(struct jobline *job, const struct stint_spec *defaults)
{
	int r = 0;

	job->spec = *defaults;
	FOR_EACH_OPTION (row, spec_options) {
		const char **shared;

		if (row->kind != OPTION_LIST)
			continue;
		shared = *option_list(row, defaults);
		*option_list(row, &job->spec) = shared ? strv_borrow(shared, 0) : NULL;
		if (shared && !*option_list(row, &job->spec))
			r = error_no_memory();
	}
	/* These are two ways to say one thing, and the job's way counts. */
	if (has(job, "cpuset")) {
		job->spec.cores = 0;
		job->spec.smt = false;
	}
	if (has(job, "cores") || has(job, "smt"))
		job->spec.cpuset = NULL;
	return r;
}

int jobline_parse(const char *text, size_t size, const struct stint_spec *defaults,
		  struct jobline *job)
{
	int r;

	if (size > JOBLINE_MAX)
		return error_set(E2BIG, "longer than the limit of %d MiB",
				 (int)(JOBLINE_MAX / MIB));
	r = jsonline_parse(text, size, &job->object);
	if (r < 0 || !job->object || (r = take_defaults(job, defaults)) < 0)
		return r;
	for (void *at = json_object_iter(job->object); at;
	     at = json_object_iter_next(job->object, at))
		if ((r = read_member(job, json_object_iter_key(at), json_object_iter_value(at))) <
		    0)
			return r;
	if (!job->id || !job->command)
		return error_set(EINVAL, "the job has no \"%s\"", job->id ? "command" : "id");
	return spec_check(&job->spec);
}

void jobline_free(struct jobline *job)
{
	options_free(spec_options, &job->spec);
	free(job->command);
	free(job->after);
	json_decref(job->made);
	json_decref(job->object);
	*job = (struct jobline){0};
}

/* By name, and only what is set, so that a new option of a later version changes none. */
static void digest_option(struct sha256_ctx *digest, const struct option_row *row,
			  const struct stint_spec *spec)
{
	char number[24];

	if (!option_is_set(row, spec))
		return;
	digest_add_text(digest, row->name);
	if (row->kind == OPTION_LIST) {
		FOR_EACH_STRING (item, *option_list(row, spec))
			digest_add_text(digest, *item);
	} else if (row->kind == OPTION_TEXT) {
		digest_add_text(digest, *option_text(row, spec));
	} else {
		snprintf(number, sizeof number, "%" PRIu64, option_number(row, spec));
		digest_add_text(digest, number);
	}
	digest_add_text(digest, NULL);
}

void jobline_fingerprint(struct jobline *job)
{
	struct sha256_ctx digest = digest_begin();
	char text[STINT_CODE_SIZE];

	FOR_EACH_OPTION (row, spec_options)
		digest_option(&digest, row, &job->spec);
	digest_finish(&digest, text);
	*(char *)mempcpy(job->fingerprint, text, sizeof job->fingerprint - 1) = '\0';
}

int jobline_add(struct jobline *job, const char *option, const char *text)
{
	const struct option_row *row = spec_options;

	while (!streq(row->name, option))
		row++;
	if (strv_contains(*option_list(row, &job->spec), text))
		return 0;
	return keep_text(job, json_string_nocheck(text), &text)
		       ?: option_parse(row, &job->spec, text);
}
