/* The supervisor's event loop. */
#pragma once

#include <sys/epoll.h>

#include "base/common.h"

struct source {
	int fd;
	void (*ready)(void *data);
	void *data;
};

int loop_new(void);
int loop_add(int loop, struct source *source, uint32_t events);
/* Needed before a close, since a child that was just forked may hold the file open. */
void loop_remove(int loop, struct source *source);

/* Handles one event, so a handler may free any source. Gives 0 if the deadline came first. */
int loop_step(int loop, uint64_t deadline);
