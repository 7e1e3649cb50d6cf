/* What the files of this folder share. */
#pragma once

#include <limits.h>

#include "base/buffer.h"
#include "cgroup/group.h"

/* The places in a group's `fds`. The first two are runs, with one for each controller. */
enum {
	FD_DIRECTORY = 0,
	FD_TASKS = CONTROLLERS,
	FD_CPU_TIME = 2 * CONTROLLERS,
	FD_CPUS,
	FD_OOM_COUNTS,
	FD_OOM_EVENT,
	FD_PARENT_OOM_EVENT,
	FD_COUNT,
};
_Static_assert(FD_COUNT <= GROUP_FDS, "a group has room for its descriptors");

#define ALL_LIMITS (1U << CONTROLLER_MEMORY | 1U << CONTROLLER_PIDS | 1U << CONTROLLER_CPUS)
#define GROUP_PREFIX "stint-"
/* Where processes go on cgroup v2, so that controllers can be enabled beside them. */
#define LEAF "stint-leaf"

/* A cgroup that existed before the boxes. */
struct place {
	int dir;
	char path[PATH_MAX];
	size_t mount_length; /* of the part of the path that is the mount point */
};

/* What stint changed in a cgroup that was delegated to it. Controllers are bits. */
struct delegation {
	unsigned enabled;
	bool moved;
};

struct cgroups {
	struct buffer membership, mounts; /* /proc/self/cgroup and mountinfo */
	unsigned wanted;                  /* the controllers that are not on cgroup v1, as bits */
	bool discovered;
	bool nested; /* the ceiling above is a quota, and so is the box's own to reach */
	struct cgroups_support support;

	/* Boxes are made in parents[home[controller]]. */
	struct place parents[CONTROLLERS];
	enum controller home[CONTROLLERS];
	struct delegation delegation;
};

/* Inline, so that libstint can read the caller's limits without linking libcgroup. */
static inline struct cgroups_feature *cgroups_feature(struct cgroups *cgroups,
						      enum controller controller)
{
	struct cgroups_support *support = &cgroups->support;
	struct cgroups_feature *features[CONTROLLERS] = {&support->tree, &support->memory,
							 &support->pids, &support->cpus};

	return features[controller];
}

/* A negative result makes the current error message the reason why the feature is missing. */
void cgroups_decide(struct cgroups *cgroups, enum controller controller, enum stint_enforcer by,
		    int result);
/* What cgroups_support's memory_bytes would be now. */
uint64_t cgroups_memory_ceiling(const struct cgroups *cgroups);
/* The kernel's name. The tree needs a controller only on cgroup v1. */
const char *controller_name(enum controller controller);

static inline int group_directory(const struct group *group, enum controller controller)
{
	return group->fds[FD_DIRECTORY + group->home[controller]];
}

/* Opens a file of the controller into a place in `fds`. */
int group_open_file(struct group *group, int slot, enum controller controller, const char *file,
		    int flags);

/* locate.c. A NULL controller stands for cgroup v2. */

/* Reads which cgroups the caller is in. */
int locate_load(struct cgroups *cgroups);
/* The caller's path in the hierarchy, which ends at a newline; NULL if there is none. */
const char *locate_membership(const struct cgroups *cgroups, const char *controller);
/* Opens the caller's cgroup. A NULL mount point stands for the controller's first. */
int locate_own(struct cgroups *cgroups, const char *controller, const char *mount_point,
	       struct place *ret);
/* Only the path of the caller's cgroup, on whichever version has the controller. */
bool locate_caller(const char *controller, struct place *ret, bool *ret_v1);
int place_check_writable(const struct place *place);
/* Appends bytes that change when the cgroup mounts do, or which hierarchy has which controller. */
int locate_fingerprint(struct cgroups *cgroups, struct buffer *to);

/* delegate.c */

/* Finds the cgroup2 parent, and sets the features of the tree and of these controllers. */
void delegate_settle(struct cgroups *cgroups, unsigned wanted);
void delegate_restore(struct cgroups *cgroups);
/* Enables ('+') or disables ('-') these controllers beneath a cgroup. */
int delegate_switch(int dir, char sign, unsigned controllers);

/* advice.c. Each sets the error message to a cause and its fix, and gives a negative errno. */

int advise_unmounted(const char *controller);
int advise_read_only(void);
int advise_v1_denied(const struct place *own);
int advise_undelegated(const struct place *own, bool systemd);
int advise_populated(const struct place *own);
int advise_no_scope(void);
int advise_not_enabled(const struct place *parent, const char *controller);

/* oom.c */

int oom_watch(struct group *group, int parent);
int64_t oom_kills(const struct group *group);
