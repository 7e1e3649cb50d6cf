/* Any close of the table's file rings the bell, and so does the death of a process that has it. */
#include "supervisor/lease_bell.h"

#include <fcntl.h>
#include <limits.h>
#include <stdio.h>
#include <sys/epoll.h>
#include <sys/inotify.h>
#include <sys/timerfd.h>

#include "base/error.h"
#include "base/rundir.h"

/* The kernel reports a close before it drops the locks, so a second look follows soon. */
#define DELAY_FIRST_NS STINT_MSEC
/* A user gets 128 inotify instances by default. Waiters beyond those have only the timer. */
#define DELAY_MAX_WITHOUT_INOTIFY_NS (20 * STINT_MSEC)

static bool add_source(const struct lease_bell *bell, int fd)
{
	return fd >= 0 && epoll_ctl(bell->fd, EPOLL_CTL_ADD, fd,
				    &(struct epoll_event){.events = EPOLLIN}) == 0;
}

static int open_bell(struct lease_bell *bell)
{
	if (bell->fd >= 0)
		return 0;
	bell->fd = epoll_create1(EPOLL_CLOEXEC);
	if (bell->fd >= 0)
		bell->timer = timerfd_create(CLOCK_MONOTONIC, TFD_NONBLOCK | TFD_CLOEXEC);
	if (!add_source(bell, bell->timer)) {
		lease_bell_close(bell);
		return error_errno("cannot wait for cores");
	}
	bell->delay_ns = DELAY_FIRST_NS;
	return 0;
}

static void watch_table(struct lease_bell *bell)
{
	char path[PATH_MAX + sizeof LEASE_FILE_NAME];

	if (bell->inotify < 0) {
		bell->inotify = inotify_init1(IN_NONBLOCK | IN_CLOEXEC);
		if (!add_source(bell, bell->inotify))
			fd_close(&bell->inotify);
	}
	snprintf(path, sizeof path, "%s/%s", rundir_path(), LEASE_FILE_NAME);
	bell->watch = inotify_add_watch(bell->inotify, path, IN_CLOSE);
	bell->delay_ns = bell->watch >= 0 ? DELAY_FIRST_NS
					  : MIN(bell->delay_ns, DELAY_MAX_WITHOUT_INOTIFY_NS);
}

static int set_timer(struct lease_bell *bell, uint64_t delay_ns)
{
	const struct itimerspec when = {.it_value = clock_timespec(delay_ns)};

	if (delay_ns < bell->set_ns && timerfd_settime(bell->timer, 0, &when, NULL) < 0)
		return error_errno("cannot wait for cores");
	bell->set_ns = MIN(bell->set_ns, delay_ns);
	return 0;
}

int lease_bell_listen(struct lease_bell *bell)
{
	const int r = open_bell(bell);

	if (r < 0)
		return r;
	if (bell->watch < 0 && !bell->listening)
		watch_table(bell);
	bell->listening = true;
	return set_timer(bell, bell->delay_ns);
}

int lease_bell_doze(struct lease_bell *bell, uint64_t delay_ns)
{
	const int r = open_bell(bell);

	return r < 0 ? r : set_timer(bell, delay_ns);
}

void lease_bell_drain(struct lease_bell *bell)
{
	char events[16 * sizeof(struct inotify_event)];

	if (bell->fd < 0)
		return;
	/* The instance stays, since closing one waits for a grace period. */
	if (bell->watch >= 0 && !bell->listening) {
		inotify_rm_watch(bell->inotify, bell->watch);
		bell->watch = -1;
	}
	if (read(bell->timer, events, sizeof(uint64_t)) > 0)
		bell->delay_ns = MIN(4 * bell->delay_ns, LEASE_BELL_DELAY_MAX_NS);
	while (bell->inotify >= 0 && read(bell->inotify, events, sizeof events) > 0)
		bell->delay_ns = DELAY_FIRST_NS;
	bell->set_ns = NEVER;
	bell->listening = false;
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
