/* Writes a group's limits, through libcgroup. */
#include <fcntl.h>
#include <inttypes.h>
#include <libcgroup.h>
#include <stdio.h>
#include <sys/sysinfo.h>

#include "base/error.h"
#include "cgroup/internal.h"
#include "cgroup/libcg.h"

/* The most that pids.max takes, and more than a kernel can have. */
#define PIDS_MAX (4 * 1024 * 1024)
/* Room for the supervisor and init under an ancestor's limit. */
#define RESERVE (4 * MIB)

struct target {
	const struct cgroups *cgroups;
	const struct group *group;
	enum controller controller;
};

static int set(const struct target *target, const char *file, uint64_t value)
{
	const struct place *parent =
		&target->cgroups->parents[target->group->home[target->controller]];
	CLEANUP(cgroup_free) struct cgroup *cgroup = NULL;
	struct cgroup_controller *controller = NULL;
	char name[PATH_MAX + GROUP_NAME_MAX];
	int code = libcg_start();

	if (code < 0)
		return code;
	snprintf(name, sizeof name, "%s/%s", parent->path + parent->mount_length,
		 target->group->name);
	cgroup = cgroup_new_cgroup(name);
	if (cgroup)
		controller = cgroup_add_controller(cgroup, controller_name(target->controller));
	if (!controller || cgroup_add_value_uint64(controller, file, value) != 0)
		return error_no_memory();
	/* On cgroup v1 any pending signal, even a stop, fails the write of a memory limit. */
	do
		code = cgroup_modify_cgroup(cgroup);
	while (code == ECGOTHER && cgroup_get_last_errno() == EINTR);
	if (code == 0)
		return 0;
	/* It calls a file missing whenever it cannot open it. */
	if (code == ECGROUPVALUENOTEXIST) {
		AUTO_CLOSE int fd = openat(group_directory(target->group, target->controller), file,
					   O_RDWR | O_CLOEXEC);

		if (fd < 0)
			return error_errno("cannot set %s", file);
	}
	return error_set(code == ECGOTHER ? cgroup_get_last_errno() : EIO,
			 "cannot set %s to %" PRIu64 ": %s", file, value, cgroup_strerror(code));
}

/* A kernel that does not account for swap lacks the file, which matters only if there is swap. */
static int set_swap(const struct target *target, const char *file, uint64_t value)
{
	struct sysinfo machine;
	int r = set(target, file, value);

	if (r != -ENOENT)
		return r;
	if (sysinfo(&machine) == 0 && machine.totalswap == 0)
		return 0;
	return error_set(ENOTSUP, "cannot limit memory: the kernel does not account for swap. Boot "
				  "with swapaccount=1, or run \"swapoff -a\".");
}

static int limit_memory_v1(const struct target *target, uint64_t bytes)
{
	int r = set(target, "memory.limit_in_bytes", bytes);

	/* The limit that includes swap may never be the lower one, so it has to be raised first. */
	if (r == -EINVAL) {
		r = set_swap(target, "memory.memsw.limit_in_bytes", bytes);
		return r < 0 ? r : set(target, "memory.limit_in_bytes", bytes);
	}
	if (r == -EBUSY)
		return error_set(EBUSY,
				 "the memory limit of %" PRIu64 " bytes is less than the box "
				 "already uses; raise it",
				 bytes);
	return r < 0 ? r : set_swap(target, "memory.memsw.limit_in_bytes", bytes);
}

static int limit_memory_v2(const struct target *target, uint64_t bytes, bool as_one)
{
	int r = as_one ? set(target, "memory.oom.group", 1) : 0;

	if (r >= 0)
		r = set_swap(target, "memory.swap.max", 0);
	return r < 0 ? r : set(target, "memory.max", bytes);
}

/*
 * When a box fills an ancestor, the kernel kills it, and may kill the supervisor too before the
 * box's pages are free. So a box meets a limit of its own just before that.
 */
static uint64_t below_ancestors(const struct cgroups *cgroups, uint64_t bytes)
{
	uint64_t ceiling = cgroups->support.memory_bytes;

	if (bytes <= ceiling - MIN(RESERVE, ceiling / 2))
		return bytes;
	/* It may have been raised since the start. */
	ceiling = cgroups_memory_ceiling(cgroups);
	return MIN(bytes, ceiling - MIN(RESERVE, ceiling / 2));
}

int group_limit(struct cgroups *cgroups, struct group *group, const struct group_limits *limits)
{
	const struct target memory = {cgroups, group, CONTROLLER_MEMORY};
	const struct target pids = {cgroups, group, CONTROLLER_PIDS};
	int r = 0;

	if (limits->memory_bytes && group->by[CONTROLLER_MEMORY] != STINT_BY_NOTHING) {
		uint64_t bytes = below_ancestors(cgroups, limits->memory_bytes);

		group->capped = bytes < limits->memory_bytes && !cgroups->nested;
		r = group->by[CONTROLLER_MEMORY] == STINT_BY_CGROUP1
			    ? limit_memory_v1(&memory, bytes)
			    : limit_memory_v2(&memory, bytes, !limits->holds_many);
	}
	if (r >= 0 && limits->pids && group->by[CONTROLLER_PIDS] != STINT_BY_NOTHING)
		r = set(&pids, "pids.max", MIN(limits->pids, PIDS_MAX));
	return r;
}
