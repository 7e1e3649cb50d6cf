#include "sandbox/frame.h"

#include <fcntl.h>
#include <sched.h>

#include "base/clock.h"
#include "base/error.h"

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

int frame_keep(struct frame *frame, int proc)
{
	frame->namespace = openat(proc, "self/ns/mnt", O_RDONLY | O_CLOEXEC);
	if (frame->namespace < 0)
		return error_errno("cannot keep the box's mounts");
	/* A container's root may lack CAP_SYS_CHROOT, and then each box builds its own. */
	if (setns(frame->namespace, CLONE_NEWNS) < 0)
		fd_close(&frame->namespace);
	return 0;
}

int frame_enter_copy(const struct frame *frame)
{
	int root;

	if ((frame->namespace >= 0 &&
	     (setns(frame->namespace, CLONE_NEWNS) < 0 || unshare(CLONE_NEWNS) < 0)) ||
	    (root = open("/", O_PATH | O_CLOEXEC)) < 0)
		return error_errno("cannot copy the box's mounts");
	return root;
}
