#include "sandbox/mounts.h"

#include <sys/mount.h>

#include "base/error.h"
#include "base/syscalls.h"
#include "sandbox/mirror.h"
#include "sandbox/scratch.h"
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

static int add_host_files(const struct view *view, const struct identity *identity, int root)
{
	const uint64_t sealed = MOUNT_ATTR_RDONLY | MOUNT_ATTR_NODEV;
	int r = system_add_host_files(identity, view->net);

	if (r >= 0)
		r = change_root_mount(root, AT_RECURSIVE, sealed | MOUNT_ATTR_NOSUID, 0);
	return r < 0 ? r : change_root_mount(root, 0, 0, sealed);
}

static int begin(const struct view *view, const struct identity *identity, struct mounts *mounts)
{
	int r;

	mounts->trees = calloc(view->count + 1, sizeof *mounts->trees);
	if (!mounts->trees)
		return error_no_memory();
	if ((r = shares_open(view, identity, mounts->trees)) < 0 ||
	    (r = mounts->root = make_root()) < 0)
		return r;
	return mirror_add_places();
}

int mounts_begin(const struct view *view, const struct identity *identity, struct mounts *ret)
{
	mode_t mask = umask(0);
	int r = begin(view, identity, ret);

	umask(mask);
	return r;
}

static int enter_system(const struct view *view, const struct identity *identity, int root)
{
	int r = view->root ? 0 : add_host_files(view, identity, root);

	if (r < 0 || (r = system_add_kernel_files(identity)) < 0)
		return r;
	if (syscall(SYS_pivot_root, ".", ".") < 0 || umount2(".", MNT_DETACH) < 0)
		return error_errno("cannot leave the host's root");
	return 0;
}

int mounts_finish(struct mounts *mounts, const struct view *view, const struct identity *identity,
		  uint64_t scratch_bytes, int proc)
{
	mode_t mask = umask(0);
	AUTO_CLOSE int scratch = -1;
	int r = enter_system(view, identity, mounts->root);

	if (r >= 0 && (r = scratch = scratch_mount(scratch_bytes)) >= 0)
		r = shares_attach(view, identity, mounts->trees, scratch, proc);
	umask(mask);
	if (r < 0 || (r = change_root_mount(mounts->root, 0, MOUNT_ATTR_RDONLY, 0)) < 0)
		return r;
	r = mounts_enter_start(view);
	return r < 0 ? r : fd_take(&scratch);
}

/* Init's own descriptors, in /proc, lead out of the view. */
int mounts_enter_start(const struct view *view)
{
	AUTO_CLOSE int start = open_resolving(AT_FDCWD, view->start, O_PATH, RESOLVE_NO_MAGICLINKS);

	if (start < 0 || fchdir(start) < 0)
		return error_errno("cannot start in %s of the box", view->start);
	return 0;
}
