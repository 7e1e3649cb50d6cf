/*
 * A whole file of jobs, checked, with who waits for whom. It keeps each job as its text, which is
 * far smaller than what the text is parsed to.
 */
#pragma once

#include "cli/batch/jobline.h"

#define JOBLIST_BYTES_MAX GIB
#define JOBLIST_JOBS_MAX 10000000
#define NO_INDEX UINT32_MAX

struct edge {
	uint32_t dependant;
	const struct edge *next;
};

struct listed_job {
	const char *id;
	uint32_t offset, size, line;
	uint32_t prerequisites; /* how many */
	const struct edge *dependants;
	bool elsewhere; /* in another shard */
};

struct joblist {
	const char *name; /* for messages */
	const struct stint_spec *defaults;
	struct buffer text;

	struct listed_job *jobs;
	uint32_t count;
	json_t *indices; /* by id */
	struct buffer job_storage;
	struct edge *edges;
	size_t edge_count;
};

/* Fills in the rest from the first three fields. joblist_free also follows a failure. */
int joblist_parse(struct joblist *list);
void joblist_free(struct joblist *list);

/* As jobline_parse. */
int joblist_get(const struct joblist *list, uint32_t index, struct jobline *job);
/* NO_INDEX if there is no such job. */
uint32_t joblist_find(const struct joblist *list, const char *id);
/* Puts the file's name and the job's line before the current message, and gives r. */
int joblist_blame(const struct joblist *list, uint32_t index, int r);
