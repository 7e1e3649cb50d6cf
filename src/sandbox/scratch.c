#include "sandbox/scratch.h"

#include <inttypes.h>
#include <stdio.h>
#include <sys/mount.h>
#include <sys/vfs.h>

#include "base/error.h"
#include "base/io.h"
#include "base/syscalls.h"

const char *const scratch_papers[PAPERS] = {"shm/input", "shm/output", "shm/answer"};

int scratch_add_places(void)
{
	if (mkdir("tmp", 0755) < 0 || mkdir("dev/shm", 0755) < 0 || mkdir("var", 0755) < 0 ||
	    mkdir("var/empty", 0555) < 0 || symlink("../tmp", "var/tmp") < 0)
		return error_errno("cannot make the box's /tmp");
	return 0;
}

int scratch_mount(uint64_t bytes)
{
	AUTO_CLOSE int scratch = -1;
	char size[32];

	snprintf(size, sizeof size, "size=%" PRIu64, bytes);
	if (mount("tmpfs", "/tmp", "tmpfs", MS_NOSUID | MS_NODEV, size) < 0 ||
	    (scratch = open("/tmp", O_PATH | O_CLOEXEC)) < 0 || mkdir("/tmp/shm", 01777) < 0 ||
	    mkdir("/tmp/tmp", 01777) < 0 ||
	    mount("/tmp/shm", "/dev/shm", NULL, MS_BIND, NULL) < 0 ||
	    mount("/tmp/tmp", "/tmp", NULL, MS_BIND, NULL) < 0)
		return error_errno("cannot make the box's /tmp");
	return fd_take(&scratch);
}

int scratch_put_papers(int scratch, const int papers[PAPERS])
{
	for (int i = 0; i < PAPERS; i++) {
		AUTO_CLOSE int copy = openat(scratch, scratch_papers[i],
					     O_WRONLY | O_CREAT | O_EXCL | O_CLOEXEC, 0);
		struct stat status;

		if (copy < 0 || fchmod(copy, 0666) < 0 || fstat(papers[i], &status) < 0 ||
		    io_copy(papers[i], copy, status.st_size) < 0)
			return error_errno("cannot make /dev/%s", scratch_papers[i]);
	}
	return 0;
}

int scratch_open_file(int directory, const char *path, struct stat *ret_status)
{
	AUTO_CLOSE int file =
		open_resolving(directory, path, O_RDONLY | O_NONBLOCK | O_NOCTTY,
			       RESOLVE_BENEATH | RESOLVE_NO_SYMLINKS | RESOLVE_NO_XDEV);
	struct statfs system;

	if (file < 0 && errno != ENOENT && errno != ENOTDIR && errno != ELOOP && errno != EACCES &&
	    errno != ENXIO && errno != EXDEV)
		return error_errno("cannot open %s", path);
	if (file >= 0 && (fstat(file, ret_status) < 0 || fstatfs(file, &system) < 0))
		return error_errno("cannot examine %s", path);
	/* A sparse file can claim any size, and its copy would have it. */
	if (file < 0 || !S_ISREG(ret_status->st_mode) ||
	    (uint64_t)ret_status->st_size > system.f_blocks * (uint64_t)system.f_bsize)
		return error_set(ENOENT, "left no regular file %s within the size of --disk", path);
	return fd_take(&file);
}
