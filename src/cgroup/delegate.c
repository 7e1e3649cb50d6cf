/*
 * cgroup v2 enables no controller below a cgroup that holds processes. This finds a cgroup that is
 * stint's to manage and holds none, without moving any process but the caller.
 */
#include <stdio.h>
#include <sys/stat.h>
#include <sys/xattr.h>

#include "base/error.h"
#include "base/helper.h"
#include "base/io.h"
#include "cgroup/inherited.h"
#include "cgroup/internal.h"

static const char *name_of(const struct place *place)
{
	return place->path + place->mount_length;
}

/* Which of stint's controllers a file lists, as bits. */
static unsigned read_controllers(int dir, const char *file)
{
	unsigned found = 0;
	char text[256];

	io_read_text_at(dir, file, text, sizeof text);
	for (enum controller c = CONTROLLER_MEMORY; c < CONTROLLERS; c++)
		if (strstr(text, controller_name(c)))
			found |= 1U << c;
	return found;
}

int delegate_switch(int dir, char sign, unsigned controllers)
{
	char text[64] = "";

	for (enum controller c = CONTROLLER_MEMORY; c < CONTROLLERS; c++)
		if (controllers & 1U << c)
			sprintf(text + strlen(text), "%c%s ", sign, controller_name(c));
	return controllers ? io_write_text_at(dir, "cgroup.subtree_control", text) : 0;
}

static bool holds_others(int dir, const char *procs)
{
	char text[64], self[16];

	snprintf(self, sizeof self, "%d", getpid());
	return io_read_text_at(dir, procs, text, sizeof text) < 0 || (*text && !streq(text, self));
}

/* Only the host's root cgroup may hold processes beside controllers. It alone has no type. */
static bool is_host_root(int dir)
{
	return faccessat(dir, "cgroup.type", F_OK, 0) < 0;
}

static bool systemd_runs(void)
{
	return access("/run/systemd/system", F_OK) == 0;
}

/* Whether the cgroup's manager has handed it over, by a mark, a namespace or a change of owner. */
static bool is_delegated(const struct place *place)
{
	struct stat status;

	if (!*name_of(place))
		return !is_host_root(place->dir);
	if (fgetxattr(place->dir, "user.delegate", NULL, 0) > 0 ||
	    fgetxattr(place->dir, "trusted.delegate", NULL, 0) > 0)
		return true;
	/* A user manager's cgroups all belong to the user, and yet are the manager's. */
	return geteuid() != 0 && fstat(place->dir, &status) == 0 && status.st_uid == geteuid() &&
	       !strstr(name_of(place), "/user@");
}

static int enable_controllers(struct cgroups *cgroups, unsigned wanted)
{
	const struct place *parent = &cgroups->parents[CONTROLLER_TREE];
	unsigned missing = wanted & read_controllers(parent->dir, "cgroup.controllers") &
			   ~read_controllers(parent->dir, "cgroup.subtree_control");
	int r = delegate_switch(parent->dir, '+', missing);

	/* Linux 6.1 refuses a user the cpuset while another user's process is below. */
	if (r == -EPERM && missing & 1U << CONTROLLER_CPUS) {
		missing &= ~(1U << CONTROLLER_CPUS);
		r = delegate_switch(parent->dir, '+', missing);
	}
	if (r == -EBUSY)
		return advise_populated(parent);
	if (r < 0)
		return advise_undelegated(parent, systemd_runs());
	cgroups->delegation.enabled = missing;
	return 0;
}

static int enter_leaf(struct cgroups *cgroups, unsigned wanted)
{
	const struct place *own = &cgroups->parents[CONTROLLER_TREE];
	int r;

	if (holds_others(own->dir, "cgroup.procs"))
		return advise_populated(own);
	if ((mkdirat(own->dir, LEAF, 0755) < 0 && errno != EEXIST) ||
	    io_write_text_at(own->dir, LEAF "/cgroup.procs", "0") < 0) {
		unlinkat(own->dir, LEAF, AT_REMOVEDIR);
		return advise_undelegated(own, systemd_runs());
	}
	cgroups->delegation.moved = true;
	r = enable_controllers(cgroups, wanted);
	if (r < 0)
		delegate_restore(cgroups);
	return r;
}

/* From a leaf of a delegated cgroup, boxes go beside the leaf, unless that would lose a limit. */
static bool step_out_of_leaf(struct place *own)
{
	char *slash = strrchr(own->path + own->mount_length, '/');
	struct place above = *own;

	if (!slash)
		return false;
	above.path[slash - own->path] = '\0';
	above.dir = openat(own->dir, "..", O_RDONLY | O_DIRECTORY | O_CLOEXEC);
	if (above.dir < 0 || !(streq(slash + 1, LEAF) || is_delegated(&above)) ||
	    place_check_writable(&above) < 0 || holds_others(above.dir, "cgroup.procs") ||
	    inherited_set_by(own->dir)) {
		fd_close(&above.dir);
		return false;
	}
	fd_close(&own->dir);
	*own = above;
	return true;
}

