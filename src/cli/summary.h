/* A report as people read it. */
#pragma once

#include <stint/report.h>

#include "base/buffer.h"

enum summary_detail {
	SUMMARY_QUIET, /* only the message of an `error` verdict */
	SUMMARY_LINE,
	SUMMARY_FULL,
};

/* Appends whole lines that are safe on a terminal. */
void summary_format(const struct stint_report *report, enum summary_detail detail,
		    struct buffer *to);

/* On stderr, in one write, so that the summaries of a pipeline's boxes do not mix. */
void summary_print(const struct stint_report *report, enum summary_detail detail);
