/* Chooses a parent for boxes in each hierarchy. */
#include <stdio.h>
#include <sys/sysinfo.h>

#include "base/error.h"
#include "base/io.h"
#include "cgroup/inherited.h"
#include "cgroup/internal.h"
#include "cgroup/libcg.h"

const char *controller_name(enum controller controller)
{
	static const char *const names[CONTROLLERS] = {"cpuacct", "memory", "pids", "cpuset"};

	return names[controller];
}

void cgroups_decide(struct cgroups *cgroups, enum controller controller, enum stint_enforcer by,
		    int result)
{
	struct cgroups_feature *feature = cgroups_feature(cgroups, controller);

	feature->by = result < 0 ? STINT_BY_NOTHING : by;
	snprintf(feature->why_not, sizeof feature->why_not, "%s",
		 result < 0 ? error_message() : "");
}

static unsigned controllers_not_on_v1(const struct cgroups *cgroups)
{
	unsigned found = 0;

	for (enum controller c = CONTROLLER_MEMORY; c < CONTROLLERS; c++)
		if (!locate_membership(cgroups, controller_name(c)))
			found |= 1U << c;
	return found;
}

int cgroups_open(struct cgroups **ret)
{
	struct cgroups *cgroups = calloc(1, sizeof *cgroups);
	int r;

	if (!cgroups)
		return error_no_memory();
	for (enum controller c = 0; c < CONTROLLERS; c++)
		cgroups->parents[c].dir = -1;
	/* A kernel without cgroups has no /proc/self/cgroup. */
	r = locate_load(cgroups);
	if (r < 0 && r != -ENOENT) {
		cgroups_close(cgroups);
		return r;
	}
	/* Only cgroup v2's controllers can make this process move. All else can wait. */
	cgroups->wanted = controllers_not_on_v1(cgroups);
	if (cgroups->wanted)
		delegate_settle(cgroups, cgroups->wanted);
	*ret = cgroups;
	return 0;
}

void cgroups_close(struct cgroups *cgroups)
{
	if (!cgroups)
		return;
	delegate_restore(cgroups);
	for (enum controller c = 0; c < CONTROLLERS; c++)
		fd_close(&cgroups->parents[c].dir);
	buffer_free(&cgroups->membership);
	buffer_free(&cgroups->mounts);
	free(cgroups);
}

static int open_v1_parent(struct cgroups *cgroups, enum controller controller, const char *mount)
{
	struct place *parent = &cgroups->parents[controller];
	int r;

	fd_close(&parent->dir);
	cgroups->home[controller] = controller;
	r = locate_own(cgroups, controller_name(controller), mount, parent);
	if (r < 0)
		return r;
	r = place_check_writable(parent);
	if (r < 0)
		return r == -EROFS ? r : advise_v1_denied(parent);
	/* Controllers that are mounted together share a directory. */
	for (enum controller other = 0; other < controller; other++)
		if (streq(cgroups->parents[other].path, parent->path))
			cgroups->home[controller] = cgroups->home[other];
	return 0;
}

static void discover_controller(struct cgroups *cgroups, enum controller controller,
				const char *mount)
{
	const char *name = controller_name(controller);

	if (locate_membership(cgroups, name))
		cgroups_decide(cgroups, controller, STINT_BY_CGROUP1,
			       mount ? open_v1_parent(cgroups, controller, mount)
				     : advise_unmounted(name));
	else if (!mount && cgroups_feature(cgroups, controller)->by != STINT_BY_NOTHING)
		cgroups_decide(cgroups, controller, STINT_BY_NOTHING, advise_unmounted(name));
}

uint64_t cgroups_memory_ceiling(const struct cgroups *cgroups)
{
	const struct place *parent = &cgroups->parents[cgroups->home[CONTROLLER_MEMORY]];
	struct sysinfo machine = {0};
	uint64_t limit = UINT64_MAX;

	if (parent->dir >= 0)
		limit = inherited_memory_limit(parent, locate_membership(cgroups, "memory"));
	sysinfo(&machine);
	return MIN(limit, (uint64_t)machine.totalram * machine.mem_unit);
}

const struct cgroups_support *cgroups_support(struct cgroups *cgroups)
{
	AUTO_BUFFER struct buffer storage = {0};
	const char *mounts[CONTROLLERS];

	if (cgroups->discovered)
		return &cgroups->support;
	cgroups->discovered = true;

	if (!cgroups->wanted)
		delegate_settle(cgroups, 0);
	libcg_find_mounts(cgroups, &storage, mounts);
	for (enum controller c = 0; c < CONTROLLERS; c++)
		if (c != CONTROLLER_TREE || cgroups->support.tree.by == STINT_BY_NOTHING)
			discover_controller(cgroups, c, mounts[c]);
	cgroups->support.memory_bytes = cgroups_memory_ceiling(cgroups);
	return &cgroups->support;
}
