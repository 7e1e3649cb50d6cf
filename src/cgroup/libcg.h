/* libcgroup's state, which belongs to the whole process. */
#pragma once

#include "cgroup/internal.h"

/* Slow the first time, and so put off until a limit is written. */
int libcg_start(void);

/* Where it sees each controller, or NULL. It is asked only about a new table of mounts. */
void libcg_find_mounts(struct cgroups *cgroups, struct buffer *storage,
		       const char *ret[CONTROLLERS]);

/* Gives back the memory that its start cleared and did not use, which each fork would copy. */
void libcg_shrink(void);
