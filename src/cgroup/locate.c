/*
 * Finds the caller's own cgroup. libcgroup does not know a cgroup2 mount without controllers, the
 * caller's cgroup2 path, or that a mount may show only a part of its hierarchy.
 */
#include <stdio.h>

#include "base/commas.h"
#include "base/error.h"
#include "base/io.h"
#include "cgroup/internal.h"

#define TABLE_MAX (64 * MIB)

struct mount_line {
	char root[PATH_MAX], point[PATH_MAX];
};

int locate_load(struct cgroups *cgroups)
{
	buffer_free(&cgroups->membership);
	return io_read_file(AT_FDCWD, "/proc/self/cgroup", TABLE_MAX, &cgroups->membership);
}

static const char *next_line(const char *line)
{
	line = strchrnul(line, '\n');
	return *line ? line + 1 : line;
}

const char *locate_membership(const struct cgroups *cgroups, const char *controller)
{
	const char *line = (const char *)cgroups->membership.data;

	for (; line && *line; line = next_line(line)) {
		const char *list = strchr(line, ':');
		const char *path = list ? strchr(list + 1, ':') : NULL;

		if (path && commas_have(list + 1, controller ? controller : ""))
			return path + 1;
	}
	return NULL;
}

/* Undoes escapes such as \040, and gives the start of the next field. */
static const char *copy_field(const char *from, char to[PATH_MAX])
{
	size_t length = 0;

	for (; *from && *from != ' ' && length < PATH_MAX - 1; from++) {
		if (*from == '\\' && strspn(from + 1, "01234567") >= 3) {
			to[length++] =
				(from[1] - '0') << 6 | (from[2] - '0') << 3 | (from[3] - '0');
			from += 3;
		} else {
			to[length++] = *from;
		}
	}
	to[length] = '\0';
	return *from ? from + 1 : from;
}

/* A cgroup v1 mount has its controllers among the options that end its line. */
static bool has_controller(const char *line, const char *controller)
{
	const char *options = memrchr(line, ' ', next_line(line) - line);

	return !controller || commas_have(options + 1, controller);
}

/* With no point given, takes that of the controller's first mount, as libcgroup does. */
static bool find_mount(const char *table, const char *controller, const char *point,
		       struct mount_line *ret)
{
	const char *type = controller ? " - cgroup " : " - cgroup2 ";
	bool found = false;

	for (const char *line = table; line && *line; line = next_line(line)) {
		struct mount_line mount;
		const char *field = line;

		if (!memmem(line, next_line(line) - line, type, strlen(type)))
			continue;
		for (int i = 0; i < 4; i++)
			field = copy_field(field, mount.root);
		copy_field(field, mount.point);
		/* A later mount on the same point hides an earlier one. */
		if (point ? streq(point, mount.point) : has_controller(line, controller)) {
			*ret = mount;
			point = ret->point;
			found = true;
		}
	}
	return found;
}

static int load_mounts(struct cgroups *cgroups)
{
	return cgroups->mounts.size > 0 ? 0
					: io_read_file(AT_FDCWD, "/proc/self/mountinfo", TABLE_MAX,
						       &cgroups->mounts);
}

int locate_fingerprint(struct cgroups *cgroups, struct buffer *to)
{
	int r = load_mounts(cgroups);

	for (const char *line = (char *)cgroups->mounts.data; r >= 0 && *line;
	     line = next_line(line))
		if (memmem(line, next_line(line) - line, " - cgroup", strlen(" - cgroup")))
			buffer_put(to, line, next_line(line) - line);
	/* Those on cgroup v2 are not named in its line. */
	for (enum controller c = 0; c < CONTROLLERS; c++)
		buffer_put_u64(to, cgroups_feature(cgroups, c)->by);
	return r;
}

static int find_own(struct cgroups *cgroups, const char *controller, const char *mount_point,
		    struct place *ret)
{
	const char *path = locate_membership(cgroups, controller);
	struct mount_line mount;
	int length, r = load_mounts(cgroups);

	if (r < 0)
		return r;
	if (!path ||
	    !find_mount((const char *)cgroups->mounts.data, controller, mount_point, &mount))
		return advise_unmounted(controller);
	path = after_prefix(path, streq(mount.root, "/") ? "" : mount.root);
	if (!path || !strchr("/\n", *path) || after_prefix(path, "/../") ||
	    after_prefix(path, "/..\n"))
		return error_set(
			ENOENT,
			"The mount at %.100s does not show this process's cgroup. Mount it "
			"again from inside this cgroup namespace.",
			mount.point);

	length = after_prefix(path, "/\n") ? 0 : (int)strcspn(path, "\n");
	ret->mount_length = strlen(mount.point);
	if (snprintf(ret->path, sizeof ret->path, "%s%.*s", mount.point, length, path) >=
	    PATH_MAX - 2 * NAME_MAX)
		return error_set(ENAMETOOLONG, "The path of this process's cgroup is too long. "
					       "Start stint from a cgroup nearer to the root.");
	return 0;
}

int locate_own(struct cgroups *cgroups, const char *controller, const char *mount_point,
	       struct place *ret)
{
	int r = find_own(cgroups, controller, mount_point, ret);

	if (r < 0)
		return r;
	ret->dir = open(ret->path, O_RDONLY | O_DIRECTORY | O_CLOEXEC);
	if (ret->dir < 0)
		return error_set(ENOENT,
				 "Cannot open the cgroup %.200s: %m. Make it visible to this user.",
				 ret->path);
	return 0;
}

/* It is not opened, since a box may read the files of its cgroup but not list them. */
bool locate_caller(const char *controller, struct place *ret, bool *ret_v1)
{
	struct cgroups tables = {0};
	int r = locate_load(&tables);

	ret->dir = -1;
	*ret_v1 = locate_membership(&tables, controller);
	if (r >= 0)
		r = find_own(&tables, *ret_v1 ? controller : NULL, NULL, ret);
	buffer_free(&tables.membership);
	buffer_free(&tables.mounts);
	return r >= 0;
}

int place_check_writable(const struct place *place)
{
	if (faccessat(place->dir, ".", W_OK, AT_EACCESS) == 0)
		return 0;
	return errno == EROFS ? advise_read_only() : error_errno("cannot write to %s", place->path);
}
