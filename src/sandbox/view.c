#include "sandbox/view.h"

#include <dirent.h>
#include <stdio.h>

#include "base/error.h"
#include "base/rundir.h"
#include "base/strv.h"
#include "model/guarded.h"
#include "sandbox/places.h"
#include "sandbox/system.h"

static int append(struct view *view, struct share share)
{
	struct share *shares = reallocarray(view->shares, view->count + 1, sizeof *shares);

	if (!shares)
		return error_no_memory();
	share.source = strdup(share.source);
	share.place = strdup(share.place);
	view->shares = shares;
	shares[view->count++] = share;
	return share.source && share.place ? 0 : error_no_memory();
}

int view_add(struct view *view, enum share_kind kind, const char *source, const char *place)
{
	struct share share = {.kind = kind, .source = (char *)source, .place = (char *)place};

	if (kind != SHARE_LINK && stat(source, &share.status) < 0)
		return error_errno("%s", source);
	if (kind == SHARE_RO && place_is_system(source))
		share.kind = SHARE_SYSTEM;
	if (kind == SHARE_DEVICE && !S_ISCHR(share.status.st_mode) &&
	    !S_ISBLK(share.status.st_mode) &&
	    !(S_ISDIR(share.status.st_mode) && path_beneath(source, "/dev")))
		return error_set(EINVAL, "%s is not a device", source);
	return append(view, share);
}

/* Whether the box has its own at this place, or none, in place of what the tree at `top` has. */
static bool is_left_out(const char *top, const char *place)
{
	static const char *const private[] = {"/dev", "/proc", "/tmp", NULL};

	FOR_EACH_STRING (directory, private)
		if (path_beneath(place, *directory))
			return true;
	return path_beneath(place, "/sys") && !streq(top, "/");
}

static int add_top_entry(struct view *view, enum share_kind kind, const char *top, const char *name)
{
	char source[PATH_MAX], place[PATH_MAX], target[PATH_MAX];
	ssize_t length;
	int r;

	if ((r = path_join(top, name, source)) < 0 || (r = path_join("/", name, place)) < 0)
		return r;
	if (streq(place, "/") || is_left_out(top, place))
		return 0;
	length = readlink(source, target, sizeof target - 1);
	if (length > 0) {
		target[length] = '\0';
		return view_add(view, SHARE_LINK, target, place);
	}
	/* A writable /sys would let the program out of its cgroup. */
	return view_add(view, streq(name, "sys") ? SHARE_SYSTEM : kind, source, place);
}

/* The box's root is always its own, so a whole tree is shown an entry at a time. */
static int add_top(struct view *view, enum share_kind kind, const char *top)
{
	struct dirent **entries;
	int r = 0, count = scandir(top, &entries, NULL, alphasort);

	if (count < 0)
		return error_errno("%s", top);
	for (int i = 0; i < count; i++) {
		if (r >= 0)
			r = add_top_entry(view, kind, top, entries[i]->d_name);
		free(entries[i]);
	}
	free(entries);
	return r;
}

static int add_named(struct view *view, const struct stint_spec *spec, enum share_kind kind,
		     const char *text)
{
	char path[PATH_MAX], real[PATH_MAX], place[PATH_MAX];
	const char *wanted = share_split(text, path);
	int r = guarded_resolve(spec, path, real);

	if (r < 0 || (r = path_join(view->cwd ?: "/", wanted ?: path, place)) < 0)
		return r;
	if (wanted && *wanted != '/')
		return error_set(EINVAL, "%s: what follows the colon must be an absolute path",
				 text);
	if (streq(wanted ? place : real, "/"))
		return streq(real, "/")
			       ? add_top(view, kind == SHARE_RO ? SHARE_SYSTEM : kind, real)
			       : error_set(EINVAL, "%s: to replace the root, use --root", text);
	/* A path that leads through a link works both as it was typed and as it really is. */
	if (!wanted && !streq(place, real) && !path_beneath(real, place))
		r = view_add(view, SHARE_LINK, real, place);
	return r < 0 ? r : view_add(view, kind, real, wanted ? place : real);
}

static int add_list(struct view *view, const struct stint_spec *spec, const char *option,
		    enum share_kind kind, const char *const *list)
{
	FOR_EACH_STRING (text, list) {
		int r = add_named(view, spec, kind, *text);

		if (r < 0)
			return error_wrap(r, "--%s", option);
	}
	return 0;
}

static int add_root(struct view *view, const struct stint_spec *spec)
{
	char real[PATH_MAX];
	int r = guarded_resolve(spec, spec->root, real);

	if (r >= 0)
		r = (view->root = strdup(real)) ? add_top(view, SHARE_SYSTEM, real)
						: error_no_memory();
	return r < 0 ? error_wrap(r, "--root") : 0;
}

static int add_workdir(struct view *view, const struct stint_spec *spec)
{
	char real[PATH_MAX];
	int r = guarded_resolve(spec, spec->workdir, real);

	/* A root of its own has no place for the host's path. */
	if (r >= 0)
		r = view_add(view, SHARE_COPY, real, view->root ? "/tmp/work" : real);
	if (r >= 0 && (streq(real, "/") || !S_ISDIR(view->shares[view->count - 1].status.st_mode)))
		r = error_set(ENOTDIR, "%s is not a directory to work in", spec->workdir);
	return r < 0 ? error_wrap(r, "--workdir") : 0;
}

