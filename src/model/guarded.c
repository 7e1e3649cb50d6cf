#include "model/guarded.h"

#include <stdio.h>
#include <sys/stat.h>

#include "base/error.h"
#include "base/strv.h"
#include "base/syscalls.h"

#define LINKS_MAX 40

const char *share_split(const char *text, char path[PATH_MAX])
{
	const char *colon = strrchr(text, ':');

	if (colon && access(text, F_OK) == 0)
		colon = NULL;
	snprintf(path, PATH_MAX, "%.*s", (int)(colon ? (size_t)(colon - text) : strlen(text)),
		 text);
	return colon ? colon + 1 : NULL;
}

static int list_writable(const struct stint_spec *spec, char ***ret)
{
	char path[PATH_MAX], real[PATH_MAX];

	FOR_EACH_STRING (share, spec->rw) {
		share_split(*share, path);
		if (realpath(path, real) && strv_append(ret, real) < 0)
			return error_no_memory();
	}
	FOR_EACH_STRING (directory, spec->distrust)
		if (realpath(*directory, real) && strv_append(ret, real) < 0)
			return error_no_memory();
	return 0;
}

static bool is_writable(char **writable, const char *directory)
{
	FOR_EACH_STRING (share, writable)
		if (path_beneath(directory, *share))
			return true;
	return false;
}

int path_walk(const char *path, char real[PATH_MAX], path_visitor *visit, void *data)
{
	char name[PATH_MAX], next[PATH_MAX], target[2 * PATH_MAX], rest[2 * PATH_MAX];
	int links = 0;

	if (*path == '/')
		memcpy(real, "/", 2);
	else if (!getcwd(real, PATH_MAX))
		return error_errno("%s", path);

	for (const char *at = path; path_next(&at, name);) {
		ssize_t length;
		int r = path_join(real, name, next);

		if (r < 0)
			return r;
		length = path_beneath(real, "/proc") ? -1 : readlink(next, target, PATH_MAX - 1);
		r = visit(data, real, length > 0 ? next : NULL);
		if (r < 0)
			return r;
		if (length <= 0) {
			memcpy(real, next, strlen(next) + 1);
			continue;
		}
		if (++links > LINKS_MAX || strlen(at) >= PATH_MAX)
			return error_set(ELOOP, "%s: too many levels of links", path);
		memcpy(target + length, at, strlen(at) + 1);
		at = memcpy(rest, target, strlen(target) + 1);
		if (*at == '/')
			memcpy(real, "/", 2);
	}
	return 0;
}

struct exposure {
	char **writable;
	bool exposed; /* the directory that was entered last */
};

static int refuse_planted_link(void *data, const char *directory, const char *link)
{
	struct exposure *exposure = data;

	exposure->exposed = is_writable(exposure->writable, directory);
	if (link && exposure->exposed)
		return error_set(ELOOP, "%s is a link in a directory that a box can write to",
				 link);
	return 0;
}

/*
 * Resolves the links that no box could have made, and gives 1 if the last component lies where one
 * could. Fills in `real` at least then.
 */
static int find_exposure(const struct stint_spec *spec, const char *path, char real[PATH_MAX])
{
	struct exposure exposure = {0};
	int r = list_writable(spec, &exposure.writable);

	if (r >= 0 && exposure.writable)
		r = path_walk(path, real, refuse_planted_link, &exposure);
	strv_free(&exposure.writable);
	return r < 0 ? r : exposure.exposed;
}

static int refuse_any_link(void *data, const char *directory, const char *link)
{
	(void)data;
	return link || path_beneath(directory, "/proc") ? -ELOOP : 0;
}

int guarded_resolve(const struct stint_spec *spec, const char *path, char real[PATH_MAX])
{
	int r = 0;

	/* Most paths have no link, and need not be held against each writable share. */
	if (spec->rw || spec->distrust)
		r = path_walk(path, real, refuse_any_link, NULL) >= 0
			    ? 1
			    : find_exposure(spec, path, real);
	if (r < 0)
		return r;
	if (r > 0 ? access(path, F_OK) < 0 : !realpath(path, real))
		return error_errno("%s", path);
	return 0;
}

static int open_exposed(const char *real, int flags)
{
	AUTO_CLOSE int fd =
		open_resolving(AT_FDCWD, real, flags | O_NOCTTY | O_NONBLOCK, RESOLVE_NO_SYMLINKS);
	struct stat status;

	if (fd < 0 && errno != ENXIO)
		return error_errno("cannot open %s", real);
	if (fd < 0 || fstat(fd, &status) < 0 ||
	    !(S_ISREG(status.st_mode) || S_ISDIR(status.st_mode)))
		return error_set(
			EPERM, "%s is a special file in a directory that a box can write to", real);
	if (fcntl(fd, F_SETFL, flags) < 0)
		return error_errno("cannot open %s", real);
	return fd_take(&fd);
}

int guarded_open(const struct stint_spec *spec, const char *path, int flags)
{
	char real[PATH_MAX];
	int r = find_exposure(spec, path, real);

	if (r != 0)
		return r < 0 ? r : open_exposed(real, flags);
	r = open(path, flags | O_CLOEXEC | O_NOCTTY, 0666);
	return r < 0 ? error_errno("cannot open %s", path) : r;
}

int guarded_open_parent(const struct stint_spec *spec, const char *path, const char **ret_name)
{
	const char *name = basename(path);
	AUTO_FREE char *parent = name > path ? strndup(path, MAX(name - path - 1, 1)) : strdup(".");

	*ret_name = name;
	return parent ? guarded_open(spec, parent, O_RDONLY | O_DIRECTORY) : error_no_memory();
}
