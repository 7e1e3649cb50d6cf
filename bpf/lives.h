/* SPDX-License-Identifier: MIT OR GPL-2.0-only */
/* What is kept of each thread: its entry in the ledger, and its events for a recorder. */
#pragma once

#include "boxes.h"
#include "ledger.h"

#define NO_CPU ((__u32)-1)

enum thread_state {
	THREAD_RUNNING,
	THREAD_WAITING,
	THREAD_SLEEPING, /* this and the next: or woken since, which shows when it next runs */
	THREAD_IN_IO,
};

struct thread {
	__s64 since;
	__s64 runtime; /* this and the next: the scheduler's counts when it last lost a seat */
	__s64 delay;
	enum thread_state state;
	__u32 cpu;                        /* where it last ran */
	struct event_turn turn;           /* so far; its head has the thread's number */
	__s64 minor_faults, major_faults; /* the kernel's counts at its birth */
	bool exited;
	struct ledger_entry entry;
};

struct {
	__uint(type, BPF_MAP_TYPE_TASK_STORAGE);
	__uint(map_flags, BPF_F_NO_PREALLOC);
	__type(key, int);
	__type(value, struct thread);
} threads SEC(".maps");

struct {
	__uint(type, BPF_MAP_TYPE_HASH);
	__uint(map_flags, BPF_F_NO_PREALLOC);
	__uint(max_entries, LEDGER_ENTRIES);
	__type(key, struct ledger_key);
	__type(value, struct ledger_entry);
} ledger SEC(".maps");

/* The loader sets the size. */
struct {
	__uint(type, BPF_MAP_TYPE_PERF_EVENT_ARRAY);
	__type(key, __u32);
	__type(value, __u32);
} rings SEC(".maps");

const volatile __u32 possible_cpus;
static const struct ledger_entry blank_entry;

static __always_inline struct thread *thread_of(struct task_struct *task)
{
	return bpf_task_storage_get(&threads, task, NULL, 0);
}

static __always_inline bool emit(void *context, const struct watch_slot *box, void *event,
				 __u64 size)
{
	__u32 ring = slot_index(box->cgroup_id) * possible_cpus + bpf_get_smp_processor_id();

	return bpf_perf_event_output(context, &rings, ring, event, size) == 0;
}

static __always_inline void tell_life(void *context, struct watch_slot *box,
				      const struct thread *thread, const struct task_struct *task,
				      enum event_kind kind, __u32 creator, __s64 now)
{
	struct event_life event = {{now, thread->turn.head.thread, kind},
				   creator,
				   thread->entry.leader,
				   thread->entry.pid,
				   thread->entry.tid};

	if (!box->recorded)
		return;
	bpf_probe_read_kernel(event.name, sizeof event.name, task->comm);
	if (!emit(context, box, &event, sizeof event))
		__sync_fetch_and_add(&box->lost_events, 1);
}

static __always_inline void tell_turn(void *context, struct watch_slot *box, struct thread *thread,
				      __s64 now)
{
	struct event_turn *turn = &thread->turn;

	if (!(box->recorded & RECORD_TRACE))
		return;
	turn->head.at = now;
	if (!emit(context, box, turn, sizeof *turn))
		__sync_fetch_and_add(&box->lost_events, 1);
	turn->slept = turn->woke = turn->began = now;
	turn->foreign = 0;
}

static __always_inline void note_latency(struct account *account, __u64 ns)
{
	__u64 us = ns / 1000;
	__u32 bucket = 0;

	for (int shift = 16; shift > 0; shift /= 2)
		if (us >> shift) {
			us >>= shift;
			bucket += shift;
		}
	bucket += us > 0;
	barrier_var(bucket);
	account->latency[bucket < LATENCY_BUCKETS ? bucket : LATENCY_BUCKETS - 1]++;
}

static __always_inline struct ledger_key ledger_key(const struct watch_slot *box,
						    const struct thread *thread)
{
	return (struct ledger_key){slot_index(box->cgroup_id),
				   min(thread->turn.head.thread, LEDGER_THREADS)};
}

/* Leaves zeros, so that what comes later can be moved too. */
static __always_inline void account_move(struct account *to, struct account *from)
{
	__s64 *sums = (__s64 *)to, *parts = (__s64 *)from;

	for (__u32 i = 0; i < sizeof *to / sizeof *sums; i++) {
		__sync_fetch_and_add(&sums[i], parts[i]);
		parts[i] = 0;
	}
}

/* At a switch after the exit. Freeing its memory can be a good part of a short life. */
static __noinline void ledger_amend(const struct watch_slot *box, struct thread *thread, __s64 now)
{
	const struct ledger_key key = ledger_key(box, thread);
	struct ledger_entry *entry = bpf_map_lookup_elem(&ledger, &key);

	thread->entry.died = box_clock(box, now);
	if (entry && key.thread == LEDGER_THREADS)
		account_move(&entry->account, &thread->entry.account);
	else if (entry && entry->died < thread->entry.died)
		*entry = thread->entry;
}

/* At the exit, since the accounts may be read before the thread's last switch. */
static __always_inline void ledger_enter(const struct watch_slot *box, struct thread *thread,
					 const struct task_struct *task, __s64 now)
{
	const struct ledger_key key = ledger_key(box, thread);
	struct ledger_entry *entry = &thread->entry;

	thread->exited = true;
	entry->died = box_clock(box, now);
	entry->account.minor_faults = task->min_flt - thread->minor_faults;
	entry->account.major_faults = task->maj_flt - thread->major_faults;
	bpf_probe_read_kernel(entry->name, sizeof entry->name, task->comm);
	if (key.thread < LEDGER_THREADS) {
		bpf_map_update_elem(&ledger, &key, entry, BPF_ANY);
	} else {
		bpf_map_update_elem(&ledger, &key, &blank_entry, BPF_NOEXIST);
		ledger_amend(box, thread, now);
	}
}
