/* A box's namespaces. */
#pragma once

#include "sandbox/identity.h"
#include "sandbox/view.h"

/* As fork. The child is PID 1 of new namespaces. */
pid_t sandbox_fork(const struct identity *identity);

/* In that child: sets them up, and completes the identity. Gives what mounts_build gives. */
int sandbox_build(const struct view *view, struct identity *identity);

/* Tries both, with the default view. A failure's message has the cause and the fix. */
int sandbox_probe(void);
