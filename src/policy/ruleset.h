/*
 * A policy's rules, each compiled by libseccomp on its own. Given several rules that compare one
 * call's arguments, libseccomp 2.5 may drop part of one, or never finish.
 */
#pragma once

#include "policy/rule.h"

/* Rules that apply, where one with comparisons counts for each name and alternative. */
#define MATCHERS_MAX 1024

/* Of an ABI's arguments. */
enum width {
	WIDTH_32 = 1,
	WIDTH_64 = 2,
	WIDTH_ANY = WIDTH_32 | WIDTH_64
};

struct matcher {
	uint32_t action;
	enum width widths; /* of the ABIs for which it counts */
	/* Of struct sock_filter. It gives SECCOMP_RET_ALLOW to each call that does not match. */
	struct buffer program;
};

struct ruleset {
	uint32_t default_action;
	/* A bit for each entry of `abis` that the policy lists. */
	unsigned abis;
	/* Of those that match a call, the first decides. */
	struct matcher matchers[MATCHERS_MAX];
	size_t count;
	unsigned calls;
	unsigned comparisons;
};

/* Adds a list of rules. The set's ABIs must be known. */
int ruleset_add(struct ruleset *set, struct item rules);
void ruleset_free(struct ruleset *set);
