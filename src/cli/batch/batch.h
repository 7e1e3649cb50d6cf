/* One run of `stint batch`. main.c sets it up, record.c takes results, and dispatch.c runs jobs. */
#pragma once

#include <stint/core.h>

#include "cli/batch/agenda.h"
#include "cli/batch/capacity.h"
#include "cli/batch/gradebook.h"
#include "cli/batch/ledger.h"
#include "cli/batch/tally.h"

struct batch {
	struct joblist list;
	struct fence fence;
	struct agenda agenda;
	struct ledger ledger;
	struct gradebook gradebook; /* has no list unless it is wanted */
	struct tally tally;
	struct capacity capacity;

	uint32_t parallel; /* 0 for a job on each core that is free */
	bool fail_fast;

	/* The results of an earlier run whose jobs have other options now. */
	uint32_t outdated_count, first_outdated;
};

/* record.c */

/* `more` holds further members of the result, as JSON. */
int batch_record(struct batch *batch, uint32_t index, const struct jobline *job,
		 const struct stint_report *report, const struct buffer *more);
/* Takes over the results of an earlier run, and warns of those that are outdated. */
int batch_recall(struct batch *batch);

/* dispatch.c */

/* Gives the signal that interrupted the batch, or 0. */
int batch_dispatch(struct batch *batch, stint_supervisor *supervisor);
