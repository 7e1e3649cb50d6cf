/* The commands to compare, with their parameters filled in. */
#pragma once

#include "cli/bench/settings.h"

struct contender {
	char *line;
	char *name;          /* from --command-name, or else the line */
	char *label;         /* the name, and any parameter that it does not show */
	char **words;        /* what is executed */
	char **hooks[HOOKS]; /* likewise; NULL for none */
	const char *values[PARAMETERS_MAX];
};

/* All that a parameter takes. */
struct values {
	char **texts;
	size_t count;
};

struct lineup {
	struct contender *contenders;
	size_t count;
	struct values values[PARAMETERS_MAX];
};

/* lineup_free also follows a failure. */
int lineup_make(const struct settings *settings, struct lineup *lineup);
void lineup_free(struct lineup *lineup);

/* What to execute for a line: the shell with it, or its words if there is no shell. */
int lineup_words(const struct settings *settings, const char *line, char ***ret);
