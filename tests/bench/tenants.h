/* What the sections on stintd share. */
#pragma once

#include "bench.h"

#define AUDIT_FILE "audit"
#define FIRST_TENANT 61001

/* Gives 0, and the table says why, where there can be none. Its stderr is AUDIT_FILE. */
pid_t daemon_start(const char *config);
void daemon_stop(pid_t daemon);

/* As fork. The child is that tenant, and uses the daemon by default. */
pid_t fork_as(uid_t tenant);
/* Ends the benchmark unless the child ends well. */
void await_tenant(pid_t pid);

/* All of the above, for one tenant. */
void as_tenant(const char *config, void (*measure)(void));
