/*
 * stintd. A *line* is a client's connection. A *booking* is the job that came over one, and a
 * *grant* is the cores that it runs on. Everything belongs to a tenant, which is a uid.
 */
#pragma once

#include "cgroup/nest.h"
#include "daemon/config.h"
#include "host/placement.h"
#include "model/service.h"
#include "supervisor/run.h"

/* How often deadlines, places and idleness are looked at, while there is anything to look at. */
#define TICK (100 * STINT_MSEC)
/* Jobs with no placement option that share one core. More would stretch them all too far. */
#define SHARERS_MAX 8
#define CONDEMNED_MAX 64

struct credentials {
	struct ucred peer;
	gid_t *groups; /* the supplementary ones, and then the primary */
	size_t group_count;
};

/* Of the daemon's time. They are apart, so that polling cannot cost a tenant its jobs. */
enum account {
	ACCOUNT_STATUS,
	ACCOUNT_OTHER,
	ACCOUNTS,
};

struct tenant {
	struct daemon *daemon;
	LIST_ENTRY(tenant) link;
	uid_t uid;

	/* The outer has the memory quota, and the inits. The inner has the pids quota, and the
	 * boxes. */
	struct nest outer, inner;
	struct group lodging;
	uint64_t limited_bytes; /* this and the next: what those hold now */
	uint32_t limited_pids;
	struct estate estate;

	LIST_HEAD(, line) lines;
	TAILQ_HEAD(bookings, booking) queue, running;
	size_t line_count, queue_length, question_bytes, answer_bytes;
	uint64_t last_number, last_active_ns;
	size_t checkers_due;
	uint64_t in_debt_until_ns[ACCOUNTS]; /* for questions that brought no job */
	uint64_t arriving; /* the number of the job that has not had to wait yet, or 0 */

	/* Its grants, and what they add up to. */
	LIST_HEAD(, grant) grants;
	uint32_t cores, boxes;
	uint64_t memory_bytes;
	uint64_t last_grant_ns;
};

struct line {
	struct tenant *tenant;
	LIST_ENTRY(line) link;
	struct source source;
	struct credentials credentials;
	/* With no default left in it. A tenant's processes may differ in their groups, and so in
	 * this. */
	struct quota quota;
	struct buffer question;
	size_t answer_bytes;
	uint64_t cost_ns;    /* of the daemon's time, for the question so far */
	uint64_t hang_up_ns; /* 0 once the question is whole */
	struct booking *booking;
};

struct grant {
	struct tenant *tenant;
	LIST_ENTRY(grant) link;
	cpu_set_t cores;
	struct site site;
	bool owns;
	pid_t patient_for; /* the client, if its job is a patient one; else -1 */
	uint32_t boxes;
	uint64_t memory_bytes;
	cpu_set_t gpus;
	uint64_t seat; /* of the workers that share it, or 0 */
	uint64_t since_ns;
	unsigned users;
	uint64_t newest_user;
	/* With no user, it may be kept for a seat's next worker, or for an init that is ending. */
	uint64_t kept_until_ns;
	struct source init; /* that init's pidfd, or -1 */
};

struct booking {
	struct line *line;
	struct tenant *tenant;
	const struct quota *quota; /* the line's */
	TAILQ_ENTRY(booking) link; /* in the tenant's queue until it has a grant */
	uint64_t number;
	struct request *request;
	struct run *run;
	struct placement placement;
	cpu_set_t gpus; /* the numbers of those whose nodes it gets */
	struct grant *grant;
	bool accompanies; /* it starts at once, beside a running job */
	cpu_set_t beside; /* that job's cores */
	bool follows;     /* it is the checker of a job that has just ended */
	bool overdue;
	uint64_t told_place;
	uint64_t give_up_ns;
};

/* A physical core, which never has two tenants. */
struct core {
	struct tenant *tenant; /* NULL while it is idle */
	uint32_t grants;
	uint32_t owners;
	uint32_t ending_inits;
	const struct grant *founder; /* the first since it was idle, while that lasts */
};

struct daemon {
	struct yard yard;
	struct config *config;
	struct buffer abilities; /* packed, for `stint host` */
	struct topology topology;
	struct caller own;
	cpu_set_t cpus;      /* for jobs */
	uint32_t core_count; /* of those */
	cpu_set_t workshop;  /* where the daemon and the boxes that it prepares run now */
	struct nest partition;
	bool reserved; /* the kernel keeps other processes off the job CPUs */

