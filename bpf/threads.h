/* SPDX-License-Identifier: MIT OR GPL-2.0-only */
/* What a box's threads do while they have no seat. */
#pragma once

#include "seats.h"

#define NO_CPU ((__u32)-1)

enum thread_state {
	THREAD_RUNNING,
	THREAD_WAITING,
	THREAD_BLOCKED, /* or woken since, which shows when it next runs */
};

struct thread {
	__s64 since;
	__s64 runtime; /* this and the next: the scheduler's counts when it last lost a seat */
	__s64 delay;
	enum thread_state state;
	__u32 cpu; /* where it last ran */
};

struct {
	__uint(type, BPF_MAP_TYPE_TASK_STORAGE);
	__uint(map_flags, BPF_F_NO_PREALLOC);
	__type(key, int);
	__type(value, struct thread);
} threads SEC(".maps");

static __always_inline struct thread *thread_of(struct task_struct *task)
{
	return bpf_task_storage_get(&threads, task, NULL, 0);
}

static __always_inline void thread_become(struct thread *thread, struct watch_slot *box,
					  enum thread_state state, __s64 now)
{
	__s64 spent = max(box_clock(box, now) - thread->since, 0);

	if (thread->state == THREAD_WAITING) {
		__sync_fetch_and_add(&box->waiting, spent);
		__sync_fetch_and_add(&box->queued, -1);
	} else if (thread->state == THREAD_BLOCKED) {
		__sync_fetch_and_add(&box->blocked, spent);
	}
	if (state == THREAD_WAITING && __sync_fetch_and_add(&box->queued, 1) == 0)
		box->wanted_since = now;
	thread->state = state;
	thread->since = now;
}

static __always_inline bool delay_is_counted(const struct task_struct *task)
{
	return bpf_core_field_exists(task->sched_info) && bpf_core_field_exists(task->se.cfs_rq);
}

/*
 * Dates the wake-up of a thread that is about to run, from the scheduler's count of its time in
 * run queues. A hook on wake-ups would nearly double what other programs pay.
 */
static __always_inline void thread_woke(struct thread *thread, const struct task_struct *task,
					struct watch_slot *box, __s64 now)
{
	__s64 waited, woke;

	if (!delay_is_counted(task)) {
		box->missed = true;
		return;
	}
	waited = task->sched_info.run_delay - thread->delay;
	if (task->sched_info.last_queued)
		waited += task->se.cfs_rq->rq->clock - task->sched_info.last_queued;
	woke = max(now - max(waited, 0), thread->since);
	thread_become(thread, box, THREAD_WAITING, woke);
	if (woke < box->wanted_since)
		box->wanted_since = woke;
}

/* A thread with no CPU waits for its first. */
static __always_inline void thread_born(struct task_struct *task, struct watch_slot *box, __u32 cpu,
					__s64 now)
{
	struct thread *thread =
		bpf_task_storage_get(&threads, task, NULL, BPF_LOCAL_STORAGE_GET_F_CREATE);

	__sync_fetch_and_add(&box->threads, 1);
	if (!thread) {
		box->missed = true;
		return;
	}
	*thread = (struct thread){.since = now,
				  .runtime = task->se.sum_exec_runtime,
				  .state = THREAD_RUNNING,
				  .cpu = cpu};
	if (cpu == NO_CPU)
		thread_become(thread, box, THREAD_WAITING, now);
}

/* The kernel may skip a hook. If it skipped a switch to this thread, the thread ran unbooked. */
static __noinline void thread_catch_up(struct task_struct *task, struct watch_slot *box, __s64 now)
{
	struct thread *thread = thread_of(task);
	__s64 unseen;

	if (!thread || thread->state == THREAD_RUNNING)
		return;
	unseen = task->se.sum_exec_runtime - thread->runtime;
	thread->runtime += unseen;
	if (unseen > 0 && box_clock(box, now) > thread->since) {
		__sync_fetch_and_add(&box->cpu, unseen);
		thread->since += unseen;
	}
}

/* How long others have had this CPU while the box waited. Gives each stretch once. */
static __always_inline __s64 take_foreign(struct seat *seat, const struct watch_slot *box,
					  __s64 now)
{
	__s64 from, *held_until;

	if (!seat || seat->idle || seat->cgroup_id == box->cgroup_id)
		return 0;
	held_until = seat_trace(seat, box);
	from = max(box->wanted_since, max(seat->idle_until, *held_until));
	*held_until = now;
	return max(box_clock(box, now) - from, 0);
}

static __always_inline void thread_switch_in(struct task_struct *task, struct watch_slot *box,
					     struct seat *seat, __u32 cpu, __s64 now)
{
	struct thread *thread = thread_of(task);
	__s64 foreign;

	if (!thread)
		return;
	if (thread->state == THREAD_BLOCKED)
		thread_woke(thread, task, box, now);
	foreign = take_foreign(seat, box, now);
	if (thread->cpu != cpu && thread->cpu != NO_CPU) {
		/* It may have waited where it came from. */
		foreign = max(foreign, take_foreign(seat_at(thread->cpu), box, now));
		if (!box->end)
			__sync_fetch_and_add(&box->migrations, 1);
	}
	if (foreign && thread->state == THREAD_WAITING)
		__sync_fetch_and_add(&box->foreign, foreign);
	thread_become(thread, box, THREAD_RUNNING, now);
	thread->cpu = cpu;
}

static __always_inline void thread_switch_out(struct task_struct *task, struct watch_slot *box,
					      bool runnable, __s64 now)
{
	struct thread *thread = thread_of(task);

	if (thread) {
		thread_become(thread, box, runnable ? THREAD_WAITING : THREAD_BLOCKED, now);
		thread->runtime = task->se.sum_exec_runtime;
		if (delay_is_counted(task))
			thread->delay = task->sched_info.run_delay;
	}
	if (box->end)
		return;
	__sync_fetch_and_add(&box->switches, 1);
	if (runnable)
		__sync_fetch_and_add(&box->preemptions, 1);
}
