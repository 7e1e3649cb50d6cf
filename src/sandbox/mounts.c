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
	int r;

	if (context < 0 || fsconfig(context, FSCONFIG_SET_STRING, "mode", "755", 0) < 0 ||
	    fsconfig(context, FSCONFIG_CMD_CREATE, NULL, NULL, 0) < 0 ||
	    (root = fsmount(context, FSMOUNT_CLOEXEC, MOUNT_ATTR_NOSUID)) < 0 ||
	    move_mount(root, "", AT_FDCWD, "/", MOVE_MOUNT_F_EMPTY_PATH) < 0 || fchdir(root) < 0)
		return error_errno("cannot make the box's root");
	r = mirror_add_places();
	return r < 0 ? r : fd_take(&root);
}

static int add_host_files(const struct view *view, const struct identity *identity, int root)
{
	const uint64_t sealed = MOUNT_ATTR_RDONLY | MOUNT_ATTR_NODEV;
	int r = system_add_host_files(identity, view->net);

	if (r >= 0)
		r = change_root_mount(root, AT_RECURSIVE, sealed | MOUNT_ATTR_NOSUID, 0);
	return r < 0 ? r : change_root_mount(root, 0, 0, sealed);
}

static int furnish(const struct view *view, const struct identity *identity, int root)
{
	int r = view->root ? 0 : add_host_files(view, identity, root);

	if (r >= 0)
		r = system_add_devices(identity);
	return r < 0 ? r : scratch_add_places();
}

static int leave_host(void)
{
	if (syscall(SYS_pivot_root, ".", ".") < 0 || umount2(".", MNT_DETACH) < 0)
		return error_errno("cannot leave the host's root");
	return 0;
}

static int make_frame(const struct view *view, const struct identity *identity, struct frame *frame,
		      int proc)
{
	AUTO_CLOSE int root = make_root();
	int r = root < 0 ? root : furnish(view, identity, root);

	if (r >= 0)
		r = leave_host();
	return r < 0 ? r : frame_keep(frame, proc);
}

static int reuse_frame(const struct view *view, const struct identity *identity,
		       const struct frame *frame)
{
	int r = frame_enter(frame);

	return r < 0 || !identity->own_uid || view->root ? r : system_write_names(identity);
}

static int enter_frame(const struct view *view, const struct identity *identity,
		       struct frame *frame, int proc)
{
	int r = frame->namespace >= 0 ? reuse_frame(view, identity, frame)
				      : make_frame(view, identity, frame, proc);

	if (r >= 0 && (r = open("/", O_PATH | O_CLOEXEC)) < 0)
		return error_errno("cannot open the box's root");
	return r;
}

int mounts_begin(const struct view *view, const struct identity *identity, struct frame *frame,
		 int proc, struct mounts *ret)
{
	int *trees = calloc(view->count + 1, sizeof *trees);
	const mode_t mask = umask(0);
	int r = trees ? shares_open(view, identity, trees) : error_no_memory();

	if (r >= 0)
		r = frame ? enter_frame(view, identity, frame, proc) : make_root();
	umask(mask);
	*ret = (struct mounts){.root = r, .trees = trees, .framed = frame};
	return MIN(r, 0);
}

/* A user may mount /proc only while the host's is still in the namespace. */
static int finish_system(const struct mounts *mounts, const struct view *view,
			 const struct identity *identity)
{
	int r = mounts->framed ? 0 : furnish(view, identity, mounts->root);

	if (r >= 0)
		r = system_mount_kernel_files();
	return r < 0 || mounts->framed ? r : leave_host();
}

int mounts_finish(struct mounts *mounts, const struct view *view, const struct identity *identity,
		  uint64_t scratch_bytes, int proc)
{
	const mode_t mask = umask(0);
	AUTO_CLOSE int scratch = -1;
	int r = finish_system(mounts, view, identity);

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
