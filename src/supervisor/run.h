/* One box's part in a job: it is planned, waits for its cores, runs, and is reported. */
#pragma once

#include <sys/queue.h>

#include "supervisor/holding.h"
#include "supervisor/pool.h"
#include "supervisor/supervisor.h"

struct run;

struct run_hooks {
	/* When it has its cores, just before the launch. May be NULL. */
	int (*placed)(void *data);
	/* As a job_owner's. */
	void (*suspended)(void *data, uint64_t at_ns);
	/*
	 * Once, maybe from run_start or run_cancel; the run is freed after it. It may take the
	 * report's contents, and free the request. With a negative errno, the report is empty.
	 */
	void (*done)(void *data, const struct run *run, int result, struct stint_report *report);
};

struct run {
	struct supervisor *supervisor;
	const struct run_hooks *hooks;
	void *data;
	TAILQ_ENTRY(run) link;

	struct request *request;
	cpu_set_t caller_cpus;
	struct plan plan;
	struct buffer key; /* for the pool */
	struct holding *holding;
	struct box *box;
	bool launched;
	int original_stdin; /* while the request's is a stand-in, else -1 */

	uint64_t received_ns, queued_ns;
	uint64_t waiting_since; /* 0 unless it is in the queue */
	int cancel_signal, terminal_signal;
};

struct supervisor {
	enum supervisor_role role;
	struct yard yard;
	struct leases *leases;
	struct holdings holdings;
	struct source leases_changed;
	struct pool *pool; /* NULL if nothing is to be prepared */
	TAILQ_HEAD(, job) jobs;
	TAILQ_HEAD(, run) waiting;
	bool swept;
	bool retry; /* a lease may have become free */
};

/* Resolves the request's paths. Its streams become the run's, and the rest stays the caller's. */
int run_new(struct supervisor *supervisor, struct request *request, struct run **ret);
/* For one that was never started. Takes NULL. */
void run_free(struct run *run);
void run_start(struct run *run, const struct run_hooks *hooks, void *data);

/* As job_cancel and job_signal. */
void run_cancel(struct run *run, int signal);
void run_signal(struct run *run, int signal);

/* Launches the waiting runs whose cores are free, the oldest first. */
void runs_retry(struct supervisor *supervisor);

/* job.c */

void jobs_cancel_all(struct supervisor *supervisor);

/* verdict.c */

/* `failure` is what box_collect gave. Without a launch, it was cancelled or had no program. */
int verdict_report(const struct run *run, int failure, struct stint_report *ret);

/* hint.c */

/* The option to try, where the sandbox is the likely cause of this report; else NULL. */
char *hint_for(const struct run *run, const struct stint_report *report);
