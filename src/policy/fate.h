/* Finds what the rules and the guards do with one call, whatever its arguments. */
#pragma once

#include "policy/diagram.h"
#include "policy/ruleset.h"

struct fate_query {
	struct diagram *diagram;
	const struct ruleset *rules;
	/* enum filter_flags */
	unsigned flags;

	uint32_t arch;
	uint32_t number;
	enum width width;
	const char *name;
};

/* Gives a node of the diagram, or fails. */
int fate_find(const struct fate_query *query);
