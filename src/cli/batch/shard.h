/* Dividing a file of jobs among processes that never talk to each other. */
#pragma once

#include "cli/batch/joblist.h"

struct shard {
	uint32_t number; /* from 1 */
	uint32_t count;
};

/* "I/N", "slurm", or NULL for the whole. */
int shard_parse(const char *text, struct shard *ret);

/* Marks the jobs that belong to other shards. */
int shard_select(struct shard shard, struct joblist *list);

/* Replaces each "{shard}" in a path, which may be NULL, with the number. */
int shard_expand(struct shard shard, const char *path, char **ret);
