/* The clock rate that a processor is sold at, and what changes it. */
#pragma once

#include <stint/figures.h>

#include "host/topology.h"

/* In hertz, for the fastest kind of core; 0 where the machine does not say. */
uint64_t frequency_nominal(const struct topology *topology);

void frequency_scaling(int cpu, struct stint_frequency *ret);
