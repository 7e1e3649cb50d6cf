/*
 * Keeping the start and the end of what jobs print. A thread reads their pipes, so that no job
 * loses time while the batch waits for its own reader.
 */
#pragma once

#include <pthread.h>

#include "base/buffer.h"

#define EXCERPT_PART KIB

struct excerpt {
	bool open;
	int from, to; /* a pipe; holding both ends spares the thread a wake-up at each job's end */
	uint64_t size;
	char head[EXCERPT_PART];
	char tail[EXCERPT_PART]; /* a ring */
};

struct excerpt_reader {
	int events, stop;
	pthread_t thread;
	pthread_mutex_t lock;
};

int excerpt_reader_start(struct excerpt_reader *reader);
/* Every excerpt must stay where it is until this returns. */
void excerpt_reader_stop(struct excerpt_reader *reader);

/* Gives the descriptor for the job to write to, which stays the excerpt's. */
int excerpt_open(struct excerpt_reader *reader, struct excerpt *excerpt);

/*
 * Appends "NAME" and "NAME_bytes" to an open JSON object, and closes the excerpt. Both are null if
 * it was not open.
 */
void excerpt_close(struct excerpt_reader *reader, struct excerpt *excerpt, const char *name,
		   struct buffer *json);
