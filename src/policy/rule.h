/* Reads an entry of a policy's "syscalls". */
#pragma once

#include <seccomp.h>

#include "policy/document.h"

#define RULE_ARGUMENTS 6

struct rule {
	/* A string, as Docker once wrote it, and a list of strings. Either may be absent. */
	struct item name;
	struct item names;
	uint32_t action;
	/* Whether its "includes" and "excludes" select a box on this host. */
	bool applies;
	struct scmp_arg_cmp comparisons[RULE_ARGUMENTS];
	unsigned count;
	/* As in runc, comparisons are alternatives once two of them name the same argument. */
	bool alternatives;
};

int rule_read(struct item item, struct rule *ret);
size_t rule_name_count(const struct rule *rule);
struct item rule_name(const struct rule *rule, size_t index);

int rule_read_default(struct item root, uint32_t *ret_action);
