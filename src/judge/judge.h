/* A checker or an interactor: what its box is asked to run, and what its ending means. */
#pragma once

#include <stint/report.h>

#include "model/request.h"
#include "sandbox/view.h"

/* Start with {.role = ...}. It is unused while it has no words. */
struct judge {
	const char *role;
	char **words;
	char **files;   /* the words that name a file outside the system */
	char **tainted; /* the directories that the program may write to */
	struct request *request;
	int notes; /* what it has to say; valid once there is a request */
};

/* Adds the real paths of its files to the secrets. A NULL command leaves the judge unused. */
int judge_parse(struct judge *judge, const char *command, const struct request *program,
		char ***secrets);

/*
 * Makes the request, which points into the program's. The judge sees what the program may read,
 * except where the program could have left something.
 */
int judge_request(struct judge *judge, const struct request *program, const struct view *view,
		  uint64_t time_ns, const int papers[PAPERS]);

/* Gives whether the judge accepted. If not, the program's verdict becomes `wrong` or `error`. */
bool judge_rule(const struct judge *judge, const struct stint_report *own,
		struct stint_report *report);

void judge_free(struct judge *judge);
