/* The entries of a policy's "syscalls", and its default action. */
#pragma once

#include <seccomp.h>

#include "policy/document.h"

struct rules {
	scmp_filter_ctx context;
	uint32_t default_action;
	/* What libseccomp has been given so far. */
	unsigned calls;
	unsigned comparisons;
};

/* Reads the default action from the policy's root. */
int rules_start(struct item root, struct rules *rules);
int rules_add(struct rules *rules, struct item rule);
void rules_free(struct rules *rules);
