/* Tells a group's own lack of memory from an ancestor's or the host's. */
#include <stdio.h>
#include <sys/eventfd.h>

#include "base/error.h"
#include "base/io.h"
#include "cgroup/internal.h"

#define COUNTS_MAX 256

static int subscribe(int dir, int control, int *ret_event)
{
	char request[32];

	*ret_event = eventfd(0, EFD_CLOEXEC | EFD_NONBLOCK);
	if (*ret_event < 0)
		return error_errno("cannot make an eventfd");
	snprintf(request, sizeof request, "%d %d", *ret_event, control);
	return io_write_text_at(dir, "cgroup.event_control", request);
}

/* On cgroup v1 an event goes to the cgroup that is full and then to each one below it. */
static int watch_v1(struct group *group, int parent)
{
	AUTO_CLOSE int control = openat(parent, "memory.oom_control", O_RDONLY | O_CLOEXEC);
	int r;

	if (control < 0)
		return error_errno("cannot open memory.oom_control");
	r = subscribe(parent, control, &group->fds[FD_PARENT_OOM_EVENT]);
	if (r >= 0)
		r = group_open_file(group, FD_OOM_COUNTS, CONTROLLER_MEMORY, "memory.oom_control",
				    O_RDONLY);
	if (r < 0)
		return r;
	return subscribe(group_directory(group, CONTROLLER_MEMORY), group->fds[FD_OOM_COUNTS],
			 &group->fds[FD_OOM_EVENT]);
}

int oom_watch(struct group *group, int parent)
{
	char text[COUNTS_MAX];
	int r;

	if (group->by[CONTROLLER_MEMORY] == STINT_BY_CGROUP1)
		return watch_v1(group, parent);
	r = group_open_file(group, FD_OOM_COUNTS, CONTROLLER_MEMORY, "memory.events", O_RDONLY);
	/* The file polls as changed until it has been read once. */
	return r < 0 ? r : io_read_text(group->fds[FD_OOM_COUNTS], text, sizeof text);
}

struct pollfd group_oom_poll(const struct group *group)
{
	if (group->by[CONTROLLER_MEMORY] == STINT_BY_CGROUP1)
		return (struct pollfd){.fd = group->fds[FD_OOM_EVENT], .events = POLLIN};
	return (struct pollfd){.fd = group->fds[FD_OOM_COUNTS], .events = POLLPRI};
}

static bool read_counts(const struct group *group, char text[COUNTS_MAX])
{
	return group->fds[FD_OOM_COUNTS] >= 0 &&
	       io_read_text(group->fds[FD_OOM_COUNTS], text, COUNTS_MAX) >= 0;
}

static uint64_t take_events(int fd)
{
	eventfd_t count;

	return eventfd_read(fd, &count) == 0 ? count : 0;
}

/* In this order, an ancestor's event is never counted for the group and missed for its parent. */
static bool own_limit_hit_v1(struct group *group)
{
	group->ooms += take_events(group->fds[FD_OOM_EVENT]);
	if (group->ooms > 0)
		group->parent_ooms += take_events(group->fds[FD_PARENT_OOM_EVENT]);
	return group->ooms > group->parent_ooms;
}

/* The event comes before the kill, so kills are read first: none is seen without its event. */
enum group_oom group_oom(struct group *group)
{
	char text[COUNTS_MAX];

	if (!read_counts(group, text))
		text[0] = '\0';
	if (group->by[CONTROLLER_MEMORY] == STINT_BY_CGROUP1 ? own_limit_hit_v1(group)
							     : io_keyed_number(text, "oom") > 0)
		group->oom = group->capped ? GROUP_OOM_OUTSIDE : GROUP_OOM_OWN;
	else if (group->oom == GROUP_OOM_NONE && io_keyed_number(text, "oom_kill") > 0)
		group->oom = GROUP_OOM_OUTSIDE;
	return group->oom;
}

int64_t oom_kills(const struct group *group)
{
	char text[COUNTS_MAX];
	int64_t kills =
		read_counts(group, text) ? io_keyed_number(text, "oom_kill") : STINT_UNKNOWN;

	/* When the kernel kills the whole group, it counts its first victim a second time. */
	if (kills > 1)
		kills = MAX(kills - MAX(io_keyed_number(text, "oom_group_kill"), 0), 1);
	/* Whoever acts on the event can kill the victim before the kernel does, and counts it. */
	return group->oom != GROUP_OOM_NONE ? MAX(kills, 1) : kills;
}
