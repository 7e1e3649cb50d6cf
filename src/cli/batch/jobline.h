/* What one job line says. See stint-jobs(5). */
#pragma once

#include <stint/spec.h>

#include "cli/batch/jsonline.h"

#define JOBLINE_ID_MAX 1024

struct jobline {
	json_t *object; /* NULL for a blank line. It owns the strings below. */
	json_t *made;   /* owns those that the line does not hold as they are */
	const char *id;
	const char **command;
	const char **after; /* may be NULL */
	const json_t *tags; /* may be NULL */
	struct stint_spec spec;
	char fingerprint[17]; /* empty before jobline_fingerprint */
};

/* Start with {0}. The defaults must outlive the job. jobline_free also follows a failure. */
int jobline_parse(const char *text, size_t size, const struct stint_spec *defaults,
		  struct jobline *job);
void jobline_free(struct jobline *job);
#define AUTO_JOBLINE CLEANUP(jobline_free)

/* A digest of the options that the user gave. Take it before the batch adds its own. */
void jobline_fingerprint(struct jobline *job);

/* Adds to a list of the spec, by the option's name. Copies the text. */
int jobline_add(struct jobline *job, const char *option, const char *text);
