/* Keeping files from a box's working copy. */
#pragma once

#include <limits.h>
#include <stint/report.h>
#include <stint/spec.h>

struct collection;

/* Where "FILE[:DEST]" is kept. The result points into either argument. */
const char *collection_destination(const char *item, char path[PATH_MAX]);

/* Before the run: opens the directories that the files will go to. Gives NULL if there are none. */
int collection_new(const struct stint_spec *spec, const char *const *secrets,
		   struct collection **ret);
void collection_free(struct collection *collection);

/* Takes what is there. A missing file makes an `ok` run `wrong`; a failure makes any `error`. */
void collection_take(const struct collection *collection, int scratch, struct stint_report *report);
