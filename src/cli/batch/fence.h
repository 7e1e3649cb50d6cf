/*
 * Keeping jobs from harming each other, or the batch, through files. A box knows only its own
 * writable shares, but a link that one job leaves behind would mislead stint at the next.
 */
#pragma once

#include <limits.h>

#include "cli/batch/joblist.h"

enum fenced {
	FENCED_JOBS,
	FENCED_RESULTS,
	FENCED_CSV,
	FENCED_FILES
};

struct fence {
	json_t *writable; /* its keys are the real paths of every job's writable shares */
	char own[FENCED_FILES][PATH_MAX];
};

/*
 * Refuses outputs that would overwrite each other, or one of the batch's own files. Each of those
 * is a path, "-" or NULL. fence_free also follows a failure.
 */
int fence_init(struct fence *fence, const struct joblist *list,
	       const char *const own[FENCED_FILES]);
void fence_free(struct fence *fence);

/* Makes the folders of the job's outputs, and adds to its spec what it must not see or trust. */
int fence_prepare(struct fence *fence, struct jobline *job);

/* Opens one of the batch's own outputs, after making its folder. Truncates nothing. */
int fence_open(const struct fence *fence, const char *path, int flags);

/* Fails if a job could have put another file in the place of that open one, and one has. */
int fence_verify(const struct fence *fence, enum fenced file, int fd);
