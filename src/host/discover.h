/* From hwloc's tree to the flat table of host/topology.h. Only stint-helper links hwloc. */
#pragma once

#include <hwloc.h>

#include "base/buffer.h"

/* Loads a topology that has been initialised. */
int discover_load(hwloc_topology_t machine);

/* Appends what topology_parse reads. */
int discover_pack(hwloc_topology_t machine, struct buffer *to);
