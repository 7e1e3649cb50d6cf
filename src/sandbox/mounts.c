#include "sandbox/mounts.h"

#include <inttypes.h>
#include <stdio.h>
#include <sys/mount.h>

#include "base/error.h"
#include "base/syscalls.h"
#include "sandbox/shares.h"
#include "sandbox/system.h"

static int change_root_mount(int root, unsigned flags, uint64_t set, uint64_t clear)
{
	struct mount_attr change = {.attr_set = set, .attr_clr = clear};

	if (mount_setattr(root, "", AT_EMPTY_PATH | flags, &change, sizeof change) < 0)
		return error_errno("cannot protect the box's root");
	return 0;
}

/* Over the old root, which absolute paths still start from, so that it needs no mount point. */
static int make_root(void)
{
	AUTO_CLOSE int context = fsopen("tmpfs", FSOPEN_CLOEXEC);
	AUTO_CLOSE int root = -1;

	if (context < 0 || fsconfig(context, FSCONFIG_SET_STRING, "mode", "755", 0) < 0 ||
	    fsconfig(context, FSCONFIG_CMD_CREATE, NULL, NULL, 0) < 0 ||
	    (root = fsmount(context, FSMOUNT_CLOEXEC, MOUNT_ATTR_NOSUID)) < 0 ||
	    move_mount(root, "", AT_FDCWD, "/", MOVE_MOUNT_F_EMPTY_PATH) < 0 || fchdir(root) < 0)
		return error_errno("cannot make the box's root");
	return fd_take(&root);
}

/* One file system, so that one size bounds both places. */
static int make_scratch(void)
{
	AUTO_CLOSE int scratch = -1;

	if (mkdir("tmp", 0755) < 0 ||
	    mount("tmpfs", "tmp", "tmpfs", MS_NOSUID | MS_NODEV, NULL) < 0 ||
	    (scratch = open("tmp", O_PATH | O_CLOEXEC)) < 0 || mkdir("tmp/shm", 01777) < 0 ||
	    mkdir("tmp/tmp", 01777) < 0 || mkdir("dev/shm", 0755) < 0 ||
	    mount("tmp/shm", "dev/shm", NULL, MS_BIND, NULL) < 0 ||
	    mount("tmp/tmp", "tmp", NULL, MS_BIND, NULL) < 0 || mkdir("var", 0755) < 0 ||
	    mkdir("var/empty", 0555) < 0 || mkdir("var/tmp", 0755) < 0 ||
	    mount("tmp", "var/tmp", NULL, MS_BIND, NULL) < 0)
		return error_errno("cannot make the box's /tmp");
	return fd_take(&scratch);
}

static int add_host_files(const struct view *view, const struct identity *identity, int root)
{
	const uint64_t sealed = MOUNT_ATTR_RDONLY | MOUNT_ATTR_NODEV;
	int r = system_add_host_files(identity, view->net);

	if (r >= 0)
		r = change_root_mount(root, AT_RECURSIVE, sealed | MOUNT_ATTR_NOSUID, 0);
	return r < 0 ? r : change_root_mount(root, 0, 0, sealed);
}

static int build(const struct view *view, const struct identity *identity, int *trees)
{
	AUTO_CLOSE int root = -1;
	AUTO_CLOSE int scratch = -1;
	int r;

	if ((r = shares_open(view, identity, trees)) < 0 || (r = root = make_root()) < 0 ||
	    (!view->root && (r = add_host_files(view, identity, root)) < 0) ||
	    (r = system_add_kernel_files(identity)) < 0 || (r = scratch = make_scratch()) < 0)
		return r;
	if (syscall(SYS_pivot_root, ".", ".") < 0 || umount2(".", MNT_DETACH) < 0)
		return error_errno("cannot leave the host's root");
	if ((r = shares_attach(view, trees, scratch)) < 0 ||
	    (r = change_root_mount(root, 0, MOUNT_ATTR_RDONLY, 0)) < 0)
		return r;
	if (chdir(view->start) < 0)
		return error_errno("cannot start in %s of the box", view->start);
	return fd_take(&scratch);
}

int mounts_build(const struct view *view, const struct identity *identity)
{
	AUTO_FREE int *trees = calloc(view->count + 1, sizeof *trees);
	mode_t mask = umask(0);
	int r = trees ? build(view, identity, trees) : error_no_memory();

	umask(mask);
	return r;
}

int mounts_size_scratch(int scratch, uint64_t bytes)
{
	AUTO_CLOSE int context = fspick(scratch, "", FSPICK_CLOEXEC | FSPICK_EMPTY_PATH);
	char size[24];

	snprintf(size, sizeof size, "%" PRIu64, bytes);
	if (context < 0 || fsconfig(context, FSCONFIG_SET_STRING, "size", size, 0) < 0 ||
	    fsconfig(context, FSCONFIG_CMD_RECONFIGURE, NULL, NULL, 0) < 0)
		return error_errno("cannot limit the box's /tmp to %s bytes", size);
	return 0;
}
