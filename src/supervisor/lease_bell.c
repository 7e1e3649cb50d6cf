/* Any close of the table's file rings the bell, and so does the death of a process that has it. */
#include "supervisor/lease_bell.h"

#include <fcntl.h>
#include <limits.h>
#include <stdio.h>
#include <sys/epoll.h>
#include <sys/inotify.h>
#include <sys/timerfd.h>

#include "base/clock.h"
#include "base/error.h"
#include "base/rundir.h"
#include "supervisor/lease_table.h"

/* The kernel reports a close before it drops the locks, so a second look follows soon. */
#define DELAY_FIRST_NS STINT_MSEC
#define DELAY_MAX_NS (LEASE_LAPSE_NS / 8)
/* A user gets 128 inotify instances by default. Waiters beyond those have only the timer. */
#define DELAY_MAX_WITHOUT_INOTIFY_NS (20 * STINT_MSEC)

static bool add_source(const struct lease_bell *bell, int fd)
{
	return fd >= 0 && epoll_ctl(bell->fd, EPOLL_CTL_ADD, fd,
				    &(struct epoll_event){.events = EPOLLIN}) == 0;
}

static int open_bell(struct lease_bell *bell)
{
	char path[PATH_MAX + sizeof LEASE_FILE_NAME];

	bell->fd = epoll_create1(EPOLL_CLOEXEC);
	if (bell->fd >= 0)
		bell->timer = timerfd_create(CLOCK_MONOTONIC, TFD_NONBLOCK | TFD_CLOEXEC);
	if (!add_source(bell, bell->timer)) {
		lease_bell_close(bell);
		return error_errno("cannot wait for cores");
	}
	snprintf(path, sizeof path, "%s/%s", rundir_path(), LEASE_FILE_NAME);
	bell->inotify = inotify_init1(IN_NONBLOCK | IN_CLOEXEC);
	if (!add_source(bell, bell->inotify) ||
	    inotify_add_watch(bell->inotify, path, IN_CLOSE) < 0)
		fd_close(&bell->inotify);
	bell->delay_ns = DELAY_FIRST_NS;
	return 0;
}

int lease_bell_listen(struct lease_bell *bell)
{
	struct itimerspec when = {0};
	int r;

	if (bell->fd < 0 && (r = open_bell(bell)) < 0)
		return r;
	when.it_value = clock_timespec(bell->delay_ns);
	if (!bell->armed && timerfd_settime(bell->timer, 0, &when, NULL) < 0)
		return error_errno("cannot wait for cores");
	bell->armed = true;
	return 0;
}

void lease_bell_drain(struct lease_bell *bell)
{
	uint64_t most = bell->inotify >= 0 ? DELAY_MAX_NS : DELAY_MAX_WITHOUT_INOTIFY_NS;
	char events[16 * sizeof(struct inotify_event)];

	if (bell->fd < 0)
		return;
	if (read(bell->timer, events, sizeof(uint64_t)) > 0)
		bell->delay_ns = MIN(4 * bell->delay_ns, most);
	while (bell->inotify >= 0 && read(bell->inotify, events, sizeof events) > 0)
		bell->delay_ns = DELAY_FIRST_NS;
	bell->armed = false;
}

void lease_bell_close(struct lease_bell *bell)
{
	fd_close(&bell->fd);
	fd_close(&bell->inotify);
	fd_close(&bell->timer);
}

void lease_bell_ring(void)
{
	int fd = openat(rundir_fd(), LEASE_FILE_NAME, O_RDONLY | O_CLOEXEC);

	fd_close(&fd);
}