/* The innermost slice around the caller that belongs to the manager that will be asked. */
static void find_slice(const struct place *own, char slice[NAME_MAX + 1])
{
	const char *path = name_of(own);

	slice[0] = '\0';
	if (geteuid() != 0) {
		path = strstr(path, "/user@");
		path = path ? strchrnul(path + 1, '/') : "";
	}
	while (*path) {
		const char *start = path + 1;

		path = strchrnul(start, '/');
		if (!memmem(start, path - start, ".slice", strlen(".slice")))
			break;
		snprintf(slice, NAME_MAX + 1, "%.*s", (int)(path - start), start);
	}
}

static int enter_scope(struct cgroups *cgroups, unsigned wanted)
{
	struct place *own = &cgroups->parents[CONTROLLER_TREE];
	AUTO_BUFFER struct buffer question = {0}, answer = {0};
	struct inherited limits;
	char slice[NAME_MAX + 1];
	int r;

	inherited_read(own, &limits);
	find_slice(own, slice);
	buffer_put_u64(&question, (uint64_t)getpid());
	buffer_put(&question, &limits, sizeof limits);
	buffer_put_string(&question, slice);
	if (helper_call("scope", &question, &answer) < 0)
		return advise_no_scope();

	fd_close(&own->dir);
	r = locate_load(cgroups);
	if (r >= 0)
		r = locate_own(cgroups, NULL, NULL, own);
	if (r >= 0)
		r = enter_leaf(cgroups, wanted);
	/* systemd removes the scope when this process ends. */
	cgroups->delegation = (struct delegation){0};
	return r;
}

static int make_room(struct cgroups *cgroups, unsigned wanted)
{
	struct place *own = &cgroups->parents[CONTROLLER_TREE];
	int r = place_check_writable(own);
	bool systemd;

	if (r == -EROFS)
		return r;
	if (r >= 0 && (is_host_root(own->dir) || step_out_of_leaf(own)))
		return enable_controllers(cgroups, wanted);
	/* systemd would switch the controllers off again in a cgroup that it has not delegated. */
	systemd = systemd_runs();
	if (r >= 0 && (!systemd || is_delegated(own)))
		r = enter_leaf(cgroups, wanted);
	else
		r = advise_undelegated(own, systemd);
	/* Anywhere else a scope would take boxes out of a service's or a job's accounts. */
	if (r < 0 && systemd && after_prefix(name_of(own), "/user.slice/"))
		r = enter_scope(cgroups, wanted);
	return r;
}

/* Coming under another cpuset replaces the affinity, which is a limit of the caller's too. */
static int make_room_keeping_affinity(struct cgroups *cgroups, unsigned wanted)
{
	cpu_set_t before, after;
	bool known = sched_getaffinity(0, sizeof before, &before) == 0;
	int r = make_room(cgroups, wanted);

	if (known && sched_getaffinity(0, sizeof after, &after) == 0 && !CPU_EQUAL(&before, &after))
		sched_setaffinity(0, sizeof before, &before);
	return r;
}

void delegate_settle(struct cgroups *cgroups, unsigned wanted)
{
	struct place *parent = &cgroups->parents[CONTROLLER_TREE];
	int r = locate_own(cgroups, NULL, NULL, parent);
	unsigned enabled = 0;

	/* A hybrid host's cgroup2 has none of these controllers, and so needs no room made. */
	if (r >= 0 && wanted && wanted != ALL_LIMITS &&
	    !(wanted & read_controllers(parent->dir, "cgroup.controllers")))
		wanted = 0;
	if (r >= 0 && wanted)
		r = make_room_keeping_affinity(cgroups, wanted);
	if (r >= 0 && wanted)
		enabled = read_controllers(parent->dir, "cgroup.subtree_control");
	for (enum controller c = CONTROLLER_MEMORY; c < CONTROLLERS; c++) {
		if (r < 0 || enabled & 1U << c)
			cgroups_decide(cgroups, c, STINT_BY_CGROUP2, r);
		else
			cgroups_decide(cgroups, c, STINT_BY_NOTHING,
				       advise_not_enabled(parent, controller_name(c)));
	}

	/* The tree needs no controller, only a directory. */
	if (parent->dir >= 0 && place_check_writable(parent) >= 0)
		cgroups_decide(cgroups, CONTROLLER_TREE, STINT_BY_CGROUP2, 0);
	else if (r < 0)
		cgroups->support.tree = cgroups->support.memory;
	else
		cgroups_decide(cgroups, CONTROLLER_TREE, STINT_BY_NOTHING,
			       advise_undelegated(parent, systemd_runs()));
}

/* While controllers are enabled, the cgroup's owner cannot start a process in it. */
void delegate_restore(struct cgroups *cgroups)
{
	int dir = cgroups->parents[CONTROLLER_TREE].dir;
	struct delegation done = cgroups->delegation;
	char text[1024];

	cgroups->delegation = (struct delegation){0};
	if (!done.moved || holds_others(dir, LEAF "/cgroup.procs") ||
	    io_read_text_at(dir, "cgroup.stat", text, sizeof text) < 0 ||
	    io_keyed_number(text, "nr_descendants") != 1)
		return;
	if (delegate_switch(dir, '-', done.enabled) >= 0 &&
	    io_write_text_at(dir, "cgroup.procs", "0") >= 0)
		unlinkat(dir, LEAF, AT_REMOVEDIR);
}