static int add_cwd(struct view *view, bool show, struct view_caller caller)
{
	char path[PATH_MAX];
	int r = 0;

	if (!view->cwd)
		return 0;
	/* Container images keep their projects there, inside what would pass for the system. */
	if (place_is_a_source_tree(view->cwd) &&
	    view_origin(view, view->cwd, path) == ORIGIN_SYSTEM)
		r = view_add(view, SHARE_BLANK, view->cwd, view->cwd);
	if (r >= 0 && show && !view->root && view_origin(view, view->cwd, path) == ORIGIN_NONE &&
	    (r = place_is_a_project(view->cwd, caller.home)) > 0)
		r = view_add(view, SHARE_DEFAULT, view->cwd, view->cwd);
	if (r < 0 || !caller.pwd || *caller.pwd != '/' || streq(caller.pwd, view->cwd) ||
	    !view_shows(view, view->cwd) || !realpath(caller.pwd, path) || !streq(path, view->cwd))
		return r;
	r = path_join("/", caller.pwd, path);
	return r < 0 || path_beneath(view->cwd, path) ? r
						      : view_add(view, SHARE_LINK, view->cwd, path);
}

static bool shows_source(const struct share *share)
{
	return share->kind != SHARE_BLANK && share->kind != SHARE_LINK &&
	       share->kind != SHARE_COVER;
}

/* What lies at `rest` below `base`, where `rest` comes from path_beneath. */
static bool join_rest(const char *base, const char *rest, char to[PATH_MAX])
{
	return rest && path_join(base, rest + (*rest == '/'), to) >= 0;
}

enum origin view_origin(const struct view *view, const char *place, char source[PATH_MAX])
{
	const struct share *best = NULL;

	for (const struct share *share = view->shares; share < view->shares + view->count; share++)
		if ((shows_source(share) || share->kind == SHARE_BLANK) &&
		    path_beneath(place, share->place) &&
		    (!best || strlen(share->place) >= strlen(best->place)))
			best = share;
	if (best && best->kind == SHARE_BLANK)
		return ORIGIN_NONE;
	if (best && join_rest(best->source, path_beneath(place, best->place), source))
		return best->kind == SHARE_SYSTEM && !view->root ? ORIGIN_SYSTEM : ORIGIN_SHARE;
	if (view->root)
		return !is_left_out(view->root, place) && join_rest(view->root, place, source)
			       ? ORIGIN_SHARE
			       : ORIGIN_NONE;
	snprintf(source, PATH_MAX, "%s", place);
	return !view->sandboxed || system_shows(place, view->net) ? ORIGIN_SYSTEM : ORIGIN_NONE;
}

bool view_shows(const struct view *view, const char *path)
{
	char source[PATH_MAX];

	return view_origin(view, path, source) != ORIGIN_NONE && streq(source, path);
}

bool view_has(const struct view *view, enum share_kind kind)
{
	for (size_t i = 0; i < view->count; i++)
		if (view->shares[i].kind == kind)
			return true;
	return false;
}

/* Where the caller's relative paths mean the same in the box, if there is such a place. */
static const char *default_start(const struct view *view, bool show_cwd, char storage[PATH_MAX])
{
	const struct share *end = view->shares + view->count;

	for (const struct share *share = view->shares; share < end; share++)
		if (share->kind == SHARE_COPY)
			return share->place;
	if (!view->cwd)
		return "/tmp";
	if (view_shows(view, view->cwd) || (show_cwd && streq(view->cwd, "/")))
		return view->cwd;
	for (const struct share *share = view->shares; share < end; share++)
		if (shows_source(share) &&
		    join_rest(share->place, path_beneath(view->cwd, share->source), storage))
			return storage;
	for (const struct share *share = view->shares; share < end; share++)
		if (!streq(view->cwd, "/") && streq(share->source, share->place) &&
		    path_beneath(share->place, view->cwd))
			return view->cwd;
	return "/tmp";
}

static int choose_start(struct view *view, const struct stint_spec *spec)
{
	char storage[PATH_MAX], start[PATH_MAX];
	int r = path_join(default_start(view, spec->show_cwd, storage), spec->chdir ?: ".", start);

	if (r < 0)
		return error_wrap(r, "--chdir");
	view->start = strdup(start);
	return view->start ? 0 : error_no_memory();
}

int view_plan(const struct stint_spec *spec, struct view_caller caller, struct view *view)
{
	int r = 0;

	*view = (struct view){
		.sandboxed = !spec->no_sandbox, .net = spec->net, .cwd = getcwd(NULL, 0)};
	if (!view->cwd && errno != ENOENT)
		return error_errno("cannot find the working directory");
	if (!view->sandboxed)
		return 0;
	if ((spec->root && (r = add_root(view, spec)) < 0) ||
	    (r = add_list(view, spec, "ro", SHARE_RO, spec->ro)) < 0 ||
	    (r = add_list(view, spec, "rw", SHARE_RW, spec->rw)) < 0 ||
	    (r = add_list(view, spec, "device", SHARE_DEVICE, spec->device)) < 0 ||
	    (spec->workdir && (r = add_workdir(view, spec)) < 0) ||
	    (r = add_cwd(view, spec->show_cwd, caller)) < 0)
		return r;
	return choose_start(view, spec);
}

