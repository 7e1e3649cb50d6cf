#include "base/json.h"

#include <inttypes.h>

#include "base/text.h"

static void put_key(struct buffer *to, const char *key)
{
	if (to->size > 0 && !strchr("{[\n", to->data[to->size - 1]))
		buffer_puts(to, ", ");
	if (key) {
		text_put_json(to, key);
		buffer_puts(to, ": ");
	}
}

void json_begin(struct buffer *to, const char *key, char bracket)
{
	put_key(to, key);
	buffer_append(to, &bracket, 1);
}

void json_end(struct buffer *to, char bracket)
{
	buffer_append(to, &bracket, 1);
}

void json_put_null(struct buffer *to, const char *key)
{
	json_put_text(to, key, NULL);
}

void json_put_bool(struct buffer *to, const char *key, bool value)
{
	put_key(to, key);
	buffer_puts(to, value ? "true" : "false");
}

void json_put_text(struct buffer *to, const char *key, const char *text)
{
	put_key(to, key);
	text_put_json(to, text);
}

void json_put_figure(struct buffer *to, const char *key, int64_t figure)
{
	if (figure < 0) {
		json_put_null(to, key);
		return;
	}
	put_key(to, key);
	buffer_printf(to, "%" PRId64, figure);
}
