/* What the files behind stint/host.h share. */
#pragma once

#include "host/topology.h"

/* Loads the topology at the first call. It then lasts as long as the process. */
int host_topology(const struct topology **ret);

/* Sets the calling thread's memory policy. Takes STINT_ANY_NODE. */
int host_bind_new_memory(int node);

/* Refuses a buffer that is too small. */
int host_copy_name(const char *name, char *to, size_t size);
