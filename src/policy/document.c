#include "policy/document.h"

#include <stdarg.h>
#include <stdio.h>

#include "base/error.h"
#include "base/text.h"
#include "policy/calls.h"

#define BYTE_ORDER_MARK "\xef\xbb\xbf"
/* Finding a position takes a pass over the text. */
#define WARNINGS_MAX 100

static const char *syntax_hint(const struct document *document, const json_error_t *error)
{
	if (json_error_code(error) == json_error_numeric_overflow)
		return "; write a value of 2^63 or more as a negative number";
	if (memchr(document->text, '\0', document->size))
		return "; save the policy as UTF-8";
	if (strstr(error->text, "near '/'") || strstr(error->text, "near '#'"))
		return "; put a comment under the key \"comment\"";
	return "";
}

int document_parse(struct document *document, struct item *ret_root)
{
	size_t mark = strlen(BYTE_ORDER_MARK);
	json_error_t error;

	if (document->size >= mark && memcmp(document->text, BYTE_ORDER_MARK, mark) == 0) {
		document->text += mark;
		document->size -= mark;
	}
	document->root = json_loadb(document->text, document->size, JSON_REJECT_DUPLICATES, &error);
	if (!document->root) {
		AUTO_BUFFER struct buffer reason = {0};

		text_put_escaped(&reason, error.text);
		return reason.failed ? error_no_memory()
				     : error_set(EINVAL, "%s:%d:%d: not valid JSON: %s%s",
						 document->name, MAX(error.line, 1),
						 MAX(error.column, 1), (const char *)reason.data,
						 syntax_hint(document, &error));
	}
	*ret_root = (struct item){.document = document, .value = document->root, .key = "policy"};
	return 0;
}

void document_free(struct document *document)
{
	json_decref(pointer_take(&document->root));
}

struct item item_member(struct item object, const char *key)
{
	json_t *value = json_object_get(object.value, key);

	return (struct item){object.document, object.value, json_is_null(value) ? NULL : value,
			     key};
}

struct item item_element(struct item array, size_t index)
{
	return (struct item){array.document, array.value, json_array_get(array.value, index),
			     array.key};
}

/*
 * jansson keeps no positions, but it keeps the order of members. So this counts the keys and values
 * that come before an item, and skip_tokens finds that place in the text.
 */
/* NOLINTNEXTLINE(misc-no-recursion): jansson limits the depth. */
static bool count_tokens(json_t *parent, json_t *value, const struct item *item, size_t *count)
{
	const char *key;
	json_t *child;

	if (item->value ? value == item->value && parent == item->parent : value == item->parent)
		return true;
	++*count;
	for (size_t i = 0; i < json_array_size(value); i++)
		if (count_tokens(value, json_array_get(value, i), item, count))
			return true;
	json_object_foreach(value, key, child)
	{
		++*count;
		/* Each true, false or null is one and the same value. */
		if (child == item->value && !streq(key, item->key))
			++*count;
		else if (count_tokens(value, child, item, count))
			return true;
	}
	return false;
}

/* The text is valid JSON and ends with a bracket, so no scan leaves it. */
static const char *skip_tokens(const char *at, size_t count)
{
	static const char between[] = " \t\r\n,:]}";

	for (;; count--) {
		while (strchr(between, *at))
			at++;
		if (count == 0)
			return at;
		if (*at == '"') {
			for (at++; *at != '"'; at++)
				at += *at == '\\';
			at++;
		} else if (*at == '{' || *at == '[') {
			at++;
		} else {
			while (!strchr(between, *at))
				at++;
		}
	}
}

static void put_position(struct buffer *to, const struct item *item)
{
	const struct document *document = item->document;
	size_t count = 0, line = 1, column = 1;
	const char *place;

	if (!count_tokens(NULL, document->root, item, &count))
		count = 0;
	place = skip_tokens(document->text, count);
	for (const char *at = document->text; at < place; at++) {
		bool continues_character = (*at & 0xc0) == 0x80;

		line += *at == '\n';
		column = *at == '\n' ? 1 : column + !continues_character;
	}
	text_put_escaped(to, document->name);
	buffer_printf(to, ":%zu:%zu: ", line, column);
}

void item_locate_error(struct item item)
{
	AUTO_BUFFER struct buffer line = {0};

	put_position(&line, &item);
	text_put_escaped(&line, error_message());
	if (!line.failed)
		error_format("%s", (const char *)line.data);
}

bool document_warns(const struct document *document)
{
	return document->warnings && document->warning_count < WARNINGS_MAX;
}

void item_warn(struct item item, const char *format, ...)
{
	struct document *document = item.document;
	char message[ERROR_MAX];
	va_list arguments;

	if (!document_warns(document))
		return;
	va_start(arguments, format);
	vsnprintf(message, sizeof message, format, arguments);
	va_end(arguments);
	put_position(document->warnings, &item);
	buffer_printf(document->warnings, "warning: ");
	text_put_escaped(document->warnings, message);
	buffer_printf(document->warnings, "%s\n",
		      ++document->warning_count == WARNINGS_MAX ? " (no more warnings are shown)"
								: "");
}

static const char *type_name(json_type type)
{
	switch (type) {
	case JSON_OBJECT:
		return "an object in { }";
	case JSON_ARRAY:
		return "a list in [ ]";
	case JSON_STRING:
		return "a string in quotes";
	default:
		return "a whole number, without quotes or a point";
	}
}

int item_expect(struct item item, json_type type)
{
	if (item.value && json_typeof(item.value) != type)
		return item_error(item, "%s\"%s\" must be %s",
				  json_is_array(item.parent) ? "each entry of " : "", item.key,
				  type_name(type));
	return 0;
}

int item_require(struct item item, json_type type)
{
	return item.value ? item_expect(item, type)
			  : item_error(item, "\"%s\" is missing", item.key);
}

int item_expect_array(struct item item, json_type element)
{
	int r = item_expect(item, JSON_ARRAY);

	for (size_t i = 0; r >= 0 && i < json_array_size(item.value); i++)
		r = item_expect(item_element(item, i), element);
	return r;
}

int item_expect_object(struct item item, const char *keys)
{
	const char *key;
	json_t *value;

	json_object_foreach(item.value, key, value)
	{
		const struct item member = {item.document, item.value, value, key};

		if (!call_listed(key, keys))
			return item_error(member, "unknown key \"%.60s\"; the keys here are: %s",
					  key, keys);
	}
	return item_expect(item, JSON_OBJECT);
}