int view_protect(struct view *view, const char *real)
{
	const size_t count = view->count;
	char place[PATH_MAX];
	int r = 0;

	for (size_t i = 0; r >= 0 && i < count; i++)
		if (view->shares[i].kind == SHARE_RW &&
		    join_rest(view->shares[i].place, path_beneath(real, view->shares[i].source),
			      place))
			r = view_add(view, SHARE_RO, real, place);
	return r;
}

static int cover(struct view *view, const char *real)
{
	size_t count = view->count;
	char place[PATH_MAX];
	int r = !view->root && system_shows(real, view->net)
			? view_add(view, SHARE_COVER, real, real)
			: 0;

	for (size_t i = 0; r >= 0 && i < count; i++) {
		const struct share share = view->shares[i];

		if (!shows_source(&share))
			continue;
		if (path_beneath(share.source, real))
			r = view_add(view, SHARE_COVER, share.source, share.place);
		else if (join_rest(share.place, path_beneath(real, share.source), place))
			r = view_add(view, SHARE_COVER, real, place);
	}
	return r;
}

/* Takes a path of the host, or else one of the box. */
static int hide(struct view *view, const struct stint_spec *spec, const char *path)
{
	char real[PATH_MAX], source[PATH_MAX];
	int r = guarded_resolve(spec, path, real);

	if (r == -ENOENT && *path == '/' && view_origin(view, path, source) == ORIGIN_SHARE)
		r = guarded_resolve(spec, source, real);
	if (r >= 0)
		r = cover(view, real);
	/* Parts of the system lie in such a directory as /etc. */
	if (r >= 0 && !view->root && !system_shows(real, view->net) && place_is_system(real))
		r = view_add(view, SHARE_COVER, real, real);
	return r < 0 ? error_wrap(r, "--hide") : 0;
}

/* An insertion sort, which keeps the order of equals: of two shares at one place, the later shows.
 */
static void sort_by_place(struct view *view)
{
	for (size_t i = 1; i < view->count; i++) {
		const struct share share = view->shares[i];
		size_t at = i;

		for (; at > 0 && strcmp(view->shares[at - 1].place, share.place) > 0; at--)
			view->shares[at] = view->shares[at - 1];
		view->shares[at] = share;
	}
}

int view_finish(const struct stint_spec *spec, const char *const *secrets, struct view *view)
{
	int r = rundir_fd();

	if (r < 0 || !view->sandboxed)
		return MIN(r, 0);
	sort_by_place(view);
	/* Whoever can write there chooses the next box's filter. */
	r = cover(view, rundir_path());
	FOR_EACH_STRING (path, secrets)
		if (r >= 0)
			r = cover(view, *path);
	FOR_EACH_STRING (path, spec->hide)
		if (r >= 0)
			r = hide(view, spec, *path);
	return r;
}

void view_free(struct view *view)
{
	for (size_t i = 0; i < view->count; i++) {
		free(view->shares[i].source);
		free(view->shares[i].place);
	}
	free(view->shares);
	free(view->root);
	free(view->cwd);
	free(view->start);
	*view = (struct view){0};
}

static bool lies_in_the_hosts(const struct view *view, const char *place)
{
	char parent[PATH_MAX], source[PATH_MAX];

	return path_join(place, "..", parent) < 0 ||
	       (!streq(parent, "/") && view_origin(view, parent, source) != ORIGIN_NONE);
}

bool view_keeps(const struct view *view)
{
	for (const struct share *share = view->shares; share < view->shares + view->count; share++)
		if (share->kind == SHARE_COPY || share->kind == SHARE_COVER ||
		    lies_in_the_hosts(view, share->place))
			return false;
	return !view->start || !lies_in_the_hosts(view, view->start);
}

void view_pack_share(const struct share *share, struct buffer *to)
{
	const struct stat *status = &share->status;
	const uint64_t numbers[] = {share->kind,    status->st_dev, status->st_ino, status->st_rdev,
				    status->st_uid, status->st_gid, status->st_mode};

	buffer_put(to, numbers, sizeof numbers);
	buffer_put_string(to, share->source);
	buffer_put_string(to, share->place);
}

void view_pack(const struct view *view, struct buffer *to)
{
	struct stat etc = {0};

	buffer_put_u64(to, (uint64_t)view->sandboxed << 1 | view->net);
	buffer_put_string(to, view->root);
	buffer_put_string(to, view->start);
	/* Files such as ld.so.cache are replaced by renaming, which a mount does not follow. */
	stat("/etc", &etc);
	buffer_put(to, &etc.st_mtim, sizeof etc.st_mtim);
	for (size_t i = 0; i < view->count; i++)
		view_pack_share(&view->shares[i], to);
}
