#include "sandbox/places.h"

#include <stdio.h>
#include <sys/stat.h>

#include "base/error.h"
#include "base/io.h"
#include "base/path.h"
#include "base/strv.h"

bool place_is_system(const char *path)
{
	static const char *const trees[] = {"/boot", "/etc", "/proc", "/sys", NULL};
	static const char *const directories[] = {"/",    "/dev",     "/run",     "/run/user",
						  "/var", "/var/lib", "/var/log", NULL};

	FOR_EACH_STRING (tree, trees)
		if (path_beneath(path, *tree))
			return true;
	return strv_contains(directories, path);
}

bool place_is_a_source_tree(const char *path)
{
	return after_prefix(path, "/usr/src/") || after_prefix(path, "/usr/local/src/");
}

static bool is_at_most_a_child_of(const char *path, const char *parent)
{
	const char *rest = path_beneath(path, parent);

	return rest && (!*rest || !strchr(rest + 1, '/'));
}

/* Under sudo, HOME is root's, and the directory may be another user's home. */
static bool is_home(const char *path, const struct stat *status, const char *home)
{
	char keys[PATH_MAX];
	struct stat other;

	if (streq(path, "/root") || is_at_most_a_child_of(path, "/home") ||
	    is_at_most_a_child_of(path, "/run/user"))
		return true;
	if (home &&
	    (path_beneath(home, path) || (stat(home, &other) == 0 && io_same_file(status, &other))))
		return true;
	return path_join(path, ".ssh", keys) < 0 || access(keys, F_OK) == 0;
}

int place_is_a_project(const char *path, const char *home)
{
	struct stat status;

	if (access(path, X_OK) < 0 || stat(path, &status) < 0)
		return errno == EACCES ? 0 : error_errno("cannot examine %s", path);
	return !place_is_system(path) && !(status.st_mode & S_ISVTX) &&
	       !is_home(path, &status, home);
}
