/* Who a sandboxed program is: never the host's root, and never a holder of capabilities. */
#pragma once

#include <sys/types.h>

#include "base/common.h"

struct identity {
	/* Root gives each box a uid of its own. Anyone else keeps theirs, in a user namespace. */
	bool own_uid;
	bool numbered; /* with own_uid: the ids are known */
	/* Or, under stintd, a box has its tenant's ids, and needs no such namespace. */
	bool borrowed;
	uid_t caller_uid, uid;
	gid_t caller_gid, gid;
};

/* Whether the box is built with root's rights, and so needs no user namespace. */
static inline bool identity_is_privileged(const struct identity *identity)
{
	return identity->own_uid || identity->borrowed;
}

/* In the supervisor. With own_uid, the box's ids are not known yet. */
int identity_choose(struct identity *ret);

/* In stintd, for a tenant. */
int identity_of_tenant(uid_t uid, gid_t gid, bool sandboxed, struct identity *ret);

/* With own_uid: takes the ids that go with this pid of init. */
void identity_number(struct identity *identity, pid_t init);

/* In init, while it still sees the host's /proc. */
int identity_enter(struct identity *identity);

/* In init, for a borrowed identity: takes the ids, and of root's rights keeps POWER_BUILD. */
int identity_borrow(const struct identity *identity, const gid_t *groups, size_t group_count);

enum power {
	POWER_NONE,     /* for reading the tenant's files */
	POWER_SCHEDULE, /* the only one that outlasts identity_retire */
	POWER_BUILD,    /* over namespaces and mounts, and over no file */
	POWER_FORK, /* also over the box's cgroup; no path of the tenant's may be used with it */
};

/* Does nothing unless the identity is borrowed. */
int identity_empower(const struct identity *identity, enum power power);

/* With own_uid: a user namespace through which a mount shows this owner's files as the box's. */
int identity_idmap(const struct identity *identity, uid_t owner, gid_t group);

/* In the program's process: gives up everything. */
int identity_assume(const struct identity *identity);

/* In init, once the program has been forked: keeps only what ends and places a program. */
int identity_retire(const struct identity *identity);
