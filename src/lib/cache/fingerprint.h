/* What a measurement depends on besides the candidate, as lines of "NAME: TEXT". */
#pragma once

#include <stint/spec.h>

#include "base/buffer.h"

/* What is slow to read and does not change. Start with zeros. */
struct fingerprinter {
	struct buffer machine;
	struct buffer gpu;
	long gpu_number;
};

void fingerprinter_free(struct fingerprinter *known);

/* The spec has been imported. The device may be NULL. */
int fingerprint_make(struct fingerprinter *known, const struct stint_spec *spec, const char *device,
		     struct buffer *to);
