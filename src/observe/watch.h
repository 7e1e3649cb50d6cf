/* The BPF programs that time boxes, keep their accounts and end them, seen from user space. */
#pragma once

#include <stint/report.h>

#include "base/cpus.h"
#include "ending.h"

struct watch;
/* One box's state, in a shared mapping. A child of the process that opened the watch can use it. */
struct watch_slot;

struct watch_result {
	uint64_t ended_ns;
	/*
	 * The tree's, from the exec to the end. STINT_UNKNOWN if there was no exec, or if a thread
	 * left the cgroup or joined it.
	 */
	int64_t cpu_ns;
	struct stint_sched sched;
	uint64_t lost_events, lost_samples; /* on the way to its recorder */
};

/* Loads the programs through the helper unless they are pinned. A failure says why, and the fix. */
int watch_open(struct watch **ret);
void watch_close(struct watch *watch);
/* Detaches and unpins every build's programs. -EBUSY while a supervisor has them open. */
int watch_unload(void);

/* Before the cgroup has a member. -EEXIST: the id collides with a live box's; use a new cgroup. */
int watch_claim(struct watch *watch, uint64_t cgroup_id, struct watch_slot **ret);
/* Once, when the cgroup is empty: adds the threads and the processes to a report that has its
 * start. */
int watch_take_lives(struct watch *watch, struct watch_slot *slot, struct stint_report *report);
/* When the cgroup is empty. */
void watch_release(struct watch *watch, struct watch_slot *slot);

/* The rest makes no system call. */

/* The first exec in the cgroup after this starts the clock. A limit of 0 is none. */
void watch_arm(struct watch_slot *slot, uint64_t time_ns, uint64_t cpu_time_ns,
	       const cpu_set_t *cpus);
/* Before that: has events sent to the rings of the box's recorder. */
void watch_record(struct watch_slot *slot, bool trace, bool profile, bool own_pids);
/* 0 before the exec. */
uint64_t watch_started_ns(const struct watch_slot *slot);
/* Ends the run now unless it has ended. Gives the ending that stands; WATCH_RUNNING only asks. */
enum watch_end watch_end(struct watch_slot *slot, enum watch_end why);
/* What has been booked so far, which is all but the time of members that are on a CPU now. */
void watch_peek(const struct watch_slot *slot, struct stint_sched *ret);
/* When the cgroup is empty. */
void watch_read(const struct watch_slot *slot, struct watch_result *ret);
