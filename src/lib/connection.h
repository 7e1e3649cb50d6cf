/* The library's end of a supervisor. */
#pragma once

#include <stint/run.h>

#include "base/error.h"
#include "model/request.h"

struct stint_supervisor {
	int channel;         /* each message is sent whole, so threads share it without a lock */
	int process;         /* a pidfd */
	char name[PATH_MAX]; /* "private", or stintd's socket */
};

/* Gives a failure of a channel to the supervisor its message. */
static inline int connection_failure(int error)
{
	return error == -EPIPE
		       ? error_set(
				 EPIPE,
				 "the supervisor has ended, or is out of descriptors (ulimit -Hn)")
		       : error;
}

/* As channel_send, but waits while the user has too many descriptors on their way. */
int connection_send(int channel, uint32_t type, const struct buffer *body, const int *fds,
		    size_t fd_count);

/* Sends a packed request, with these descriptors in place of the message's own. */
int connection_submit(int channel, const struct buffer *body, const int fds[REQUEST_REPLY],
		      stint_job **ret);

/* Waits for a descriptor to become readable. -EAGAIN at the timeout. */
int connection_await(int fd, uint64_t timeout_ns);
