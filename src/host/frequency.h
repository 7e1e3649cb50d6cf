/* The clock rate that a processor is sold at, whatever it runs at now. */
#pragma once

#include "host/topology.h"

/* In hertz, for the fastest kind of core; 0 where the machine does not say. */
uint64_t frequency_nominal(const struct topology *topology);
