#include "sandbox/frame.h"

#include <fcntl.h>
#include <sched.h>
#include <sys/stat.h>

#include "base/clock.h"
#include "base/error.h"
#include "base/io.h"

#define AGE_MAX STINT_SEC

bool frame_still_serves(struct frame *frame)
{
	if (!frame)
		return false;
	if (clock_now() - frame->made_ns > AGE_MAX)
		fd_close(&frame->namespace);
	if (frame->namespace < 0)
		frame->made_ns = clock_now();
	return frame->namespace >= 0;
}

/* In the copy every mount can be bound, and none is the file of a mount namespace. */
bool frame_suits_shares(int proc)
{
	AUTO_BUFFER struct buffer table = {0};

	return io_read_file(proc, "self/mountinfo", 64 * MIB, &table) >= 0 &&
	       !strstr((char *)table.data, " unbindable ") && !strstr((char *)table.data, " mnt:[");
}

/* Entering a namespace leads to its root. For a caller in a chroot, that is the one outside. */
static bool reach_root(const struct frame *frame)
{
	struct stat root;

	if (setns(frame->namespace, CLONE_NEWNS) < 0 || stat("/", &root) < 0)
		return false;
	errno = EXDEV;
	return root.st_dev == frame->root;
}

int frame_keep(struct frame *frame, int proc)
{
	AUTO_CLOSE int root = open("/", O_PATH | O_CLOEXEC);
	struct stat status;

	if (root < 0 || fstat(root, &status) < 0 ||
	    (frame->namespace = openat(proc, "self/ns/mnt", O_RDONLY | O_CLOEXEC)) < 0)
		return error_errno("cannot keep the box's mounts");
	frame->root = status.st_dev;
	if (reach_root(frame))
		return unshare(CLONE_NEWNS) < 0 ? error_errno("cannot copy the box's mounts") : 0;
	fd_close(&frame->namespace);
	/* A container's root may lack CAP_SYS_CHROOT, and has then not moved. */
	if (errno != EPERM && (fchdir(root) < 0 || chroot(".") < 0))
		return error_errno("cannot return to the box's root");
	return 0;
}

int frame_enter(const struct frame *frame)
{
	if (!reach_root(frame) || unshare(CLONE_NEWNS) < 0)
		return error_errno("cannot copy the box's mounts");
	return 0;
}
