#include "sandbox/command.h"

#include <stdio.h>

#include "base/error.h"
#include "base/syscalls.h"
#include "model/guarded.h"

/* As a command_file, which each waiting job has, and which is therefore kept small. */
struct candidate {
	char path[PATH_MAX], source[PATH_MAX], alone[PATH_MAX];
};

static int check_executable(const char *path)
{
	struct stat status;

	if (stat(path, &status) < 0)
		return errno == ENOTDIR || errno == ELOOP || errno == ENAMETOOLONG
			       ? -ENOENT
			       : error_errno("%s", path);
	return S_ISREG(status.st_mode) && access(path, X_OK) == 0 ? 0 : -EACCES;
}

/* Links in a root mean what they will mean in the box. */
static int check_in_root(const char *root, const char *place)
{
	AUTO_CLOSE int top = open(root, O_PATH | O_CLOEXEC);
	AUTO_CLOSE int file = open_resolving(top, place, O_PATH, RESOLVE_IN_ROOT);

	return file < 0 ? -ENOENT : check_executable(path_of_fd(file).text);
}

static int show_alone(const struct stint_spec *spec, const char *path, struct view *view,
		      struct candidate *file)
{
	struct stat status;
	int r = guarded_resolve(spec, path, file->source);

	if (r < 0 || view_shows(view, file->source))
		return r;
	memcpy(file->alone, file->source, sizeof file->alone);
	/* A mount that maps owners costs more, and a public file needs none. */
	if (stat(file->source, &status) == 0 && (status.st_mode & 05) == 05)
		return view_add(view, SHARE_SYSTEM, file->source, file->source);
	return view_add(view, SHARE_RO, file->source, file->source);
}

static int try_path(const struct stint_spec *spec, const char *path, struct view *view,
		    struct candidate *file)
{
	char place[PATH_MAX], source[PATH_MAX];
	enum origin origin;
	int r;

	snprintf(file->path, sizeof file->path, "%s", path);
	if (!view->sandboxed) {
		if (*path == '/' || !spec->chdir)
			return check_executable(path);
		return snprintf(place, sizeof place, "%s/%s", spec->chdir, path) < PATH_MAX
			       ? check_executable(place)
			       : -ENOENT;
	}
	r = path_join(view->start, path, place);
	if (r < 0)
		return r;
	origin = view_origin(view, place, source);
	/* A link in a share is left to the box: an earlier one may have aimed it at a secret. */
	if (origin == ORIGIN_SHARE) {
		memcpy(file->source, source, sizeof source);
		if (view->root && path_beneath(source, view->root))
			return check_in_root(view->root, place);
		r = check_executable(source);
		return r == -ENOENT && readlink(source, place, sizeof place) > 0 ? 0 : r;
	}
	path = origin == ORIGIN_SYSTEM ? source : path;
	if ((r = check_executable(path)) < 0 || (r = show_alone(spec, path, view, file)) < 0)
		return r;
	if (*file->alone || origin == ORIGIN_NONE)
		memcpy(file->path, file->source, sizeof file->path);
	/* A link to the system's interpreter, as a virtual environment has. */
	if (!*file->alone && origin == ORIGIN_NONE)
		return path_join(view->cwd ?: "/", path, file->alone);
	return 0;
}

static int find(const struct stint_spec *spec, const char *name, const char *search,
		struct view *view, struct candidate *ret)
{
	char path[PATH_MAX];
	int result = -ENOENT;

	ret->path[0] = ret->source[0] = ret->alone[0] = '\0';
	if (!*name || strlen(name) >= PATH_MAX)
		return -ENOENT;
	if (strchr(name, '/'))
		return try_path(spec, name, view, ret);
	for (const char *at = search ?: "/usr/local/bin:/usr/bin:/bin";; at++) {
		int length = (int)strcspn(at, ":");

		if (snprintf(path, sizeof path, "%.*s/%s", length ?: 1, length ? at : ".", name) <
		    PATH_MAX) {
			int r = try_path(spec, path, view, ret);

			if (r != -ENOENT && r != -EACCES)
				return r;
			/* A directory of PATH that the caller may not search holds nothing. */
			if (r == -EACCES && access(path, F_OK) == 0)
				result = r;
		}
		at += length;
		if (!*at)
			return result;
	}
}

int command_find(const struct stint_spec *spec, const char *name, const char *search,
		 struct view *view, struct command_file *ret)
{
	struct candidate found;
	const int r = find(spec, name, search, view, &found);

	*ret = (struct command_file){strdup(found.path), strdup(found.source), strdup(found.alone)};
	return ret->path && ret->source && ret->alone ? r : error_no_memory();
}

void command_file_free(struct command_file *file)
{
	free(file->path);
	free(file->source);
	free(file->alone);
	*file = (struct command_file){0};
}
