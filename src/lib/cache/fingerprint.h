/* What a measurement depends on besides the candidate, as lines of "NAME: TEXT". */
#pragma once

#include <stint/spec.h>

#include "base/buffer.h"
#include "lib/provision.h"

/* What is slow to read and seldom changes. Start with zeros. */
struct fingerprinter {
	struct buffer machine;
	struct buffer gpu;
	long gpu_number;
	char *supervisor; /* whose provision that is; NULL before the first */
	struct provision provision;
	uint64_t consulted_ns;
};

void fingerprinter_free(struct fingerprinter *known);

/* Brings the provision up to date. Takes a name as struct stint_options has it. */
int fingerprinter_consult(struct fingerprinter *known, const char *supervisor);

/* For the supervisor last consulted. The spec has been imported. The device may be NULL. */
int fingerprint_make(struct fingerprinter *known, const struct stint_spec *spec, const char *device,
		     struct buffer *to);
