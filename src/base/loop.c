#include "base/loop.h"

#include "base/clock.h"
#include "base/error.h"

int loop_new(void)
{
	int loop = epoll_create1(EPOLL_CLOEXEC);

	return loop < 0 ? error_errno("cannot make an event loop") : loop;
}

int loop_add(int loop, struct source *source, uint32_t events)
{
	struct epoll_event event = {.events = events, .data.ptr = source};

	if (epoll_ctl(loop, EPOLL_CTL_ADD, source->fd, &event) < 0)
		return error_errno("cannot watch a descriptor");
	return 0;
}

void loop_remove(int loop, struct source *source)
{
	if (source->fd >= 0)
		epoll_ctl(loop, EPOLL_CTL_DEL, source->fd, NULL);
}

int loop_step(int loop, uint64_t deadline)
{
	struct epoll_event event;
	struct timespec storage;
	struct source *source;
	int count;

	count = TEMP_FAILURE_RETRY(
		epoll_pwait2(loop, &event, 1, clock_timeout(deadline, &storage), NULL));
	if (count <= 0)
		return count < 0 ? error_errno("cannot wait for events") : 0;
	source = event.data.ptr;
	source->ready(source->data);
	return 1;
}
