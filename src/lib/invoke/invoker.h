/* What the files of an invoker share. */
#pragma once

#include <pthread.h>
#include <stint/cache.h>
#include <stint/invoke.h>
#include <sys/queue.h>
#include <sys/stat.h>

#include "lib/invoke/remote.h"
#include "lib/invoke/shared.h"
#include "lib/worker/call.h"

/* A core, and the worker that has it. The workers change under the lock, and may be NULL. */
struct seat {
	uint64_t id;
	struct remote *active; /* only the thread that made the seat busy changes it */
	struct remote *spare;
	cpu_set_t cpus;
	bool ready; /* the active worker is known to be */
	bool busy;
	atomic_bool doomed;             /* its call, or else its worker, has been told to end */
	cpu_set_t taken;                /* the CPUs of all seats, when this one became busy */
	uint64_t together_ns, moved_ns; /* when a caller was last on one of those, and moved off */
};

/* A name that has been found in a worker, or loaded. It lasts while it is listed. */
struct callee {
	const char *name;
	size_t id;
	const char *symbol; /* NULL unless it was loaded */
	struct buffer object;
	char code[STINT_CODE_SIZE]; /* its digest, once a tuning has needed that; under the lock */
	struct function local;      /* without workers */
};

/* One of the calls of a series. */
struct turn {
	const void *input;
	size_t input_size;
	void *output;
	size_t output_size; /* set if it succeeds; the rest of its room is zeros then */
};

/*
 * Calls of one function, for which a worker is asked once. The first is the errand's invocation,
 * whose limit and output capacity hold for each. The result is that of the turn at `passed`: those
 * before it have succeeded, and those after it have not run. Once the errand is over, no worker
 * that behaves writes to their outputs.
 */
struct series {
	struct turn turns[1 + FOLLOWERS_MAX];
	size_t count, passed;
	int fd;      /* for the first, or -1 */
	bool copied; /* the outputs are private memory, and not in a shared buffer */
};

/* One call on its way. */
struct errand {
	const struct stint_invocation *invocation;
	struct series *series; /* or NULL */
	uint64_t window_ns;    /* 0 without followers */
	struct question question;
	struct callee *callee; /* NULL if the name is new */
	bool unflushed;        /* the worker holds output */
	/* Under the lock. */
	struct seat *seat;
	bool abandoned;
};

struct stint_invoker {
	bool owned; /* a fork finds the whole struct zeroed */
	struct stint_invoker_options options;
	uint64_t untimed_ns;

	int supervisor;
	char supervisor_name[PATH_MAX]; /* empty without workers */
	int tenancy;                    /* the seats keep their cores until this is shut down */
	struct message request;
	char *program; /* the caller's own file, where workers are made from that */
	struct stat program_status;

	pthread_mutex_t lock;
	pthread_cond_t seat_freed;
	struct seat *seats;
	size_t seat_count;
	cpu_set_t taken;
	void *callees;
	size_t callee_count;
	struct buffer unloaded; /* their ids, in order */
	atomic_size_t unload_count;
	struct shared_table buffers;

	pthread_t keeper;
	pthread_cond_t chores_changed;
	SLIST_HEAD(, remote) ended;
	bool has_keeper, chores;

	pthread_cond_t pending_queued, pending_ended;
	TAILQ_HEAD(, stint_pending) queue;
	pthread_t *drivers;
	size_t driver_count, idle_drivers, queued;
	bool closing;
};

int invoker_check(const stint_invoker *invoker);

/* command.c */

/* Packs the request from which each worker is started. */
int command_pack(stint_invoker *invoker, const struct stint_spec *spec);
/* Refuses to start a worker from another program than the first was. */
int command_check_unchanged(const stint_invoker *invoker);

/* seat.c */

int seats_open(stint_invoker *invoker);
void seats_close(stint_invoker *invoker);
int seat_start_worker(const stint_invoker *invoker, const struct seat *seat, bool aside,
		      struct remote **ret);
/* Under the lock, which it may let go of while it waits. NULL if the errand is abandoned. */
struct seat *seat_take(stint_invoker *invoker, struct errand *errand);
/* Makes sure that it has a ready worker. */
int seat_fill(stint_invoker *invoker, struct seat *seat);
/* Replaces a spent worker, and lets the next call have the seat. */
void seat_leave(stint_invoker *invoker, struct errand *errand);
/* Under the lock. */
void seat_doom(struct seat *seat);
/* Whether the calling thread has a CPU to spin on that is no worker's. May move it to one. */
bool seat_may_spin(struct seat *seat);

/* keeper.c */

int keeper_open(stint_invoker *invoker);
/* Under the lock. Ends the worker. */
void keeper_take(stint_invoker *invoker, struct remote *ended);
void keeper_close(stint_invoker *invoker);

/* callee.c */

struct callee *callee_find(const stint_invoker *invoker, const char *name);
void callees_free(stint_invoker *invoker);
/* Takes it over, unless the name is taken. */
int callee_add(stint_invoker *invoker, struct callee *callee);
/* Makes a callee of a name that a worker has found, unless another thread was quicker. */
int callee_learn(stint_invoker *invoker, const char *name, struct callee **ret);
size_t callee_unloaded(stint_invoker *invoker, size_t index);
int callee_object_fd(const struct callee *callee);

/* errand.c */

/* Checks the caller's struct, and copies it. */
int errand_import(const struct stint_invocation *theirs, struct stint_invocation *ret);
int errand_run(stint_invoker *invoker, struct errand *errand, struct stint_result *result);
/* Under the lock. Ends it from another thread, along with the worker that it may have. */
void errand_abandon(stint_invoker *invoker, struct errand *errand);
/* Loads a new callee in one worker, and lists it if that succeeds. */
int errand_load(stint_invoker *invoker, struct callee *callee);

/* exchange.c */

/*
 * These give 0 to go on, a negative errno if the call cannot be made, or 1 if it has its verdict.
 * They need a filled seat.
 */
int exchange_bind(stint_invoker *invoker, struct errand *errand, const struct callee *callee,
		  struct binding *ret, struct stint_result *result);
int exchange_call(stint_invoker *invoker, struct errand *errand, struct stint_result *result);

int exchange_remember(struct remote *remote, const struct callee *callee, struct binding binding);

/* series.c */

/* The longest that a worker goes on starting the turns of one series. */
#define SERIES_WINDOW (500 * STINT_USEC)

/* Puts as many followers as suit one question in the mailbox. */
void series_offer(struct errand *errand);
/* Finds how many turns have passed, and takes their outputs. Gives false if that is spoilt. */
bool series_take_passed(struct errand *errand);
/* Takes the output of the turn at `passed`. */
void series_take_output(struct errand *errand, size_t size);

/* local.c */

int local_set_up(void);
int local_call(struct errand *errand, struct stint_result *result);

/* result.c */

void result_init(struct stint_result *result);
/* Gives 1, or -ENOMEM. */
int result_decide(struct stint_result *result, enum stint_verdict verdict, const char *format, ...)
	PRINTF_LIKE(3, 4);

/* pending.c */

void pendings_close(stint_invoker *invoker);
