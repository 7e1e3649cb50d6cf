/* Makes a group, places it, and enters it. */
#include <inttypes.h>
#include <stdio.h>
#include <sys/file.h>
#include <sys/stat.h>

#include "base/clock.h"
#include "base/error.h"
#include "base/io.h"
#include "cgroup/internal.h"
#include "cgroup/libcg.h"

#define CREATE_TRIES 4

int group_open_file(struct group *group, int slot, enum controller controller, const char *file,
		    int flags)
{
	group->fds[slot] = openat(group_directory(group, controller), file, flags | O_CLOEXEC);
	return group->fds[slot] < 0 ? error_errno("cannot open %s", file) : 0;
}

/* The lock tells a sweep that the directory is in use. Only its owner can open it to take that. */
static int make_directory(struct group *group, enum controller controller,
			  const struct place *parent)
{
	int *dir = &group->fds[FD_DIRECTORY + controller];

	if (mkdirat(parent->dir, group->name, 0711) < 0)
		return errno == EAGAIN
			       ? error_set(ENOSPC,
					   "cgroup.max.descendants or cgroup.max.depth allows "
					   "no more cgroups; raise it, or run fewer boxes")
			       : error_errno("mkdir");
	*dir = openat(parent->dir, group->name, O_RDONLY | O_DIRECTORY | O_CLOEXEC);
	if (*dir < 0 || flock(*dir, LOCK_EX | LOCK_NB) < 0) {
		int r = error_errno("cannot hold it");

		unlinkat(parent->dir, group->name, AT_REMOVEDIR);
		return r;
	}
	if (group->by[controller] != STINT_BY_CGROUP1)
		return 0;
	return group_open_file(group, FD_TASKS + controller, controller, "tasks", O_WRONLY);
}

static int prepare_tree(struct group *group)
{
	struct stat status;

	if (group->by[CONTROLLER_TREE] == STINT_BY_CGROUP1)
		return group_open_file(group, FD_CPU_TIME, CONTROLLER_TREE, "cpuacct.usage",
				       O_RDONLY);
	if (fstat(group_clone_fd(group), &status) < 0)
		return error_errno("cannot read its id");
	group->id = status.st_ino;
	return group_open_file(group, FD_CPU_TIME, CONTROLLER_TREE, "cpu.stat", O_RDONLY);
}

static int read_set(int dir, const char *file, cpu_set_t *ret)
{
	char text[CPUS_TEXT_MAX];
	int r = io_read_text_at(dir, file, text, sizeof text);

	return r < 0 ? r : cpus_parse(text, ret);
}

static int write_cpus(const struct group *group, const cpu_set_t *cpus)
{
	char text[CPUS_TEXT_MAX];

	cpus_format(cpus, text);
	if (write(group->fds[FD_CPUS], text, strlen(text)) < 0)
		return error_errno("cannot give the box CPUs %s", text);
	return 0;
}

static int write_nodes(const struct group *group, const cpu_set_t *nodes)
{
	char text[CPUS_TEXT_MAX];
	int r = io_write_text_at(group_directory(group, CONTROLLER_CPUS), "cpuset.mems",
				 cpus_format(nodes, text));

	return r < 0 ? error_wrap(r, "cannot give the box memory nodes %s", text) : 0;
}

static int prepare_cpus(struct group *group, int parent)
{
	bool v1 = group->by[CONTROLLER_CPUS] == STINT_BY_CGROUP1;
	int r = group_open_file(group, FD_CPUS, CONTROLLER_CPUS, "cpuset.cpus", O_WRONLY);

	if (r >= 0)
		r = read_set(parent, v1 ? "cpuset.effective_cpus" : "cpuset.cpus.effective",
			     &group->cpus);
	if (r >= 0)
		r = read_set(parent, v1 ? "cpuset.effective_mems" : "cpuset.mems.effective",
			     &group->nodes);
	if (r < 0 || !v1)
		return r;
	/* On cgroup v1 a new cpuset is empty, and nothing can join it. */
	r = write_nodes(group, &group->nodes);
	return r < 0 ? r : write_cpus(group, &group->cpus);
}

