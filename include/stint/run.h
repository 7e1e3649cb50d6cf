/* SPDX-License-Identifier: MIT */
/* Running a command in a box. See stint_run(3). */
#ifndef STINT_RUN_H
#define STINT_RUN_H

#include <stint/report.h>
#include <stint/spec.h>

#ifdef __cplusplus
extern "C" {
#endif

#define STINT_FOREVER UINT64_MAX

typedef struct stint_job stint_job;

/*
 * Returns 0 with a report, whatever the program did, or a negative errno if it could not be run.
 * The spec may be NULL.
 */
STINT_API int stint_run(stint_supervisor *supervisor, const char *const command[],
			const struct stint_spec *spec, struct stint_report *report);

/* The same without waiting. The command and the spec are copied. */
STINT_API int stint_start(stint_supervisor *supervisor, const char *const command[],
			  const struct stint_spec *spec, stint_job **ret);

/* Readable once the job has ended. It belongs to the job. */
STINT_API int stint_job_fd(const stint_job *job);

/* As stint_run, or -EAGAIN if the job has not ended within the timeout. */
STINT_API int stint_wait(stint_job *job, uint64_t timeout_ns, struct stint_report *report);

/* Ends the job with STINT_CANCELLED, unless it has ended already. Does not wait. */
STINT_API int stint_cancel(stint_job *job);

/* Cancels the job if it has not ended. Takes NULL. */
STINT_API void stint_job_free(stint_job *job);

#ifdef __cplusplus
}
#endif

#endif
