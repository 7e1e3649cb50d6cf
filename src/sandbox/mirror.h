/*
 * Shows a box its own memory cgroup, read-only. Without it Java and Node size their heaps for the
 * whole machine, and are killed before they first collect garbage.
 */
#pragma once

#include <stint/report.h>

#include "sandbox/identity.h"
#include "sandbox/view.h"

/* In the new root, which is the working directory. */
int mirror_add_places(void);

/* If it does, mirror_show must wait for the shares, so that it comes to lie on top. */
bool mirror_meets_share(const struct view *view);

/* In the box's cgroup namespace. `proc` is the supervisor's. */
int mirror_show(enum stint_enforcer by, int root, int proc, const struct identity *identity);