	struct source listener;
	bool deaf; /* out of descriptors, until the next tick */
	bool draining;
	LIST_HEAD(, tenant) tenants;
	size_t tenant_count;
	struct tenant **turns;            /* room for them all, for the arbiter */
	int condemned[CONDEMNED_MAX + 1]; /* connections that hold descriptors */
	size_t condemned_count;
	struct buffer undertakers; /* pids */

	TAILQ_HEAD(, run) spent; /* answered, and not yet cleared away */
	uint64_t chores_ns;      /* when that is due, if there are any */

	bool must_arbitrate, awaits_deaths;
	bool contended;    /* a job waits for what is not its own tenant's */
	cpu_set_t awaited; /* the cores that are draining for jobs that wait */
	struct core cores[CPU_SETSIZE];
	cpu_set_t gpus_held;
};

/* peer.c */

int peer_identify(int connection, struct credentials *ret);
/* Refuses an id of which one user has thousands. */
int peer_check_uid(uid_t uid);
/* Completes a plan with the peer's identity and namespaces. */
int peer_visit(const struct credentials *credentials, struct plan *plan);

/* tenant.c */

/* NULL if memory ran out. */
struct tenant *tenant_new(struct daemon *daemon, uid_t uid);
struct tenant *tenant_find(const struct daemon *daemon, uid_t uid);
struct quota tenant_quota(const struct daemon *daemon, const struct credentials *who);
/* Makes its cgroups, or brings their limits up to this quota. */
int tenant_house(struct tenant *tenant, const struct quota *quota);
/* Gives up what it has not used for a while, or all. Gives whether anything is left. */
bool tenant_tidy(struct tenant *tenant, bool all);
void tenant_free(struct tenant *tenant);

/* line.c */

/* `data` is the daemon. */
void lines_accept(void *data);
/* Sends what the client may miss. Gives whether it did. */
bool line_tell(const struct line *line, enum service_message type, uint64_t value,
	       bool unless_unread);
/* Each ends the line's question, and leaves the line there. The second sends the current error. */
void line_answer(struct line *line, enum service_message type, const struct buffer *body);
void line_refuse(struct line *line, int error);
/* Closes the lines that have been silent too long, or all that have no booking. */
void lines_tidy(struct tenant *tenant, bool all);

/* undertaker.c */

/* Closes a connection, now or at the next undertakers_tidy. */
void undertaker_hang_up(struct daemon *daemon, int connection);
/* Gives whether it must be called again. */
bool undertakers_tidy(struct daemon *daemon);

/* admission.c */

/* Refuses what the quota can never give, and plans the placement. */
int admission_check(struct booking *booking);

/* booking.c */

/* Takes over the line's question. Answers the line, now or later. */
void booking_open(struct line *line, size_t offset);
/* Once it has a grant. */
void booking_launch(struct booking *booking);
void booking_cancel(struct booking *booking);
/* Refuses the waiting jobs that no longer fit, or all while draining. */
void bookings_review(struct tenant *tenant);
void bookings_tick(struct tenant *tenant);

/* grant.c */

/* The grant of other workers of its seat, or NULL. */
struct grant *grant_of_seat(const struct booking *booking);
/* How many count against the quota. A program counts for its interactor until that comes. */
uint32_t grant_boxes(const struct booking *booking);
/* Gives it these cores, or a share in this seat's grant, and moves it out of the queue. */
int grant_give(struct booking *booking, const cpu_set_t *cores);
void grant_join(struct booking *booking, struct grant *grant);
/*
 * A worker that was not told to end is about to be replaced, so its grant stays for a moment. So
 * does one whose box may have left many files, until its init has freed them.
 */
void grant_leave(struct booking *booking, const struct stint_report *report);
/* Ends such grants when their moment has passed, or all. */
void grants_expire(struct tenant *tenant, bool all);
/* Moves the daemon off the jobs' cores, or if there is no other, to these. Gives whether there is.
 */
bool grants_keep_off(struct daemon *daemon, const cpu_set_t *last_resort);

/* chores.c */

/* As an estate's retire_later. */
void chores_add(struct run *run, void *tenant);
/* When a job has just been launched, and so waits for nothing. */
void chores_hasten(struct daemon *daemon);
/* Does one, if they are due. Gives when to call it again. */
uint64_t chores_do(struct daemon *daemon);

/* arbiter.c */

/* Launches every job whose turn it is. */
void arbiter_run(struct daemon *daemon);
/* Of the job that has so many of its tenant's before it. The first place is 1. */
uint64_t arbiter_place(const struct tenant *tenant, size_t before);

/* status.c */

void status_answer(struct line *line);
void status_cancel(struct line *line, struct reader *question);
/* With a negative errno there is no report, and the current error says why. */
void status_audit(const struct booking *booking, int result, const struct stint_report *report);
