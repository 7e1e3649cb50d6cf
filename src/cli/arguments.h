/* A subcommand's options and its --help, both from tables of options. */
#pragma once

#include "model/options.h"

/* Where a command differs from a table that it shares. NULL keeps the table's text. */
struct option_wording {
	const char *name;
	const char *help, *heading;
	bool left_out;
};

/* A table, and the struct that it fills. A letter belongs to the first option that has it. */
struct option_set {
	const struct option_row *table;
	void *fields;
};

struct usage {
	const char *name;     /* "stint run" */
	const char *operands; /* "[--] COMMAND [ARG]..."; NULL if it takes none */
	const char *purpose;
	const char *notes;                     /* the end of --help, already broken into lines */
	const struct option_set *sets;         /* ends with a NULL table */
	const struct option_wording *wordings; /* ends with a NULL name; may be NULL */
	bool mixed;        /* options may follow operands, which are then moved to the end */
	bool short_equals; /* "-r=2" is "-r 2" */
};

/*
 * Parses the options, and gives the index of the first operand, which may be argc. Gives 0 after
 * printing --help. Free the lists with options_free, after a failure too.
 */
int arguments_parse(const struct usage *usage, int argc, char **argv);
