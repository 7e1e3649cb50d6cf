/* Making a report, and carrying it between processes. A report owns all that it points to. */
#pragma once

#include <stint/report.h>

#include "base/buffer.h"
#include "model/sched.h"

enum exit_status {
	STATUS_WRONG = 1,
	STATUS_TIME = 124,
	STATUS_ERROR,
	STATUS_NOT_EXECUTABLE,
	STATUS_NOT_FOUND,
	STATUS_SIGNALLED, /* plus the signal */
};

/* STINT_ERROR with exit status 125, and every figure unknown. */
void report_init(struct stint_report *report);
void report_release(struct stint_report *report);

/* Sets the verdict and replaces the message, which is NULL if memory ran out. */
void report_decide(struct stint_report *report, enum stint_verdict verdict, int exit_status,
		   const char *format, ...) PRINTF_LIKE(4, 5);

void report_pack(const struct stint_report *report, struct buffer *to);
int report_unpack(struct reader *from, struct stint_report *ret);

/* One line without a newline, for the caller to free. Needs only libc. */
int report_json(const struct stint_report *report, char **ret);

const char *report_verdict_name(enum stint_verdict verdict);
const char *report_enforcer_name(enum stint_enforcer enforcer);
