/* From a request to all that its box needs, refusing what cannot be given. Nothing runs yet. */
#pragma once

#include "box/box.h"
#include "sandbox/command.h"

struct plan {
	struct blueprint blueprint;
	struct stream_plan streams;
	struct command_file program;
	int program_error; /* from command_find */

	int gpu; /* the minor number of its device, or -1 */
	bool return_scratch;
	bool may_be_prepared;

	struct terms terms;
	struct buffer filter; /* stintd's client brings that of a policy file */
	struct stint_enforced_by enforced_by;
};

/*
 * In two steps, so that a box can be begun while the second, which is slow the first time, runs.
 * Relative paths start from this process's working directory. A job in the foreground may get the
 * terminal. plan_free also follows a failure.
 */
int plan_box(struct request *request, bool foreground, struct plan *plan);
int plan_limits(const struct request *request, const struct yard *yard, struct plan *plan);
void plan_free(struct plan *plan);

/* Equal bytes mean that a box prepared for one plan serves for the other. */
void plan_pack(const struct plan *plan, struct buffer *to);
