/* Finds what libseccomp's program and the guards do with one call, whatever its arguments. */
#pragma once

#include "policy/diagram.h"

struct fate_finder {
	struct diagram *diagram;
	const struct sock_filter *code;
	size_t length;
	/* enum filter_flags */
	unsigned flags;
};

/* Gives a node of the diagram, or fails. */
int fate_find(const struct fate_finder *finder, uint32_t arch, uint32_t number, const char *name);
