/* Copying and counting a program's output, in threads of init, since a write may block. */
#pragma once

#include "box/page.h"

struct relays;

struct relay {
	struct relays *all;
	int number; /* of the stream */
	int from, to;
	int copy; /* or -1 */
	bool to_file;
};

struct relays {
	struct page *page;
	struct relay each[2];
	int news;     /* readable when one of the following has changed; -1 if nothing is relayed */
	int finished; /* readable once the box is empty */
	atomic_int running, running_to_files;
	atomic_bool exceeded;
	atomic_bool saw_read_only; /* the program complained of such a file system */
	_Atomic uint64_t counted_bytes;
};

/* Takes over the capture and the streams that are relayed, and puts pipes in their places. */
int relays_start(struct relays *relays, struct page *page, int fds[LAUNCH_FDS]);
