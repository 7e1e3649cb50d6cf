/* A subcommand's options and its --help, both from tables of options. */
#pragma once

#include "model/options.h"

/* A table, and the struct that it fills. */
struct option_set {
	const struct option_row *table;
	void *fields;
};

struct usage {
	const char *name;     /* "stint run" */
	const char *operands; /* "[--] COMMAND [ARG]..."; NULL if it takes none */
	const char *purpose;
	const char *notes;             /* the end of --help, already broken into lines */
	const struct option_set *sets; /* ends with a NULL table */
};

/*
 * Parses up to the first operand or "--", and gives the index of that operand, which may be argc.
 * Gives 0 after printing --help. Free the lists with options_free, after a failure too.
 */
int arguments_parse(const struct usage *usage, int argc, char **argv);
