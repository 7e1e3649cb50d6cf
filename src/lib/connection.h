/* The library's end of a supervisor. */
#pragma once

#include <stint/core.h>

struct stint_supervisor {
	int channel; /* each message is sent whole, so threads share it without a lock */
	int process; /* a pidfd */
};

/* Gives a failure of a channel to the supervisor its message. */
int connection_failure(int error);
