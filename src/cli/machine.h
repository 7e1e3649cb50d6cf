/* The machine, and the caller's part of it, as `stint host` shows them. */
#pragma once

#include <sys/utsname.h>

#include "host/allowance.h"
#include "host/caller.h"
#include "host/topology.h"

struct machine {
	struct utsname system;
	struct topology topology;
	struct caller caller;
	struct allowance_memory memory;
	int schedulable_cpus;
	uint64_t nominal_hz; /* 0 if unknown */
	bool colour;         /* on stdout */
};

int machine_load(struct machine *machine);
void machine_free(struct machine *machine);

void machine_print(const struct machine *machine);
/* Appends members to an open object. */
void machine_put_json(struct buffer *to, const struct machine *machine);
