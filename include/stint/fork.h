/* SPDX-License-Identifier: MIT */
/* Keeping an object usable across fork(). See stint_fork(3). */
#ifndef STINT_FORK_H
#define STINT_FORK_H

#include <stint/core.h>

#ifdef __cplusplus
extern "C" {
#endif

typedef void stint_fork_hook(void *object);

/*
 * Any hook may be NULL. `before` hooks run from the last object to the first, the others from the
 * first to the last. Registering an object again replaces its hooks, and keeps its place.
 */
STINT_API int stint_fork_register(void *object, stint_fork_hook *before, stint_fork_hook *parent,
				  stint_fork_hook *child);

/*
 * Once this has returned 0, no hook of the object starts, and none runs in another thread. It waits
 * for a fork that has reached the object, so hold no lock that a hook takes. Inside a hook it gives
 * -EINPROGRESS instead of waiting.
 */
STINT_API int stint_fork_unregister(void *object);

#ifdef __cplusplus
}
#endif

#endif
