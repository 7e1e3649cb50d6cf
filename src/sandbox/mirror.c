#include "sandbox/mirror.h"

#include <sys/mount.h>

#include "base/commas.h"
#include "base/error.h"
#include "base/io.h"

#define PLACE "sys/fs/cgroup"
#define V1_MEMORY PLACE "/memory"

/* Each on its own: init could not remove a cgroup that had another mounted on it. */
static const char *const v1_covered[] = {V1_MEMORY "/0", V1_MEMORY "/1", V1_MEMORY "/2"};

static int make_directories(const char *const *paths, size_t count)
{
	for (size_t i = 0; i < count; i++)
		if (mkdir(paths[i], 0755) < 0)
			return error_errno("cannot make /%s", paths[i]);
	return 0;
}

int mirror_add_places(void)
{
	static const char *const parents[] = {"sys", "sys/fs", PLACE, V1_MEMORY};
	int r = make_directories(parents, LENGTH(parents));

	return r < 0 ? r : make_directories(v1_covered, LENGTH(v1_covered));
}

bool mirror_meets_share(const struct view *view)
{
	for (size_t i = 0; i < view->count; i++)
		if (path_beneath("/" PLACE, view->shares[i].place) ||
		    path_beneath(view->shares[i].place, "/" PLACE))
			return true;
	return false;
}

/* The kernel walks down to the box's cgroup, through those that are closed to a tenant. */
static int find_own_cgroup(int context, const struct identity *identity)
{
	int r = identity_empower(identity, POWER_FORK);

	if (r >= 0 && fsconfig(context, FSCONFIG_CMD_CREATE, NULL, NULL, 0) < 0)
		r = error_errno("cannot show the box its cgroup");
	return r < 0 ? r : identity_empower(identity, POWER_BUILD);
}

/* Inside a cgroup namespace this can neither make a hierarchy nor change its options. */
static int mount_hierarchy(int root, const char *type, const char *place, char *controllers,
			   const struct identity *identity)
{
	AUTO_CLOSE int context = fsopen(type, FSOPEN_CLOEXEC);
	AUTO_CLOSE int tree = -1;
	int r = context < 0 ? -1 : fsconfig(context, FSCONFIG_SET_STRING, "source", type, 0);

	while (r >= 0 && controllers)
		r = fsconfig(context, FSCONFIG_SET_FLAG, strsep(&controllers, ","), NULL, 0);
	if (r >= 0 && (r = find_own_cgroup(context, identity)) < 0)
		return r;
	if (r < 0 ||
	    (tree = fsmount(context, FSMOUNT_CLOEXEC,
			    MOUNT_ATTR_RDONLY | MOUNT_ATTR_NOSUID | MOUNT_ATTR_NODEV |
				    MOUNT_ATTR_NOEXEC)) < 0 ||
	    move_mount(tree, "", root, place, MOVE_MOUNT_F_EMPTY_PATH) < 0)
		return error_errno("cannot show the box its cgroup");
	return 0;
}

/* Java wants the other three to be mounted as well. They lie covered, under the memory's. */
static int show_v1(int root, int proc, const struct identity *identity)
{
	char text[4096], *rest = text, *line;
	char alone[] = "memory", *memory = alone;
	size_t covered = 0;
	int r = io_read_text_at(proc, "self/cgroup", text, sizeof text);

	while (r >= 0 && (line = strsep(&rest, "\n"))) {
		char *controllers = strsep(&line, ":") && line ? strsep(&line, ":") : NULL;

		if (!controllers)
			continue;
		if (commas_have(controllers, "memory"))
			memory = controllers;
		else if (covered < LENGTH(v1_covered) &&
			 (commas_have(controllers, "cpu") || commas_have(controllers, "cpuacct") ||
			  commas_have(controllers, "cpuset")))
			r = mount_hierarchy(root, "cgroup", v1_covered[covered++], controllers,
					    identity);
	}
	return r < 0 ? r : mount_hierarchy(root, "cgroup", V1_MEMORY, memory, identity);
}

int mirror_show(enum stint_enforcer by, int root, int proc, const struct identity *identity)
{
	int r = by == STINT_BY_CGROUP1   ? show_v1(root, proc, identity)
		: by == STINT_BY_CGROUP2 ? mount_hierarchy(root, "cgroup2", PLACE, NULL, identity)
					 : 0;

	/* A share may have covered the place. */
	return r == -ENOENT ? 0 : r;
}
