/*
 * The one table of options. It drives parsing, --help, checking and the wire format, so that a new
 * field of the spec is one row.
 */
#pragma once

#include <stint/spec.h>

#include "base/common.h"

/* How a value is written, and so the type of its field. */
enum option_kind {
	OPTION_FLAG,     /* bool */
	OPTION_DURATION, /* uint64_t */
	OPTION_SIZE,     /* uint64_t */
	OPTION_COUNT,    /* uint32_t */
	OPTION_CORES,    /* uint32_t, or "all" */
	OPTION_TEXT,     /* const char * */
	OPTION_LIST,     /* const char *const *, an item each time that it is given */
};

enum option_flags {
	OPTION_NEEDS_SANDBOX = 1 << 0,
	/* Used where the caller runs, and not sent to the supervisor. */
	OPTION_LOCAL = 1 << 1,
	OPTION_MAY_BE_EMPTY = 1 << 2,
};

struct option_row {
	const char *name;
	char letter;
	enum option_kind kind;
	size_t offset;
	const char *argument; /* "DUR"; NULL for a flag */
	const char *help;     /* NULL for a field that only the C API sets */
	uint64_t min, max;    /* of a number; for a list, the most items */
	int (*check)(const char *text);
	unsigned flags;
	const char *heading; /* in --help, above this row */

	/* For an option of the command line that has several values, and no field of its own. */
	unsigned value_count;
	int (*take_values)(void *fields, char *const *values);
};

/* The rows of struct stint_spec. This table, as any, ends with a NULL name. */
extern const struct option_row spec_options[];

#define FOR_EACH_OPTION(row, table)                                                                \
	for (const struct option_row *(row) = (table); (row)->name; (row)++)

/* `fields` is the struct that the row's offset refers to. */

/* Flags and numbers. */
uint64_t option_number(const struct option_row *row, const void *fields);
void option_set_number(const struct option_row *row, void *fields, uint64_t value);

static inline const char **option_text(const struct option_row *row, const void *fields)
{
	return (const char **)((const char *)fields + row->offset);
}

static inline const char ***option_list(const struct option_row *row, const void *fields)
{
	return (const char ***)((const char *)fields + row->offset);
}

bool option_is_set(const struct option_row *row, const void *fields);

/* Sets the field from a user's text, which is not copied, and is NULL for a flag. */
int option_parse(const struct option_row *row, void *fields, const char *text);

/* Refuses a field that is out of range. */
int option_check(const struct option_row *row, const void *fields);

/* Frees the arrays of the lists, and not their strings. */
void options_free(const struct option_row *table, void *fields);
