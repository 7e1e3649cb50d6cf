#include "base/csv.h"

#include <math.h>

#include "base/text.h"

#define KEPT_CONTROLS "\t\r\n"

static void begin_cell(struct csv *csv)
{
	if (csv->in_row)
		buffer_printf(&csv->text, ",");
	csv->in_row = true;
}

/* Spreadsheets pass over white space, and some take the full-width signs too. */
static bool starts_formula(const char *text)
{
	static const char *const signs[] = {"=", "+", "-", "@", "＝", "＋", "－", "＠"};

	text += strspn(text, " " KEPT_CONTROLS);
	for (size_t i = 0; i < LENGTH(signs); i++)
		if (after_prefix(text, signs[i]))
			return true;
	return false;
}

static void put_content(struct buffer *to, const char *text)
{
	while (*text) {
		size_t length = strcspn(text, "\"" KEPT_CONTROLS);
		AUTO_FREE char *piece = strndup(text, length);

		if (!piece) {
			to->failed = true;
			return;
		}
		text_put_escaped(to, piece);
		text += length;
		if (*text == '"')
			buffer_printf(to, "\"");
		if (*text)
			buffer_printf(to, "%c", *text++);
	}
}

void csv_put_text(struct csv *csv, const char *text)
{
	const char *quote;

	begin_cell(csv);
	if (!text)
		return;
	/* In much of the world a semicolon separates cells. */
	quote = strpbrk(text, ",;\"" KEPT_CONTROLS) ? "\"" : "";
	buffer_printf(&csv->text, "%s%s", quote, starts_formula(text) ? "'" : "");
	put_content(&csv->text, text);
	buffer_printf(&csv->text, "%s", quote);
}

static bool is_decimal(const char *text)
{
	char *end;

	return isfinite(strtod(text, &end)) && end > text && !*end &&
	       !text[strspn(text, "0123456789.eE-+")] && !strchr("-+", *text);
}

void csv_put_numeral(struct csv *csv, const char *text)
{
	if (*text == '-' && is_decimal(text + 1)) {
		begin_cell(csv);
		buffer_puts(&csv->text, text);
	} else {
		csv_put_text(csv, text);
	}
}

void csv_put_number(struct csv *csv, double number)
{
	begin_cell(csv);
	if (isfinite(number))
		buffer_printf(&csv->text, "%.15g", number);
}

void csv_end_row(struct csv *csv)
{
	buffer_printf(&csv->text, "\n");
	csv->in_row = false;
}
