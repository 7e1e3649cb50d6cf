/* A box's first process. It builds the sandbox, starts the program, and ends it at a limit. */
#pragma once

#include "box/page.h"
#include "box/relay.h"
#include "model/filter.h"
#include "sandbox/mounts.h"

/* In a new child of the supervisor, which has blocked every signal. */
_Noreturn void init_main(const struct blueprint *blueprint, struct page *page, int channel);

/* The rest is shared by init's own files. A descriptor that is not in use is -1. */

struct init {
	struct blueprint blueprint;
	struct page *page;
	struct group group;
	struct filter filter;
	struct relays relays;
	struct mounts mounts;

	int channel;            /* to the supervisor; -1 once that has gone */
	int link, program_link; /* the ends of a channel to the program's process */
	int listener;
	int children; /* readable when one has ended */
	int timer;
	int scratch;
	int own_io; /* /proc/self/io */

	pid_t program; /* 0 unless it is there to be reaped */
	bool real_time;
	int64_t setup_cpu_ns, setup_written;
	uint64_t sample_at, sample_interval;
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

/* members.c */

/* Collects the children that have ended. Gives whether any are left. */
int members_reap(struct init *init);
/* Returns when the box has no process but init. */
int members_kill(struct init *init);

/* figures.c */

/* The figures that the kernel keeps no peak of. */
void figures_sample(struct init *init);
/* Bytes that init and the processes that it has reaped wrote to anything. */
int64_t figures_written(const struct init *init);
/* When the box is empty. */
void figures_gather(struct init *init);
