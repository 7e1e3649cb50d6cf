/* A box's namespaces. */
#pragma once

#include "sandbox/mounts.h"
#include "sandbox/network.h"
#include "sandbox/visit.h"

/* As fork, into this cgroup unless it is -1. The child is PID 1 of new namespaces. */
pid_t sandbox_fork(const struct identity *identity, int cgroup);

/* In that child: sets them up, completes the identity, and calls network_enter and mounts_begin. */
int sandbox_begin(const struct view *view, struct identity *identity, struct visit *visit,
		  struct network *used, struct frame *frame, int proc, struct mounts *ret);

/* Tries both, with the default view. A failure's message has the cause and the fix. */
int sandbox_probe(void);
