/*
 * A box's private network. Making and freeing one is a fifth of what a box costs, so one that a
 * box has left untouched serves the same user's next. No box has the right to configure it.
 */
#pragma once

#include "base/common.h"

struct network {
	int namespace;  /* -1 for none */
	uint64_t marks; /* what its counters added up to when it was new */
};

/*
 * In init. With NULL, makes one for this box alone. Else enters that one if it is as good as new,
 * or replaces it with one that is. `proc` is the supervisor's.
 */
int network_enter(struct network *used, int proc);
