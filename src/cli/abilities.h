/* What this host lets the caller enforce and measure, found by trying each thing. */
#pragma once

#include "base/buffer.h"
#include "base/error.h"

enum ability_id {
	ABILITY_SANDBOX,
	ABILITY_SECCOMP,
	ABILITY_DENIED,
	ABILITY_TREE,
	ABILITY_MEMORY,
	ABILITY_PIDS,
	ABILITY_CPUS,
	ABILITY_BPF,
	ABILITY_REALTIME,
	ABILITY_COUNT,
};

struct ability {
	const char *key;     /* in JSON */
	const char *title;   /* in the table */
	const char *without; /* what becomes of a run where it is missing */
	char by[32];         /* the mechanism; empty if it is missing */
	char why_not[ERROR_MAX];
};

struct abilities {
	struct ability all[ABILITY_COUNT];
};

int abilities_probe(struct abilities *ret);

/* Those of a stintd, for its tenants. */
void abilities_pack(const struct abilities *abilities, struct buffer *to);
int abilities_ask(const char *service, struct abilities *ret);
