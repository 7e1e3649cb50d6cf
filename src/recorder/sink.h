/* An output file that is written a piece at a time, and the remarks that go into it. */
#pragma once

#include "base/buffer.h"
#include "base/error.h"

struct sink {
	int fd;
	struct buffer text; /* not yet written */
	uint64_t written;
	struct kept_error failure;
};

/* Empties a regular file. */
void sink_begin(struct sink *sink, int fd);
/* Writes the text out if there is much of it. */
void sink_relieve(struct sink *sink);
/* Gives the first failure. */
int sink_end(struct sink *sink);

/* Sentences on what a file lacks. They may hold any bytes. */
struct remarks {
	char lines[6][200];
	size_t count;
};

void remarks_add(struct remarks *remarks, const char *format, ...) PRINTF_LIKE(2, 3);
