/*
 * One box's part in a job: it is planned, waits for its cores, runs, and is reported. A private
 * supervisor does all of that. With stintd the client plans, and the daemon does the rest.
 */
#pragma once

#include <sys/queue.h>

#include "supervisor/holding.h"
#include "supervisor/order.h"
#include "supervisor/pool.h"
#include "supervisor/supervisor.h"

struct run;

struct run_hooks {
	/* When it has its cores, just before the launch. May be NULL. */
	int (*placed)(void *data);
	/* These two are as a job_owner's. */
	void (*suspended)(void *data, uint64_t at_ns);
	void (*queued)(void *data, uint64_t place);
	/*
	 * Once, maybe from run_start or run_cancel; the run is freed after it. It may take the
	 * report's contents, and free the request. With a negative errno, the report is empty.
	 */
	void (*done)(void *data, const struct run *run, int result, struct stint_report *report);
};

/* Where one user's boxes are made. */
struct estate {
	struct yard yard;
	struct pool *pool; /* NULL if nothing is to be prepared */
	/* Where boxes set up; NULL for whichever of the caller's cores are vacant. */
	const cpu_set_t *workshop;
	/* Takes a run that has left its box empty, to call run_retire later. May be NULL. */
	void (*retire_later)(struct run *run, void *data);
	void *data;
};

/* What a run was granted. */
struct site {
	cpu_set_t cpus, nodes;
	cpu_set_t vacant; /* other cores, which a worker may use while it is no use */
	bool exclusive, reserved;
	bool confined; /* init too, since any other CPU may become another tenant's */
};

struct run {
	struct supervisor *supervisor;
	struct estate *estate;
	const struct run_hooks *hooks;
	void *data;
	TAILQ_ENTRY(run) link;

	struct request *request;
	cpu_set_t caller_cpus;
	struct plan plan;
	struct buffer key; /* for the pool */
	struct holding *holding;
	struct site site;
	struct box *box;
	bool launched;
	int original_stdin; /* while the request's is a stand-in, else -1 */
	int scratch;        /* once it has ended, if the plan asked for it; else -1 */
	struct clues clues;

	/* For a run that stintd has. */
	struct source service;
	struct order_company company;
	uint64_t number; /* once it is placed */
	bool is_queued;

	uint64_t received_ns, queued_ns;
	uint64_t waiting_since; /* 0 unless it is in the queue */
	int cancel_signal, terminal_signal;
};

struct supervisor {
	enum supervisor_role role;
	const char *service; /* the socket of the stintd that runs its boxes, or NULL */
	struct estate estate;
	struct leases *leases;
	struct holdings holdings;
	struct source leases_changed;
	TAILQ_HEAD(, job) jobs;
	TAILQ_HEAD(, run) waiting;
	bool swept;
	bool retry; /* a lease may have become free */
};

/* With no plan yet. NULL if memory ran out. */
struct run *run_blank(struct estate *estate);
/* Resolves the request's paths. Its streams become the run's, and the rest stays the caller's. */
int run_new(struct supervisor *supervisor, struct request *request, struct run **ret);
/* For one that was never started. Takes NULL. */
void run_free(struct run *run);
void run_start(struct run *run, const struct run_hooks *hooks, void *data);

/* As job_cancel and job_signal. */
void run_cancel(struct run *run, int signal);
void run_signal(struct run *run, int signal);

/* Reports on what the box did, or on this failure, and frees the run. */
void run_finish(struct run *run, int result);
/* The same with a report that is already made. */
void run_deliver(struct run *run, int result, struct stint_report *report);
/* Frees a run that was delivered, and maybe prepares boxes for the next like it. */
void run_retire(struct run *run, bool prepare_more);
/* Makes the request's streams fit for a box with this identity. */
int run_adapt_streams(struct run *run, const struct identity *identity);
/* The supervisor must not hold a pipe open after the program has closed it. */
void run_give_up_streams(struct run *run);

/* launch.c */

/* Lets init begin while the caller does something else. */
int launch_begin(struct run *run);
/* Once the run has its limits and its site. */
int launch_run(struct run *run);
/* After a run that went well: prepares boxes for the next. */
void launch_prepare_more(const struct run *run, struct frame *frame);

/* local.c. A private supervisor's runs, which lease their cores. Each fails or goes on. */

int local_start(struct run *run);
void local_leave(struct run *run);
/* Launches the waiting runs whose cores are free, the oldest first. */
void local_retry(struct supervisor *supervisor);

/* client.c. The runs of stintd's client. */

int client_start(struct run *run);
void client_cancel(struct run *run);
void client_signal(struct run *run, int signal);

/* job.c */

void jobs_cancel_all(struct supervisor *supervisor);

/* verdict.c */

/* `failure` is what box_collect gave. Without a launch, it was cancelled or had no program. */
int verdict_report(const struct run *run, int failure, struct stint_report *ret);
/* Allows for the signals that the run's caller sent or passed on. */
void verdict_heed_caller(const struct run *run, struct stint_report *report);

/* hint.c */

/* The option to try, where the sandbox is the likely cause of this report; else NULL. */
char *hint_for(const struct run *run, const struct stint_report *report);
