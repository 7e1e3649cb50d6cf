/* Runs jobs in boxes. It has one thread, and a process has at most one. */
#pragma once

#include <stint/report.h>

#include "model/request.h"

struct supervisor;
struct job;

enum supervisor_role {
	SUPERVISOR_FOREGROUND, /* for one job, which may have this process's terminal */
	SUPERVISOR_SERVICE,    /* for many, with boxes prepared ahead */
};

/* Whoever waits for a job. */
struct job_owner {
	/* Called once, maybe from job_start. With a negative errno, there is no report. */
	void (*done)(struct job_owner *owner, int result, struct stint_report *report);
	/* The program has the terminal, and stopped as for Ctrl-Z. May be NULL. */
	void (*suspended)(struct job_owner *owner, uint64_t at_ns);
	/* stintd has it wait, at this place from 1. May be NULL. */
	void (*queued)(struct job_owner *owner, uint64_t place);
	struct job *job; /* NULL before job_start, and from the call of `done` */
};

/* With a socket's path, which must outlast it, it only plans, and that stintd runs the boxes. */
int supervisor_new(enum supervisor_role role, const char *service, struct supervisor **ret);
/* Cancels every job, and returns when every box is gone. Takes NULL. */
void supervisor_free(struct supervisor *supervisor);

/* For base/loop.h, to add other sources. */
int supervisor_loop(const struct supervisor *supervisor);
/* Waits for one event, and handles it. */
int supervisor_step(struct supervisor *supervisor);

/* Takes over the request, whose relative paths start from this process's working directory. */
void job_start(struct supervisor *supervisor, struct request *request, struct job_owner *owner);

/* Not while its expected answer is still coming through a pipe. */
bool job_is_planned(const struct job *job);

/* The signal is only for the report's exit status. */
void job_cancel(struct job *job, int signal);

/*
 * Passes on a signal from the terminal, unless the program has had it from there. If the program
 * dies of it, the job counts as cancelled.
 */
void job_signal(struct job *job, int signal);
