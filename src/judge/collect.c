#include "judge/collect.h"

#include <stdio.h>

#include "base/error.h"
#include "base/io.h"
#include "base/strv.h"
#include "model/guarded.h"
#include "model/report.h"
#include "sandbox/scratch.h"

struct item {
	char *file; /* in the working copy */
	int directory;
	char *name;
};

struct collection {
	size_t count;
	struct item items[];
};

const char *collection_destination(const char *item, char path[PATH_MAX])
{
	const char *colon = strrchr(item, ':'), *destination = colon ? colon + 1 : ".";
	const char *end = colon ?: strchr(item, '\0'), *name = end;
	const bool is_marked = !*basename(destination);
	struct stat status;

	if (!is_marked && (stat(destination, &status) < 0 || !S_ISDIR(status.st_mode)))
		return destination;
	while (name > item && name[-1] != '/')
		name--;
	snprintf(path, PATH_MAX, "%s%s%.*s", destination, is_marked ? "" : "/", (int)(end - name),
		 name);
	return path;
}

static int check_file(const char *file)
{
	char normal[PATH_MAX];

	if (*file == '/' || !*basename(file) || path_join("/top", file, normal) < 0 ||
	    !after_prefix(normal, "/top/"))
		return error_set(EINVAL, "%s is not the path of a file in the working copy", file);
	return 0;
}

static int open_destination(const struct stint_spec *spec, const char *const *secrets,
			    const char *destination, struct item *item)
{
	struct stat status, secret;
	const char *name;

	item->directory = guarded_open_parent(spec, destination, &name);
	if (item->directory < 0)
		return item->directory;
	item->name = strdup(name);
	if (!item->name)
		return error_no_memory();
	if (faccessat(item->directory, ".", W_OK, 0) < 0)
		return error_errno("cannot write %s", destination);
	if (fstatat(item->directory, item->name, &status, AT_SYMLINK_NOFOLLOW) < 0)
		return 0;
	/* The new file takes the name's place, which must not be that of /dev/null. */
	if (!S_ISREG(status.st_mode))
		return error_set(EINVAL, "%s would replace something that is not a regular file",
				 destination);
	FOR_EACH_STRING (path, secrets)
		if (stat(*path, &secret) == 0 && io_same_file(&status, &secret))
			return error_set(EINVAL, "%s would replace %s, which is needed for judging",
					 item->file, *path);
	return 0;
}

static int open_item(const struct stint_spec *spec, const char *const *secrets, const char *text,
		     struct item *item)
{
	const char *colon = strrchr(text, ':');
	char path[PATH_MAX];
	int r;

	*item = (struct item){strndup(text, colon ? (size_t)(colon - text) : SIZE_MAX), -1, NULL};
	r = item->file ? check_file(item->file) : error_no_memory();
	return r < 0 ? r
		     : open_destination(spec, secrets, collection_destination(text, path), item);
}

static int check_apart(const struct collection *collection, const struct item *last)
{
	struct stat one, other;

	for (const struct item *item = collection->items; item < last; item++)
		if (streq(item->name, last->name) && fstat(item->directory, &one) == 0 &&
		    fstat(last->directory, &other) == 0 && io_same_file(&one, &other))
			return error_set(EINVAL, "%s and %s would go to the same file", item->file,
					 last->file);
	return 0;
}

int collection_new(const struct stint_spec *spec, const char *const *secrets,
		   struct collection **ret)
{
	const size_t count = strv_length(spec->collect);
	struct collection *collection;
	int r = 0;

	if (count == 0)
		return 0;
	collection = calloc(1, sizeof *collection + count * sizeof *collection->items);
	if (!collection)
		return error_no_memory();
	for (size_t i = 0; r >= 0 && i < count; i++) {
		r = open_item(spec, secrets, spec->collect[i],
			      &collection->items[collection->count++]);
		if (r >= 0)
			r = check_apart(collection, &collection->items[i]);
	}
	if (r >= 0) {
		*ret = collection;
		return 0;
	}
	collection_free(collection);
	return error_wrap(r, "--collect");
}

void collection_free(struct collection *collection)
{
	for (size_t i = 0; collection && i < collection->count; i++) {
		free(collection->items[i].file);
		free(collection->items[i].name);
		fd_close(&collection->items[i].directory);
	}
	free(collection);
}

/* The destination has its old contents or the new, and never a part. */
static int store(const struct item *item, int file, const struct stat *status)
{
	char draft[64];
	int out, r;

	snprintf(draft, sizeof draft, ".stint-%08x%08x", arc4random(), arc4random());
	out = openat(item->directory, draft, O_WRONLY | O_CREAT | O_EXCL | O_CLOEXEC,
		     status->st_mode & S_IXUSR ? 0777 : 0666);
	if (out < 0)
		return error_errno("cannot make a file");
	r = io_copy(file, out, status->st_size);
	if (close(out) < 0 && r >= 0)
		r = error_errno("cannot write");
	if (r >= 0 && renameat(item->directory, draft, item->directory, item->name) < 0)
		r = error_errno("cannot replace %s", item->name);
	if (r < 0)
		unlinkat(item->directory, draft, 0);
	return r;
}

void collection_take(const struct collection *collection, int scratch, struct stint_report *report)
{
	AUTO_CLOSE int work = openat(scratch, SCRATCH_WORK, O_PATH | O_NOFOLLOW | O_CLOEXEC);

	for (const struct item *item = collection->items;
	     item < collection->items + collection->count; item++) {
		struct stat status;
		AUTO_CLOSE int file = scratch_open_file(work, item->file, &status);

		if (file == -ENOENT) {
			if (report->verdict == STINT_OK)
				report_decide(report, STINT_WRONG, STATUS_WRONG, "%s",
					      error_message());
		} else if (file < 0 || store(item, file, &status) < 0) {
			report_decide(report, STINT_ERROR, STATUS_ERROR, "cannot collect %s: %s",
				      item->file, error_message());
		}
	}
}
