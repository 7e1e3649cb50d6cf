/* Writing RFC 4180 CSV, in UTF-8, whose text a spreadsheet never takes for a formula. */
#pragma once

#include "base/buffer.h"

/* Start with {0}. The buffer may be written out and emptied between rows. */
struct csv {
	struct buffer text;
	bool in_row;
};

/*
 * Text that would be a formula gets an apostrophe in front. Line breaks and tabs are kept; other
 * controls, and bytes that are not UTF-8, become \xNN. NULL is an empty cell.
 */
void csv_put_text(struct csv *csv, const char *text);

/* The same, but a number such as -5 is no formula. It keeps all its digits. */
void csv_put_numeral(struct csv *csv, const char *text);

/* Leaves the cell empty for a number that is not finite. */
void csv_put_number(struct csv *csv, double number);

void csv_end_row(struct csv *csv);
