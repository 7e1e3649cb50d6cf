/* Who a sandboxed program is: never the host's root, and never a holder of capabilities. */
#pragma once

#include <sys/types.h>

#include "base/common.h"

struct identity {
	/* Root gives each box a uid of its own. Anyone else keeps theirs, in a user namespace. */
	bool own_uid;
	uid_t caller_uid, uid;
	gid_t caller_gid, gid;
};

/* In the supervisor. With own_uid, the box's ids are not known yet. */
int identity_choose(struct identity *ret);

/* With own_uid: takes the ids that go with this pid of init. */
void identity_number(struct identity *identity, pid_t init);

/* In init, while it still sees the host's /proc. */
int identity_enter(struct identity *identity);

/* With own_uid: a user namespace through which a mount shows this owner's files as the box's. */
int identity_idmap(const struct identity *identity, uid_t owner, gid_t group);

/* In the program's process: gives up everything. */
int identity_assume(const struct identity *identity);

/* In init, once the program has been forked: keeps only what ends and places a program. */
int identity_retire(void);
