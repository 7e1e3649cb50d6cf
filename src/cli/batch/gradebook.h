/* --export-csv: a row for each job, in the order of the file, with a column for each tag. */
#pragma once

#include "cli/batch/joblist.h"

struct gradebook {
	const struct joblist *list;
	json_t *columns; /* its keys are the tags' names */
	char **outcomes; /* for each job, the cells that come from its result, or NULL */
};

/* gradebook_free also follows a failure. */
int gradebook_init(struct gradebook *book, const struct joblist *list);
void gradebook_free(struct gradebook *book);

int gradebook_enter(struct gradebook *book, uint32_t index, const json_t *result);
int gradebook_write(const struct gradebook *book, int fd);
