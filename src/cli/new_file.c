#include "cli/new_file.h"

#include "base/io.h"
#include "model/guarded.h"

const char *new_file_name(const char *path)
{
	struct stat status;

	return path && lstat(path, &status) < 0 && errno == ENOENT ? path : NULL;
}

/* The run may have begun after all, and have put a link in the directory's place. */
void new_file_withdraw(const struct stint_spec *spec, const char *path)
{
	const char *name = NULL;
	AUTO_CLOSE int dir = path ? guarded_open_parent(spec, path, &name) : -1;
	struct stat status;

	if (dir >= 0 && fstatat(dir, name, &status, AT_SYMLINK_NOFOLLOW) == 0 &&
	    S_ISREG(status.st_mode) && status.st_size == 0)
		unlinkat(dir, name, 0);
}
