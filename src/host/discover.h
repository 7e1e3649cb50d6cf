/* From hwloc's tree to the flat table of host/topology.h. The stint program never calls this. */
#pragma once

#include <hwloc.h>

#include "base/buffer.h"

/* Loads a topology that has been initialised. */
int discover_load(hwloc_topology_t machine);

/* Appends what topology_parse reads. */
int discover_pack(hwloc_topology_t machine, struct buffer *to);

/* Both steps, for the machine that this process runs on. */
int discover_machine(struct buffer *to);
