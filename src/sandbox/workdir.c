#include "sandbox/workdir.h"

#include <dirent.h>

#include "base/error.h"
#include "base/io.h"
#include "base/syscalls.h"
#include "sandbox/scratch.h"

#define DEPTH_MAX 128
#define ENTRIES_MAX 1000000

struct copying {
	const struct view *view;
	const struct identity *identity;
	size_t entries_left;
	struct buffer path; /* of the entry, on the host; for messages */
};

static bool is_hidden(const struct view *view, const struct stat *status)
{
	for (size_t i = 0; i < view->count; i++)
		if (view->shares[i].kind == SHARE_COVER &&
		    io_same_file(&view->shares[i].status, status))
			return true;
	return false;
}

static int fail(const struct copying *copying)
{
	return error_errno("cannot copy %.*s", (int)copying->path.size,
			   (char *)copying->path.data ?: "");
}

static int copy_link(int from, int to, const char *name)
{
	char target[PATH_MAX] = "";

	return readlinkat(from, name, target, sizeof target - 1) < 0 ? -1
								     : symlinkat(target, to, name);
}

static int copy_file(int from, int to, const char *name, const struct stat *status)
{
	AUTO_CLOSE int in =
		openat(from, name, O_RDONLY | O_NOFOLLOW | O_NONBLOCK | O_NOCTTY | O_CLOEXEC);
	AUTO_CLOSE int out = in < 0 ? -1
				    : openat(to, name, O_WRONLY | O_CREAT | O_EXCL | O_CLOEXEC,
					     (status->st_mode & 0755) | 0600);

	return out < 0 ? -1 : io_copy(in, out, status->st_size);
}

/* The times are kept for make. */
static int hand_over(const struct identity *identity, int to, const char *name,
		     const struct stat *status)
{
	if (fchownat(to, name, identity->uid, identity->gid, AT_SYMLINK_NOFOLLOW) < 0)
		return -1;
	return utimensat(to, name, (struct timespec[]){status->st_atim, status->st_mtim},
			 AT_SYMLINK_NOFOLLOW);
}

static int copy_entry(struct copying *copying, int from, const char *name, int to,
		      const char *new_name, int depth);

/* NOLINTNEXTLINE(misc-no-recursion): DEPTH_MAX bounds it. */
static int copy_directory(struct copying *copying, int from, const char *name, int to,
			  const char *new_name, int depth)
{
	AUTO_CLOSE int in = openat(from, name, O_RDONLY | O_DIRECTORY | O_NOFOLLOW | O_CLOEXEC);
	AUTO_CLOSE int out = -1;
	const size_t length = copying->path.size;
	const struct dirent *entry;
	DIR *entries;
	int r = 0;

	if (in < 0 || mkdirat(to, new_name, 0755) < 0 ||
	    (out = openat(to, new_name, O_PATH | O_CLOEXEC)) < 0 || !(entries = fdopendir(in)))
		return fail(copying);
	fd_take(&in);
	while (r >= 0 && (errno = 0, entry = readdir(entries))) {
		if (streq(entry->d_name, ".") || streq(entry->d_name, ".."))
			continue;
		buffer_printf(&copying->path, "/%s", entry->d_name);
		r = copy_entry(copying, dirfd(entries), entry->d_name, out, entry->d_name,
			       depth + 1);
		copying->path.size = length;
	}
	if (r >= 0 && errno)
		r = fail(copying);
	closedir(entries);
	return r;
}

/* NOLINTNEXTLINE(misc-no-recursion) */
static int copy_entry(struct copying *copying, int from, const char *name, int to,
		      const char *new_name, int depth)
{
	struct stat status;
	int r;

	if (depth > DEPTH_MAX || copying->entries_left-- == 0)
		return -E2BIG;
	if (fstatat(from, name, &status, AT_SYMLINK_NOFOLLOW) < 0)
		return fail(copying);
	if (depth > 0 && is_hidden(copying->view, &status))
		return 0;
	if (S_ISDIR(status.st_mode)) {
		r = copy_directory(copying, from, name, to, new_name, depth);
		if (r < 0)
			return r;
	} else if (S_ISREG(status.st_mode)) {
		r = copy_file(from, to, name, &status);
	} else if (S_ISLNK(status.st_mode)) {
		r = copy_link(from, to, name);
	} else {
		return 0;
	}
	if (r < 0 || hand_over(copying->identity, to, new_name, &status) < 0)
		return fail(copying);
	return 0;
}

int workdir_copy(const struct view *view, const struct share *share,
		 const struct identity *identity, int tree, int scratch)
{
	struct copying copying = {view, identity, ENTRIES_MAX, {0}};
	int r;

	buffer_printf(&copying.path, "%s", share->source);
	r = copy_entry(&copying, tree, ".", scratch, SCRATCH_WORK, 0);
	buffer_free(&copying.path);
	if (r == -ENOSPC)
		return error_set(ENOSPC,
				 "--workdir: %s does not fit the box's scratch space; raise --disk",
				 share->source);
	if (r == -E2BIG)
		return error_set(E2BIG,
				 "--workdir: %s is past the limit of %d entries or %d levels",
				 share->source, ENTRIES_MAX, DEPTH_MAX);
	if (r < 0)
		return error_wrap(r, "--workdir");
	r = openat(scratch, SCRATCH_WORK, O_PATH | O_CLOEXEC);
	return r < 0 ? error_errno("cannot open the copy of %s", share->source) : r;
}
