/* A box's first process. It builds the sandbox, starts the program, and ends it at a limit. */
#pragma once

#include "box/page.h"
#include "box/relay.h"
#include "model/filter.h"
#include "observe/counters.h"
#include "sandbox/mounts.h"

/* In a new child of the supervisor, which has blocked every signal. */
_Noreturn void init_main(const struct blueprint *blueprint, const struct group *lodging,
			 struct page *page, int channel);

/* The rest is shared by init's own files. A descriptor that is not in use is -1. */

/* Init's part in a worker's calls. */
struct referee {
	struct control *control; /* NULL for a program that is no worker */
	const struct mailbox *mailbox;
	int ring, notice;
	int answered; /* until the worker is ready */
	uint64_t setup_deadline;
	uint64_t idle_state, idle_since; /* as of the requests to yield */
};

struct init {
	struct blueprint blueprint;
	struct page *page;
	struct group group;
	struct filter filter;
	struct relays relays;
	struct mounts mounts;
	struct referee referee;
	struct counters counters;

	int channel;            /* to the supervisor; -1 once that has gone */
	int client;             /* a tenant's connection to stintd */
	int proc;               /* the supervisor's /proc, until the view is built */
	int link, program_link; /* the ends of a channel to the program's process */
	int listener;
	int children; /* readable when one has ended */
	int timer;
	int scratch;
	int recorder; /* a channel to it */
	int own_io;   /* /proc/self/io */

	pid_t program; /* 0 unless it is there to be reaped */
	bool real_time;
	int64_t setup_cpu_ns, setup_written, sampled_cpu_ns;
	uint64_t sample_at, sample_interval, idle_samples;
};

/* patrol.c */

/* Gets ready for patrol. Call it just before the program is let go. */
int patrol_begin(struct init *init);
/* Returns when the outcome has an ending. The program may still be running. */
int patrol(struct init *init);
/* Gives the outcome this ending, unless it has one. */
void patrol_end(struct init *init, enum ending ending);
/* Waits until the program's output has been passed on, or may be given up. */
int patrol_drain(struct init *init);

int patrol_set_timer(const struct init *init, uint64_t at);
/* Makes init run before anything else on these CPUs, where that is allowed. */
void patrol_preempt(struct init *init, const cpu_set_t *cpus);

/* referee.c */

/* Takes from the descriptors those that only init may have. */
int referee_open(struct init *init, int fds[CALL_FDS]);
int referee_on_ready(struct init *init);
int referee_on_ring(struct init *init);
int referee_on_timer(struct init *init);
void referee_on_yield(struct init *init);
/* Tells the caller that the worker takes no more calls. */
void referee_close(struct init *init);

/* recording.c. Both do nothing for a run that is not recorded. */

int recording_begin(struct init *init, int fds[LAUNCH_FDS]);
/* After figures_gather. Returns when the files are written, or the supervisor gives up on them. */
int recording_finish(struct init *init);

/* members.c */

/* Collects the children that have ended. Gives whether any are left. */
int members_reap(struct init *init);
/* Sends them all SIGKILL, without waiting. */
int members_doom(const struct init *init);
int members_move(struct init *init, const cpu_set_t *cpus);
/* Collecting thousands of processes is no work for a real-time task, so init stops being one. */
void members_stand_down(struct init *init);
/* Returns when the box has no process but init. */
int members_kill(struct init *init);

/* figures.c */

/* The figures that the kernel keeps no peak of. */
void figures_sample(struct init *init);
/* Bytes that init and the processes that it has reaped wrote to anything. */
int64_t figures_written(const struct init *init);
/* When the box is empty. */
void figures_gather(struct init *init);
