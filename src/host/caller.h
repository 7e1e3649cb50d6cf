/* The CPUs and nodes of whoever asks for a box. */
#pragma once

#include "base/cpus.h"

/* What the caller itself may use, and where it runs now. */
struct caller {
	cpu_set_t cpus;
	cpu_set_t nodes;
	int current_cpu;
};

/* Describes the calling thread. Needs no runtime directory. */
int caller_get(struct caller *ret);
int caller_get_cpus(cpu_set_t *ret);
