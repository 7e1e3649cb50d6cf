/* A box as its supervisor holds it: init, the cgroup, and the page between them. */
#pragma once

#include "base/loop.h"
#include "box/page.h"

#define USED_NETWORKS_MAX 64

/* What boxes are made with. */
struct yard {
	int loop;
	struct cgroups *cgroups;
	struct watch *watch; /* NULL without BPF */
	struct kept_error no_watch;
	const struct group *lodging;   /* where inits are charged; NULL for the supervisor's */
	size_t box_count, dying_count; /* the first has the second too */

	bool recycles;
	struct network used_networks[USED_NETWORKS_MAX];
	size_t used_count;
};

/* Fills in the cgroups and the watch. Call it before making any child that stays. */
int yard_open(struct yard *yard);
/* Also after a failure. */
void yard_close(struct yard *yard);

/* Stops recycling. */
void yard_drop_networks(struct yard *yard);

struct box {
	struct yard *yard;
	struct page *page;
	pid_t init;
	pid_t recorder; /* 0 without one */
	struct group group;
	struct watch_slot *slot;
	/* Whoever holds the box sets `ready`, which is called when init has something to say. */
	struct source channel;
	struct source exit;
	bool empty;
	bool of_tenant;     /* whose processes can be stuck for as long as the tenant likes */
	int scratch;        /* after box_collect, if the launch asked for it; else -1 */
	struct frame frame; /* after box_collect, if it had one */
};

/*
 * Init then builds the sandbox while the caller goes on: on these CPUs, unless there are none.
 * With a frame, even a missing one, the box has one to pass on in the end. No other may use it
 * meanwhile.
 */
int box_new(struct yard *yard, const struct blueprint *blueprint, const struct frame *frame,
	    const cpu_set_t *cpus, struct box **ret);

/* Makes the cgroup, and has the program's process wait in it. The box holds no core yet. */
int box_populate(struct box *box, const struct terms *terms, const struct buffer *filter,
		 const cpu_set_t *cpus, const cpu_set_t *nodes);

/* The request's descriptors, at their places in a BOX_LAUNCH. */
void box_list_fds(const struct request *request, int fds[LAUNCH_FDS]);

/* Fills in the launch's strings, from the path and the request. */
int box_launch(struct box *box, const struct launch *launch, const char *path,
	       const struct request *request);

void box_cancel(struct box *box);
void box_signal(struct box *box, int number);
void box_ask_to_yield(struct box *box);
/* For a box whose init does not answer. */
void box_kill(struct box *box);

/* When the channel is ready. Gives 1 for BOX_SUSPENDED, and 0 at the end. After a failure, only the
 * page's exec_ns and error mean anything. */
int box_collect(struct box *box);

/* Ends the box, and removes it while the loop runs. Takes NULL. */
void box_discard(struct box *box);
