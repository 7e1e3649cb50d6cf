/* What the command line of `stint bench` asks for. */
#pragma once

#include <stint/spec.h>

#include "lib/tune/race.h"

#define PARAMETERS_MAX 16

enum hook {
	HOOK_SETUP,
	HOOK_PREPARE,
	HOOK_CONCLUDE,
	HOOK_CLEANUP,
	HOOKS,
};

enum export {
	EXPORT_JSON,
	EXPORT_CSV,
	EXPORT_MARKDOWN,
	EXPORT_ASCIIDOC,
	EXPORT_ORGMODE,
	EXPORT_PLOT,
	EXPORTS,
};

/* In the order of the words that --style, --sort and --time-unit take. */
enum style {
	STYLE_AUTO,
	STYLE_BASIC,
	STYLE_FULL,
	STYLE_NOCOLOR,
	STYLE_COLOR,
	STYLE_NONE
};
enum order {
	ORDER_AUTO,
	ORDER_COMMAND,
	ORDER_TIME
};
enum time_unit {
	UNIT_AUTO,
	UNIT_MICROSECOND,
	UNIT_MILLISECOND,
	UNIT_SECOND
};

struct parameter {
	const char *name;
	const char *list;      /* of -L; NULL for a scan */
	const char *from, *to; /* of -P */
};

struct settings {
	struct stint_spec spec;
	struct race_rules rules;
	const char *supervisor;

	const char *const *commands;
	const char **names;
	const char **hooks[HOOKS];
	struct parameter parameters[PARAMETERS_MAX];
	size_t parameter_count;
	const char *step;
	char **shell; /* NULL for none */
	bool ignore_failure;
	bool show_output;

	const char *exports[EXPORTS];
	enum style style;
	enum order order;
	enum time_unit unit;
};

extern const char *const hook_names[HOOKS];

/* Gives 0 after printing --help or --version, and 1 if there is work. settings_free follows any. */
int settings_parse(int argc, char **argv, struct settings *settings);
void settings_free(struct settings *settings);
