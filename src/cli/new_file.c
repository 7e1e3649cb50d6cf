#include "cli/new_file.h"

#include <libgen.h>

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
	AUTO_FREE char *copy = path ? strdup(path) : NULL;
	AUTO_CLOSE int dir = copy ? guarded_open(spec, dirname(copy), O_RDONLY | O_DIRECTORY) : -1;
	struct stat status;
	const char *name;

	if (dir < 0)
		return;
	name = strrchr(path, '/') ? strrchr(path, '/') + 1 : path;
	if (fstatat(dir, name, &status, AT_SYMLINK_NOFOLLOW) == 0 && S_ISREG(status.st_mode) &&
	    status.st_size == 0)
		unlinkat(dir, name, 0);
}
