/* Hands a policy's rules to libseccomp, and points out those that cannot do what they say. */
#pragma once

#include "policy/rule.h"

struct ruleset {
	scmp_filter_ctx context;
	uint32_t default_action;
	/* By call, the action of its first rule without comparisons, and of its last rule with. */
	json_t *plain;
	json_t *comparing;
	unsigned calls;
	unsigned comparisons;
};

/* The set starts as zeros. Free it after a failure too. */
int ruleset_start(struct item root, struct ruleset *set);
int ruleset_add(struct ruleset *set, struct item rules);
void ruleset_free(struct ruleset *set);
