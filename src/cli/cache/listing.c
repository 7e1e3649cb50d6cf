#include "cli/cache/listing.h"

#include <stdio.h>
#include <time.h>

#include "base/error.h"
#include "base/json.h"
#include "base/text.h"
#include "base/units.h"

enum column {
	KEY,
	NAME,
	CODE,
	SETUP,
	FINGERPRINT,
	VERDICT,
	FAILED_UNDER,
	MESSAGE,
	STORED,
	BYTES
};

static int print_and_empty(struct buffer *text)
{
	int r = buffer_check(text);

	if (r >= 0 && text->size > 0)
		fwrite(text->data, 1, text->size, stdout);
	text->size = 0;
	return r;
}

int listing_print_json(struct store *store, sqlite3_stmt *rows)
{
	AUTO_BUFFER struct buffer line = {0};
	int r;

	while ((r = store_step(store, rows)) > 0) {
		json_begin(&line, NULL, '{');
		json_put_text(&line, "key", column_text(rows, KEY));
		json_put_text(&line, "name", column_text(rows, NAME));
		json_put_text(&line, "code", column_text(rows, CODE));
		json_put_text(&line, "verdict", column_text(rows, VERDICT));
		json_put_figure(&line, "limit", sqlite3_column_int64(rows, FAILED_UNDER) ?: -1);
		json_put_text(&line, "message", (const char *)sqlite3_column_text(rows, MESSAGE));
		json_put_figure(&line, "size_bytes", sqlite3_column_int64(rows, BYTES));
		json_put_figure(&line, "stored_s", sqlite3_column_int64(rows, STORED));
		json_put_text(&line, "fingerprint", column_text(rows, FINGERPRINT));
		json_end(&line, '}');
		buffer_printf(&line, "\n");
		if ((r = print_and_empty(&line)) < 0)
			break;
	}
	return r;
}

static const char *format_result(sqlite3_stmt *row, char text[2 * UNITS_TEXT_MAX])
{
	const char *verdict = column_text(row, VERDICT);
	const uint64_t limit = (uint64_t)sqlite3_column_int64(row, FAILED_UNDER);
	char amount[UNITS_TEXT_MAX];

	if (limit == 0)
		return verdict;
	if (strstr(verdict, "time"))
		units_format_duration(limit, amount);
	else if (streq(verdict, "pids"))
		snprintf(amount, sizeof amount, "%s", column_text(row, FAILED_UNDER));
	else
		units_format_size(limit, amount);
	snprintf(text, 2 * UNITS_TEXT_MAX, "%.16s > %s", verdict, amount);
	return text;
}

/* The caller's own texts come last, since they may have any length. */
static const struct heading {
	const char *title;
	int width;
} headings[] = {{"STORED", 16}, {"RESULT", 19}, {"SIZE", 9}, {"SETUP", 5},
		{"CODE", 8},    {"NAME", 24},   {"KEY", 0}};

static void put_cell(struct buffer *to, size_t column, const char *text)
{
	const size_t start = to->size;
	int width = 0;

	text_put_escaped(to, *text ? text : "-");
	for (size_t at = start; at < to->size; at++)
		width += (to->data[at] & 0xc0) != 0x80;
	if (column + 1 == LENGTH(headings))
		buffer_printf(to, "\n");
	else
		buffer_printf(to, "%*s", MAX(headings[column].width - width, 0) + 2, "");
}

static void put_row(struct buffer *to, sqlite3_stmt *row)
{
	const time_t stored = sqlite3_column_int64(row, STORED);
	char date[32] = "", result[2 * UNITS_TEXT_MAX], size[UNITS_TEXT_MAX], code[9];
	const char *const cells[LENGTH(headings)] = {
		date,
		format_result(row, result),
		units_format_size((uint64_t)sqlite3_column_int64(row, BYTES), size),
		column_text(row, SETUP),
		code,
		column_text(row, NAME),
		column_text(row, KEY),
	};
	struct tm local;

	if (localtime_r(&stored, &local))
		strftime(date, sizeof date, "%F %R", &local);
	snprintf(code, sizeof code, "%s", column_text(row, CODE));
	for (size_t i = 0; i < LENGTH(cells); i++)
		put_cell(to, i, cells[i]);
}

static void put_indented(struct buffer *to, const char *text)
{
	AUTO_FREE char *copy = strdup(text);
	char *rest = NULL;

	to->failed |= !copy;
	for (char *line = copy ? strtok_r(copy, "\n", &rest) : NULL; line;
	     line = strtok_r(NULL, "\n", &rest)) {
		buffer_printf(to, "    ");
		text_put_escaped(to, line);
		buffer_printf(to, "\n");
	}
}

static int put_setups(struct store *store, struct buffer *to)
{
	AUTO_RESET sqlite3_stmt *row = NULL;
	int r = store_prepare(store, "SELECT id, text FROM fingerprints ORDER BY id", &row);

	while (r >= 0 && (r = store_step(store, row)) > 0) {
		buffer_printf(to, "\nsetup %lld\n", sqlite3_column_int64(row, 0));
		put_indented(to, column_text(row, 1));
	}
	return r;
}

int listing_print_table(struct store *store, sqlite3_stmt *rows, bool verbose)
{
	AUTO_BUFFER struct buffer text = {0};
	int r = store_step(store, rows);

	if (r <= 0)
		return r;
	for (size_t i = 0; i < LENGTH(headings); i++)
		put_cell(&text, i, headings[i].title);
	do {
		put_row(&text, rows);
		if (verbose)
			put_indented(&text, column_text(rows, MESSAGE));
	} while ((r = print_and_empty(&text)) >= 0 && (r = store_step(store, rows)) > 0);
	if (r >= 0 && verbose)
		r = put_setups(store, &text);
	return r < 0 ? r : print_and_empty(&text);
}
