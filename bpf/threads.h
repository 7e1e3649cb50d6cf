/* SPDX-License-Identifier: MIT OR GPL-2.0-only */
/* What a box's threads do while they have no seat. */
#pragma once

#include "lives.h"
#include "seats.h"

/* Books the time in its present state. */
static __always_inline void thread_spend(struct thread *thread, struct watch_slot *box, __s64 now)
{
	__s64 spent = max(box_clock(box, now) - thread->since, 0);
	struct account *account = &thread->entry.account;

	if (thread->state == THREAD_RUNNING) {
		account->held += spent;
	} else if (thread->state == THREAD_WAITING) {
		account->waiting += spent;
		__sync_fetch_and_add(&box->waiting, spent);
	} else {
		if (thread->state == THREAD_IN_IO)
			account->io += spent;
		else
			account->sleeping += spent;
		__sync_fetch_and_add(&box->blocked, spent);
	}
	thread->since = now;
}

static __always_inline void thread_become(struct thread *thread, struct watch_slot *box,
					  enum thread_state state, __s64 now)
{
	thread_spend(thread, box, now);
	if (thread->state == THREAD_WAITING)
		__sync_fetch_and_add(&box->queued, -1);
	if (state == THREAD_WAITING && __sync_fetch_and_add(&box->queued, 1) == 0)
		box->wanted_since = now;
	thread->state = state;
}

static __always_inline bool delay_is_counted(const struct task_struct *task)
{
	return bpf_core_field_exists(task->sched_info) && bpf_core_field_exists(task->se.cfs_rq);
}

/*
 * Dates the wake-up of a thread that is about to run, from the scheduler's count of its time in
 * run queues. A hook on wake-ups would nearly double what other programs pay. Its wait is over
 * already, so it is not counted among the `queued`.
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
	thread_spend(thread, box, woke);
	thread->state = THREAD_WAITING;
	if (!box->queued || woke < box->wanted_since)
		box->wanted_since = woke;
}

/* The first has no creator. Any other waits for its first CPU. */
static __always_inline void thread_born(void *context, struct task_struct *task,
					struct watch_slot *box, const struct thread *creator,
					__u32 cpu, __s64 now)
{
	struct thread *thread =
		bpf_task_storage_get(&threads, task, NULL, BPF_LOCAL_STORAGE_GET_F_CREATE);
	const __u32 number = __sync_fetch_and_add(&box->born, 1);

	__sync_fetch_and_add(&box->threads, 1);
	if (!thread) {
		box->missed = true;
		return;
	}
	thread->since = now;
	thread->entry.born = box_clock(box, now);
	thread->runtime = task->se.sum_exec_runtime;
	thread->cpu = cpu;
	thread->turn = (struct event_turn){{now, number, EVENT_TURN}, now, now, now};
	thread->minor_faults = task->min_flt;
	thread->major_faults = task->maj_flt;
	thread->entry.leader = creator && task->pid != task->tgid ? creator->entry.leader : number;
	thread->entry.pid = pid_at(task, box->pid_level);
	thread->entry.tid = tid_at(task, box->pid_level);
	thread->entry.parent = pid_at(task->real_parent, box->pid_level);
	if (cpu == NO_CPU)
		thread_become(thread, box, THREAD_WAITING, now);
	tell_life(context, box, thread, task, EVENT_BIRTH,
		  creator ? creator->turn.head.thread : number, now);
}

/* The kernel may skip a hook. If it skipped a switch to this thread, the thread ran unbooked. */
static __noinline void thread_catch_up(struct thread *thread, const struct task_struct *task,
				       struct watch_slot *box, __s64 now)
{
	__s64 unseen;

	if (thread->state == THREAD_RUNNING)
		return;
	unseen = task->se.sum_exec_runtime - thread->runtime;
	thread->runtime += unseen;
	thread->turn.began = max(now - max(unseen, 0), thread->since);
	thread->turn.woke = thread->state == THREAD_WAITING ? thread->since : thread->turn.began;
	if (unseen > 0 && box_clock(box, now) > thread->since) {
		__sync_fetch_and_add(&box->cpu, unseen);
		thread->since += unseen;
		thread->entry.account.held += unseen;
		thread->entry.account.ran += unseen;
	}
}

/* Books the time of the task that is on this CPU. */
static __always_inline void thread_book(struct thread *thread, struct task_struct *task,
					struct watch_slot *box, struct seat *seat, bool at_switch,
					__s64 now)
{
	if (seat_holds(seat, box, task)) {
		seat_book(seat, box, task, at_switch, now);
		if (thread)
			thread->entry.account.ran += seat->ran;
		seat->ran = 0;
	} else if (thread) {
		thread_catch_up(thread, task, box, now);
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
	bool queued;

	if (!thread)
		return;
	queued = thread->state == THREAD_WAITING;
	if (thread->state >= THREAD_SLEEPING)
		thread_woke(thread, task, box, now);
	foreign = thread->turn.foreign = take_foreign(seat, box, now);
	if (thread->cpu != cpu && thread->cpu != NO_CPU) {
		/* It may have waited where it came from. */
		foreign = max(foreign, take_foreign(seat_at(thread->cpu), box, now));
		if (!box->end) {
			__sync_fetch_and_add(&box->migrations, 1);
			thread->entry.account.migrations++;
		}
	}
	if (foreign && thread->state == THREAD_WAITING)
		__sync_fetch_and_add(&box->foreign, foreign);
	if (thread->state == THREAD_WAITING && !box->end)
		note_latency(&thread->entry.account, max(now - thread->since, 0));
	thread->turn.woke = thread->since;
	thread->turn.began = now;
	thread_spend(thread, box, now);
	if (queued)
		__sync_fetch_and_add(&box->queued, -1);
	thread->state = THREAD_RUNNING;
	thread->cpu = cpu;
}

static __always_inline void thread_switch_out(void *context, struct task_struct *task,
					      struct watch_slot *box, struct seat *seat,
					      bool runnable, __s64 now)
{
	struct thread *thread = thread_of(task);
	const bool counts = !box->end;
	bool in_io;

	thread_book(thread, task, box, seat, true, now);
	if (counts)
		__sync_fetch_and_add(&box->switches, 1);
	if (counts && runnable)
		__sync_fetch_and_add(&box->preemptions, 1);
	if (!thread)
		return;
	tell_turn(context, box, thread, now);
	/* NOLINTNEXTLINE(clang-analyzer-core.uninitialized.Assign): inside libbpf's macro */
	thread->turn.head.flag = in_io = !runnable && BPF_CORE_READ_BITFIELD(task, in_iowait);
	thread_become(thread, box,
		      runnable ? THREAD_WAITING
		      : in_io  ? THREAD_IN_IO
			       : THREAD_SLEEPING,
		      now);
	thread->runtime = task->se.sum_exec_runtime;
	if (delay_is_counted(task))
		thread->delay = task->sched_info.run_delay;
	thread->entry.account.switches += counts;
	thread->entry.account.preemptions += counts && runnable;
	if (thread->exited)
		ledger_amend(box, thread, now);
}

static __always_inline void thread_exit(void *context, struct task_struct *task,
					struct watch_slot *box, struct seat *seat, __s64 now)
{
	struct thread *thread = thread_of(task);

	thread_book(thread, task, box, seat, false, now);
	if (thread) {
		tell_turn(context, box, thread, now);
		tell_life(context, box, thread, task, EVENT_EXIT, 0, now);
		thread_spend(thread, box, now);
		ledger_enter(box, thread, task, now);
	}
	__sync_fetch_and_add(&box->threads, -1);
}
