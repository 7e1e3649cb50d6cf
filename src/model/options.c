#include "model/options.h"

#include <ctype.h>
#include <inttypes.h>
#include <stdio.h>

#include "base/error.h"
#include "base/strv.h"
#include "base/units.h"

uint64_t option_number(const struct option_row *row, const void *fields)
{
	const void *field = (const char *)fields + row->offset;

	/* A caller's bool may hold any byte. */
	if (row->kind == OPTION_FLAG)
		return *(const uint8_t *)field != 0;
	if (row->kind == OPTION_COUNT || row->kind == OPTION_CORES)
		return *(const uint32_t *)field;
	return *(const uint64_t *)field;
}

void option_set_number(const struct option_row *row, void *fields, uint64_t value)
{
	void *field = (char *)fields + row->offset;

	if (row->kind == OPTION_FLAG)
		*(bool *)field = value != 0;
	else if (row->kind == OPTION_COUNT || row->kind == OPTION_CORES)
		*(uint32_t *)field = (uint32_t)value;
	else
		*(uint64_t *)field = value;
}

bool option_is_set(const struct option_row *row, const void *fields)
{
	if (row->kind == OPTION_TEXT)
		return *option_text(row, fields);
	if (row->kind == OPTION_LIST)
		return strv_length(*option_list(row, fields)) > 0;
	return option_number(row, fields) != 0;
}

static const char *format_number(const struct option_row *row, uint64_t value, char *text)
{
	if (row->kind == OPTION_DURATION)
		return units_format_duration(value, text);
	if (row->kind == OPTION_SIZE)
		return units_format_size(value, text);
	snprintf(text, UNITS_TEXT_MAX, "%" PRIu64, value);
	return text;
}

static int check_number(const struct option_row *row, uint64_t value)
{
	char given[UNITS_TEXT_MAX], bound[UNITS_TEXT_MAX];

	if (value == 0 || (row->kind == OPTION_CORES && value == STINT_CORES_ALL))
		return 0;
	if (value < row->min)
		return error_set(ERANGE, "%s is too little for any program; the least is %s",
				 format_number(row, value, given),
				 format_number(row, row->min, bound));
	if (value > row->max)
		return error_set(ERANGE, "%s is more than the limit of %s",
				 format_number(row, value, given),
				 format_number(row, row->max, bound));
	return 0;
}

static int check_text(const struct option_row *row, const char *text)
{
	if (!*text && !(row->flags & OPTION_MAY_BE_EMPTY))
		return error_set(EINVAL, "the value is empty; expected %s", row->argument);
	return row->check ? row->check(text) : 0;
}

static int check_length(const struct option_row *row, size_t length)
{
	if (length > row->max)
		return error_set(E2BIG, "given more often than the limit of %" PRIu64 " times",
				 row->max);
	return 0;
}

static int check_list(const struct option_row *row, const char *const *list)
{
	int r = check_length(row, strv_length(list));

	FOR_EACH_STRING (item, list)
		if (r >= 0)
			r = check_text(row, *item);
	return r;
}

int option_check(const struct option_row *row, const void *fields)
{
	int r;

	if (row->kind == OPTION_FLAG || !option_is_set(row, fields))
		return 0;
	if (row->kind == OPTION_TEXT)
		r = check_text(row, *option_text(row, fields));
	else if (row->kind == OPTION_LIST)
		r = check_list(row, *option_list(row, fields));
	else
		r = check_number(row, option_number(row, fields));
	return r < 0 ? error_wrap(r, "--%s", row->name) : 0;
}

/* Other tools count in MiB or KiB, so a small number without a unit was not meant as bytes. */
static int parse_size(const struct option_row *row, const char *text, uint64_t *ret)
{
	int r = units_parse_size(text, ret);

	if (r >= 0 && row->min > 0 && *ret < MIB && isdigit((unsigned char)text[strlen(text) - 1]))
		return error_set(EINVAL, "%s would be bytes. Did you mean %sM, or %sK?", text, text,
				 text);
	return r;
}

static int parse_number(const struct option_row *row, void *fields, const char *text)
{
	uint64_t value = 1;
	int r = 0;

	if (row->kind == OPTION_DURATION)
		r = units_parse_duration(text, &value);
	else if (row->kind == OPTION_SIZE)
		r = parse_size(row, text, &value);
	else if (row->kind == OPTION_CORES && streq(text, "all"))
		value = STINT_CORES_ALL;
	else if (row->kind != OPTION_FLAG)
		r = units_parse_count(text, row->max, &value);
	if (r >= 0 && row->kind != OPTION_FLAG)
		r = check_number(row, value);
	if (r >= 0)
		option_set_number(row, fields, value);
	return r;
}

static int append(const struct option_row *row, const char ***list, const char *text)
{
	size_t length = strv_length(*list);
	int r = check_length(row, length + 1);
	const char **longer;

	if (r < 0)
		return r;
	longer = reallocarray(*list, length + 2, sizeof *longer);
	if (!longer)
		return error_no_memory();
	longer[length] = text;
	longer[length + 1] = NULL;
	*list = longer;
	return 0;
}

static int parse_text(const struct option_row *row, void *fields, const char *text)
{
	int r = check_text(row, text);

	if (r < 0)
		return r;
	if (row->kind == OPTION_LIST)
		return append(row, option_list(row, fields), text);
	*option_text(row, fields) = text;
	return 0;
}

int option_parse(const struct option_row *row, void *fields, const char *text)
{
	int r = row->kind == OPTION_TEXT || row->kind == OPTION_LIST
			? parse_text(row, fields, text)
			: parse_number(row, fields, text);

	return r < 0 ? error_wrap(r, "--%s", row->name) : 0;
}

void options_free(const struct option_row *table, void *fields)
{
	FOR_EACH_OPTION (row, table)
		if (row->kind == OPTION_LIST)
			free(pointer_take(option_list(row, fields)));
}
