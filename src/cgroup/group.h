/* One box's cgroup: a directory in each hierarchy that the host gives, and possibly none. */
#pragma once

#include <poll.h>

#include "cgroup/cgroups.h"

#define GROUP_FDS 16
#define GROUP_NAME_MAX 40

enum controller {
	CONTROLLER_TREE,
	CONTROLLER_MEMORY,
	CONTROLLER_PIDS,
	CONTROLLER_CPUS,
	CONTROLLERS
};

enum group_oom {
	GROUP_OOM_NONE,
	GROUP_OOM_OWN,     /* this group's limit was the cause */
	GROUP_OOM_OUTSIDE, /* an ancestor's limit, or the whole host, killed a member */
};

/* Plain data. Another process can use a copy, once it has put its own copies in `fds`. */
struct group {
	int fds[GROUP_FDS]; /* -1 where unused */
	uint64_t id;        /* of the cgroup2 directory, or 0 */

	/* Private. */
	char name[GROUP_NAME_MAX];
	enum stint_enforcer by[CONTROLLERS];
	enum controller home[CONTROLLERS]; /* whose directory holds each controller's files */
	cpu_set_t cpus, nodes;
	uint64_t ooms, parent_ooms;
	enum group_oom oom;
	bool capped; /* its memory limit stands in for an ancestor's */
};

/* A limit of 0 is left as it is. */
struct group_limits {
	uint64_t memory_bytes; /* swap included */
	uint32_t pids;
	bool holds_many; /* boxes, which must not all die with the one that ran out of memory */
};

/* STINT_UNKNOWN where the host does not count it. */
struct group_usage {
	int64_t cpu_ns, user_ns, system_ns;
	int64_t peak_bytes;
	int64_t oom_kills;
	int64_t refused_forks; /* by this group's own limit */
};

/* For the supervisor. Each passes over what the host does not support. */

int group_create(struct cgroups *cgroups, struct group *ret);
int group_limit(struct cgroups *cgroups, struct group *group, const struct group_limits *limits);
/* Also while the group has members. */
int group_place(struct cgroups *cgroups, struct group *group, const cpu_set_t *cpus,
		const cpu_set_t *nodes);

/* Once init has a copy: keeps only what limits, places, kills and removes the group. */
void group_hand_over(struct group *group);

/* These use only the descriptors, and so work in a box's init, which sees no cgroup mount. */

/*
 * To enter: be cloned into this directory unless it is -1, then join the other hierarchies while
 * still single-threaded. Make a cgroup namespace only after both.
 */
int group_clone_fd(const struct group *group);
int group_join(const struct group *group);

/* In the supervisor: whoever joins will keep its CPUs, where that is a matter of joining. */
void group_leave_cpus(struct group *group);

/*
 * What to poll for news of memory; its fd is -1 if there is none. group_oom resets it, except on
 * cgroup v2 once the group has been removed.
 */
struct pollfd group_oom_poll(const struct group *group);
/*
 * May be called at any time, and remembers what it saw. Final once the group is empty. It consumes
 * the news, so only one copy of a group may ask.
 */
enum group_oom group_oom(struct group *group);

/* As group_place, for the CPUs alone. -ENOTSUP where no cpuset holds the group. */
int group_move(const struct group *group, const cpu_set_t *cpus);

/* At this moment, or STINT_UNKNOWN. The resident size leaves out unmapped page cache. */
int64_t group_cpu_ns(const struct group *group);
int64_t group_resident_bytes(const struct group *group);
void group_usage(const struct group *group, struct group_usage *ret);

/* Sends SIGKILL to every member, without waiting. */
void group_kill(const struct group *group);

/* Kills what is left, and removes the directories if no other process has. Then closes. */
int group_remove(struct group *group);
void group_close(struct group *group);
