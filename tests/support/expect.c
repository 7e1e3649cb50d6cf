#include "support.h"

#include <inttypes.h>

static void release_json(void *json)
{
	json_decref(json);
}

json_t *json_file(const char *path)
{
	json_error_t error;
	json_t *json = json_load_file(path, JSON_REJECT_DUPLICATES, &error);

	if (!json)
		fail_with("%s is not JSON: %s", path, error.text);
	defer(release_json, json);
	return json;
}

json_t *field(const struct run *run, const char *path)
{
	char *rest = keep(strdup(path));
	json_t *value = run->report;

	while (rest)
		value = json_object_get(value, strsep(&rest, "."));
	if (!value)
		fail_with("the report has no %s", path);
	return value;
}

static json_t *typed_field(const struct run *run, const char *path, json_type type)
{
	json_t *value = field(run, path);

	if ((json_is_false(value) ? JSON_TRUE : json_typeof(value)) != type)
		fail_with("the report's %s is of the wrong type", path);
	return value;
}

int64_t number(const struct run *run, const char *path)
{
	return json_integer_value(typed_field(run, path, JSON_INTEGER));
}

const char *string(const struct run *run, const char *path)
{
	return json_string_value(typed_field(run, path, JSON_STRING));
}

bool boolean(const struct run *run, const char *path)
{
	return json_is_true(typed_field(run, path, JSON_TRUE));
}

bool is_null(const struct run *run, const char *path)
{
	return json_is_null(field(run, path));
}

const char *field_line(const struct run *run, const char *path)
{
	return format("%s\n",
		      (char *)keep(json_dumps(field(run, path), JSON_COMPACT | JSON_ENCODE_ANY)));
}

void expect_verdict_at(const char *file, int line, const struct run *run, const char *verdict,
		       int status)
{
	expect_equal_at(file, line, run->report ? string(run, "verdict") : "no report", verdict);
	expect_between_at(file, line, "the status", run->status, status, status);
}

void expect_text_at(const char *file, int line, const char *text, const char *part, bool wanted)
{
	if (!text || !!strstr(text, part) != wanted)
		fail_with("%s:%d: \"%s\" should%s be in \"%.2000s\"", file, line, part,
			  wanted ? "" : " not", text ?: "(null)");
}

void expect_equal_at(const char *file, int line, const char *text, const char *wanted)
{
	if (!text || !streq(text, wanted))
		fail_with("%s:%d: \"%.2000s\" should be \"%s\"", file, line, text ?: "(null)",
			  wanted);
}

void expect_between_at(const char *file, int line, const char *what, int64_t value, int64_t low,
		       int64_t high)
{
	if (value < low || value > high)
		fail_with("%s:%d: %s is %" PRId64 ", and should be from %" PRId64 " to %" PRId64,
			  file, line, what, value, low, high);
}
