#include "cli/batch/jsonline.h"

#include <ctype.h>
#include <float.h>

#include "base/error.h"
#include "base/text.h"

#define BYTE_ORDER_MARK "\xef\xbb\xbf"

static bool starts_with(const char *text, size_t size, const char *prefix)
{
	return size >= strlen(prefix) && memcmp(text, prefix, strlen(prefix)) == 0;
}

static int refuse_syntax(const json_error_t *error)
{
	const enum json_error_code code = json_error_code(error);

	return error_set(EINVAL, "column %d: %s%s", error->column, error->text,
			 code == json_error_invalid_utf8 ? ". Save the file as UTF-8"
			 : code == json_error_premature_end_of_input
				 ? ". Each object must be on one line"
				 : "");
}

int jsonline_parse(const char *text, size_t size, json_t **ret)
{
	json_error_t error;
	size_t blank = 0;

	if (starts_with(text, size, "\xff\xfe") || starts_with(text, size, "\xfe\xff"))
		return error_set(EINVAL, "this is UTF-16. Save the file as UTF-8");
	/* On any line, since files get concatenated. */
	if (starts_with(text, size, BYTE_ORDER_MARK)) {
		text += strlen(BYTE_ORDER_MARK);
		size -= strlen(BYTE_ORDER_MARK);
	}
	while (blank < size && isspace((unsigned char)text[blank]))
		blank++;
	if (blank == size) {
		*ret = NULL;
		return 0;
	}
	if (text[blank] != '{')
		return error_set(EINVAL, "expected a JSON object, {...}%s",
				 text[blank] == '['
					 ? ". \"jq -c '.[]'\" turns an array into one a line"
					 : "");
	*ret = json_loadb(text, size, JSON_REJECT_DUPLICATES, &error);
	return *ret ? 0 : refuse_syntax(&error);
}

const char *jsonline_kind(const json_t *value)
{
	static const char *const kinds[] = {
		[JSON_OBJECT] = "an object", [JSON_ARRAY] = "an array", [JSON_STRING] = "a string",
		[JSON_INTEGER] = "a number", [JSON_REAL] = "a number",  [JSON_TRUE] = "true",
		[JSON_FALSE] = "false",      [JSON_NULL] = "null",
	};

	return kinds[json_typeof(value)];
}

/* Whether the text means that very value, and holds nothing that steers a terminal. */
static bool is_faithful(const char *text, const json_t *value)
{
	AUTO_JSON json_t *again = json_loads(text, JSON_DECODE_ANY, NULL);
	AUTO_BUFFER struct buffer escaped = {0};

	text_put_escaped(&escaped, text);
	return json_equal(value, again) && escaped.size == strlen(text);
}

void jsonline_put(struct buffer *to, const char *key, const json_t *value)
{
	/* As people write it: 0.1, and letters as they are. */
	AUTO_FREE char *text = json_dumps(value, JSON_ENCODE_ANY | JSON_REAL_PRECISION(DBL_DIG));

	if (text && !is_faithful(text, value)) {
		free(text);
		text = json_dumps(value, JSON_ENCODE_ANY | JSON_ENSURE_ASCII);
	}
	to->failed |= !text;
	buffer_printf(to, "\"%s\": %s, ", key, text ?: "");
}
