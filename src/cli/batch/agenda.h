/* Which job's turn it is: the first in the file that has nothing to wait for. */
#pragma once

#include <stint/report.h>

#include "cli/batch/joblist.h"
#include "cli/batch/minheap.h"

struct agenda_item {
	uint32_t waiting;
	uint32_t culprit; /* a prerequisite that ended badly, or NO_INDEX */
	enum stint_verdict verdict;
	bool ended;
};

struct agenda {
	const struct joblist *list;
	struct agenda_item *items;
	struct minheap due;
};

int agenda_init(struct agenda *agenda, const struct joblist *list);
void agenda_free(struct agenda *agenda);

/* Also for a job of an earlier run, in any order. A cancelled job's dependants go on waiting. */
void agenda_end(struct agenda *agenda, uint32_t index, enum stint_verdict verdict);

/* NO_INDEX if none is due. Jobs with a culprit come first: they are to be skipped. */
uint32_t agenda_peek(struct agenda *agenda);
/* Takes the job that agenda_peek gave. */
void agenda_take(struct agenda *agenda);
/* For one that was taken, and has not run. */
void agenda_put_back(struct agenda *agenda, uint32_t index);