static int add_controller(struct group *group, enum controller controller,
			  const struct place *parent)
{
	int r = 0;

	if (group->home[controller] == controller)
		r = make_directory(group, controller, parent);
	if (r >= 0 && controller == CONTROLLER_TREE)
		r = prepare_tree(group);
	if (r >= 0 && controller == CONTROLLER_MEMORY)
		r = oom_watch(group, parent->dir);
	if (r >= 0 && controller == CONTROLLER_CPUS)
		r = prepare_cpus(group, parent->dir);
	return r < 0 ? error_wrap(r, "cannot make a cgroup in %s", parent->path) : 0;
}

static int try_create(struct cgroups *cgroups, struct group *ret)
{
	struct group group = {0};

	memset(group.fds, -1, sizeof group.fds);
	/* The time keeps names apart across pid namespaces, and gives a sweep the group's age. */
	snprintf(group.name, sizeof group.name, GROUP_PREFIX "%d-%" PRIu64, getpid(), clock_now());
	for (enum controller c = 0; c < CONTROLLERS; c++) {
		int r;

		group.by[c] = cgroups_feature(cgroups, c)->by;
		group.home[c] = group.by[c] == STINT_BY_NOTHING ? c : cgroups->home[c];
		if (group.by[c] == STINT_BY_NOTHING)
			continue;
		r = add_controller(&group, c, &cgroups->parents[group.home[c]]);
		if (r < 0) {
			group_remove(&group);
			return r;
		}
	}
	*ret = group;
	return 0;
}

int group_create(struct cgroups *cgroups, struct group *ret)
{
	int r, tries = 0;

	cgroups_support(cgroups);
	/* It starts after the first group, so a process that makes only one is spared this. */
	libcg_shrink();
	/* A sweep from another pid namespace can take a directory that is not locked yet. */
	do
		r = try_create(cgroups, ret);
	while ((r == -EAGAIN || r == -ENOENT || r == -ENODEV) && ++tries < CREATE_TRIES);
	return r;
}

int group_place(struct cgroups *cgroups, struct group *group, const cpu_set_t *cpus,
		const cpu_set_t *nodes)
{
	int r;

	if (cgroups->support.cpus.by == STINT_BY_NOTHING)
		return 0;
	if (CPU_COUNT(cpus) > 0 && !CPU_EQUAL(cpus, &group->cpus)) {
		r = write_cpus(group, cpus);
		if (r < 0)
			return r;
		group->cpus = *cpus;
	}
	if (CPU_COUNT(nodes) > 0 && !CPU_EQUAL(nodes, &group->nodes)) {
		r = write_nodes(group, nodes);
		if (r < 0)
			return r;
		group->nodes = *nodes;
	}
	return 0;
}

int group_move(const struct group *group, const cpu_set_t *cpus)
{
	return group->fds[FD_CPUS] < 0 ? -ENOTSUP : write_cpus(group, cpus);
}

int group_clone_fd(const struct group *group)
{
	return group->by[CONTROLLER_TREE] == STINT_BY_CGROUP2
		       ? group_directory(group, CONTROLLER_TREE)
		       : -1;
}

/* Moving a process, or another thread, waits for an RCU grace period; moving oneself does not. */
int group_join(const struct group *group)
{
	for (enum controller c = 0; c < CONTROLLERS; c++)
		if (group->fds[FD_TASKS + c] >= 0 && write(group->fds[FD_TASKS + c], "0", 1) < 0)
			return error_errno("cannot join the %s cgroup", controller_name(c));
	return 0;
}

void group_leave_cpus(struct group *group)
{
	fd_close(&group->fds[FD_TASKS + CONTROLLER_CPUS]);
}

void group_hand_over(struct group *group)
{
	for (int i = FD_TASKS; i < FD_COUNT; i++)
		if (i != FD_CPUS)
			fd_close(&group->fds[i]);
}

void group_close(struct group *group)
{
	for (size_t i = 0; i < LENGTH(group->fds); i++)
		fd_close(&group->fds[i]);
}
