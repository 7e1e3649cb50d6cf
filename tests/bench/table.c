/* The one table of results, in Markdown. */
#include "bench.h"

enum {
	SECTION_COLUMN,
	WHAT,
	VIA,
	OURS,
	PEER = OURS + 3,
	THEIRS,
	RATIO = THEIRS + 3,
	TARGET,
	RESULT,
	COLUMNS
};

/* Sections add to it from their own processes, one at a time. */
static struct table {
	size_t count;
	char cells[1024][COLUMNS][128];
} * table;

static const char *section = "";

static void append(const char *const cells[COLUMNS])
{
	if (table->count == LENGTH(table->cells))
		errx(1, "too many rows");
	for (int i = 0; i < COLUMNS; i++)
		snprintf(table->cells[table->count][i], sizeof table->cells[0][0], "%s",
			 cells[i] ?: "");
	table->count++;
}

void table_open(void)
{
	table = shared_zeros(sizeof *table);
	append(WORDS("section", "what", "through", "n", "median", "p99", "beside", "n", "median",
		     "p99", "ratio", "target", "result"));
}

void table_begin(const char *name)
{
	section = name;
}

static const char *rounded(double value)
{
	const double size = fabs(value);

	return text_of("%.*f", size < 1 ? 3 : size < 10 ? 2 : size < 100 ? 1 : 0, value);
}

/* A measured value keeps its trailing zeros, and a target's does not. */
static const char *amount(double value, enum unit unit, bool measured)
{
	static const char *const names[][4] = {
		[NANOSECONDS] = {"ns", "us", "ms", "s"}, [BYTES] = {"B", "kB", "MB", "GB"}};
	size_t step = 0;

	if (unit == NUMBER)
		return text_of("%.0f", value);
	for (; fabs(value) >= 1000 && step + 1 < LENGTH(names[0]); step++)
		value /= 1000;
	return text_of("%s %s", measured ? rounded(value) : text_of("%g", value),
		       names[unit][step]);
}

static void put_figure(const char **cells, struct figure figure, enum unit unit)
{
	if (figure.count == 0)
		return;
	cells[0] = text_of("%zu", figure.count);
	if (figure.burst > 1)
		cells[0] = text_of("%s x %zu", cells[0], figure.burst);
	cells[1] = amount(figure.median, unit, true);
	cells[2] = figure.count > 1 ? amount(figure.p99, unit, true) : NULL;
}

static void put_clause(const char **cells, const char *clause, bool holds)
{
	cells[TARGET] = cells[TARGET] ? text_of("%s, %s", cells[TARGET], clause) : clause;
	if (!cells[RESULT] || !holds)
		cells[RESULT] = holds ? "met" : "MISSED";
}

static void put_target(const char **cells, const struct row *row)
{
	const struct target *target = &row->target;
	const double ours = row->ours.median, theirs = row->theirs.median;

	if (target->faster > 0)
		put_clause(cells, text_of("ratio >= %g", target->faster),
			   theirs >= target->faster * ours);
	if (target->slower > 0)
		put_clause(cells,
			   target->slower < 1.5 ? text_of("<= +%g%%", 100 * (target->slower - 1))
						: text_of("<= %gx", target->slower),
			   ours <= target->slower * theirs);
	if (target->median > 0)
		put_clause(cells, text_of("<= %s", amount(target->median, row->unit, false)),
			   ours <= target->median);
	if (target->p99 > 0)
		put_clause(cells, text_of("p99 <= %s", amount(target->p99, row->unit, false)),
			   row->ours.p99 <= target->p99);
	if (target->condition)
		put_clause(cells, target->condition, !target->broken);
	if (cells[TARGET] && row->ours.count == 0)
		cells[RESULT] = "MISSED";
	else if (row->theirs.count == 0 && (target->faster > 0 || target->slower > 0))
		cells[RESULT] = "no peer";
}

static void add_with_progress(const char *const cells[COLUMNS])
{
	append(cells);
	for (int i = WHAT; i < COLUMNS; i++)
		if (cells[i])
			fprintf(stderr, "  %s", cells[i]);
	fputc('\n', stderr);
}

void table_add(struct row row)
{
	static const char *const interfaces[] = {"CLI", "C API", "stintd"};
	const char *cells[COLUMNS] = {section, row.what, interfaces[row.via], [PEER] = row.peer};

	put_figure(&cells[OURS], row.ours, row.unit);
	put_figure(&cells[THEIRS], row.theirs, row.unit);
	if (row.ours.median > 0 && row.theirs.median > 0)
		cells[RATIO] = rounded(row.theirs.median / row.ours.median);
	put_target(cells, &row);
	add_with_progress(cells);
}

void table_skip(const char *what, const char *reason)
{
	add_with_progress((const char *[COLUMNS]){
		section, text_of("%s: %s", what, reason), [RESULT] = "not run"});
}

static bool is_text(int column)
{
	return column < OURS || column == PEER || column > RATIO;
}

static void print_rule(const int widths[COLUMNS])
{
	for (int column = 0; column < COLUMNS; column++) {
		putchar('|');
		for (int i = 0; i <= widths[column]; i++)
			putchar('-');
		putchar(is_text(column) ? '-' : ':');
	}
	puts("|");
}

void table_print(void)
{
	int widths[COLUMNS] = {0}, met = 0, missed = 0;

	for (size_t row = 0; row < table->count; row++)
		for (int i = 0; i < COLUMNS; i++)
			widths[i] = MAX(widths[i], (int)strlen(table->cells[row][i]));
	for (size_t row = 0; row < table->count; row++) {
		for (int i = 0; i < COLUMNS; i++)
			printf("| %*s ", is_text(i) ? -widths[i] : widths[i], table->cells[row][i]);
		puts("|");
		if (row == 0)
			print_rule(widths);
		met += streq(table->cells[row][RESULT], "met");
		missed += streq(table->cells[row][RESULT], "MISSED");
	}
	printf("\n%d met, %d missed. The ratio is the other median over stint's. n counts samples, and\n"
	       "in \"7 x 300\" each is the mean of 300 operations. Below 100 samples, p99 is the greatest.\n",
	       met, missed);
}
