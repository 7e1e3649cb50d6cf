/* Running a box for a tenant of stintd: in the tenant's namespaces, and with no other rights. */
#pragma once

#include "sandbox/identity.h"

/* All zeros for a box of the supervisor's own user. */
struct visit {
	bool active;
	int mounts, root, network; /* the tenant's; the last is -1 unless the box shares it */
	gid_t *groups;
	size_t group_count;
	mode_t umask;
};

/* In init, before it looks at any path. Afterwards every path is the tenant's to choose. */
int visit_enter(struct visit *visit, const struct identity *identity);

/* Without a sandbox, a tenant's box still has its own processes. This shows them in /proc. */
int visit_show_processes(void);

/* Closes the namespaces. Whoever is the last to do so takes their file systems down. */
void visit_let_go(struct visit *visit);
void visit_free(struct visit *visit);
