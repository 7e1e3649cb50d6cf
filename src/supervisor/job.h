/* What the files of the supervisor share. */
#pragma once

#include <sys/queue.h>

#include "supervisor/lease.h"
#include "supervisor/pool.h"
#include "supervisor/supervisor.h"

struct job {
	struct supervisor *supervisor;
	struct job_owner *owner;
	TAILQ_ENTRY(job) link;

	struct request *request;
	struct plan plan;
	struct buffer key; /* for the pool */
	struct lease *lease;
	struct box *box;
	bool launched;
	int original_stdin; /* while the request's is a stand-in, else -1 */

	uint64_t received_ns, queued_ns;
	uint64_t waiting_since; /* 0 unless it is in the queue */
	int cancel_signal, terminal_signal;
};

TAILQ_HEAD(jobs, job);

struct supervisor {
	enum supervisor_role role;
	struct yard yard;
	struct leases *leases;
	struct source leases_changed;
	struct pool *pool; /* NULL if nothing is to be prepared */
	struct jobs waiting, running;
	bool swept;
	bool retry; /* a lease may have become free */
};

/* job.c */

/* Launches the waiting jobs whose cores are free, the oldest first. */
void jobs_retry(struct supervisor *supervisor);

/* verdict.c */

/* `failure` is what box_collect gave. Without a box, the job was cancelled or had no program. */
int verdict_report(const struct job *job, int failure, struct stint_report *ret);

/* hint.c */

/* The option to try, where the sandbox is the likely cause of this report; else NULL. */
char *hint_for(const struct job *job, const struct stint_report *report);
