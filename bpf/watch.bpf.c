/* SPDX-License-Identifier: MIT OR GPL-2.0-only */
/* The hooks that time boxes, keep their accounts and end them. See docs/deadlines.md. */
#include "deadlines.h"
#include "threads.h"

char LICENSE[] SEC("license") = "Dual MIT/GPL";

/* Tracepoints could not be preempted in any kernel that lacks the means to prevent it. */
const volatile bool can_disable_preemption;

/* Keeps the timer and the scheduler off this CPU's seat, for hooks that run with interrupts on. */
static __always_inline void seat_lock(struct seat *seat)
{
	if (can_disable_preemption)
		bpf_preempt_disable();
	seat->busy = true;
	barrier();
}

static __always_inline void seat_unlock(struct seat *seat)
{
	barrier();
	seat->busy = false;
	if (can_disable_preemption)
		bpf_preempt_enable();
}

/* The loader runs this once for each CPU, since the scheduler's hooks may not allocate. */
SEC("syscall")
int prepare_seat(const __u32 *cpu)
{
	struct seat *seat = seat_at(*cpu);

	if (!seat)
		return -ENOENT;
	return bpf_timer_init(&seat->timer, &seats, CLOCK_MONOTONIC)
		       ?: bpf_timer_set_callback(&seat->timer, on_timer);
}

SEC("tp_btf/sched_process_exec")
int BPF_PROG(on_exec, struct task_struct *task)
{
	struct watch_slot *box = claimed_box(cgroup_of(task));
	__u32 cpu = bpf_get_smp_processor_id();
	struct seat *seat = seat_at(cpu);
	__s64 now;

	if (!box || !seat || !box->cpu_count ||
	    __sync_val_compare_and_swap(&box->first_process, 0, task->tgid) != 0)
		return 0;
	seat_lock(seat);
	now = bpf_ktime_get_ns();
	__sync_fetch_and_add(&table.live, 1);
	box->started = now;
	thread_born(task, box, cpu, now);
	seat_vacate(seat);
	seat->idle = false;
	seat_take(seat, box, task, false, now);
	deadline_plan(seat, box, now);
	seat_unlock(seat);
	return 0;
}

/* Unlike sched_process_fork, this also sees the threads that the kernel makes for a process. */
SEC("tp_btf/task_newtask")
int BPF_PROG(on_birth, struct task_struct *task)
{
	struct watch_slot *box = table.live ? live_box(bpf_get_current_cgroup_id()) : NULL;

	if (box)
		thread_born(task, box, NO_CPU, bpf_ktime_get_ns());
	return 0;
}

static __always_inline void account(struct seat *seat, struct watch_slot *box,
				    struct task_struct *task, bool at_switch, __s64 now)
{
	if (seat_holds(seat, box, task))
		seat_book(seat, box, task, at_switch, now);
	else
		thread_catch_up(task, box, now);
}

SEC("tp_btf/sched_switch")
int BPF_PROG(on_switch, bool preempted, struct task_struct *prev, struct task_struct *next)
{
	struct watch_slot *from, *to;
	struct seat *seat;
	__u32 cpu;
	__s64 now = 0; /* read only where it is needed */

	if (!table.live)
		return 0;
	cpu = bpf_get_smp_processor_id();
	seat = seat_at(cpu);
	if (!seat)
		return 0;
	from = live_box(cgroup_of(prev));
	if (from) {
		now = bpf_ktime_get_ns();
		account(seat, from, prev, true, now);
		*seat_trace(seat, from) = now;
		thread_switch_out(prev, from, preempted || prev->__state == TASK_RUNNING, now);
	} else if (prev->pid == 0) {
		now = bpf_ktime_get_ns();
		seat->idle_until = now;
	}
	if (seat->cgroup_id)
		seat_vacate(seat);
	seat->idle = next->pid == 0;
	to = live_box(cgroup_of(next));
	if (to) {
		now = now ?: bpf_ktime_get_ns();
		thread_switch_in(next, to, seat, cpu, now);
		seat_take(seat, to, next, true, now);
		if (!to->end || !(next->flags & PF_EXITING))
			deadline_plan(seat, to, now);
	}
	return 0;
}

/* A thread group keeps its id through an exec by any of its threads. */
static __always_inline void end_if_last(struct watch_slot *box, const struct task_struct *task,
					__s64 now)
{
	if (task->tgid == box->first_process && task->signal->live.counter == 0)
		slot_end(box, WATCH_EXITED, now);
}

SEC("tp_btf/sched_process_exit")
int BPF_PROG(on_exit, struct task_struct *task)
{
	struct watch_slot *box = table.live ? live_box(cgroup_of(task)) : NULL;
	struct seat *seat = seat_at(bpf_get_smp_processor_id());
	__s64 now;

	if (!box || !seat)
		return 0;
	seat_lock(seat);
	now = bpf_ktime_get_ns();
	end_if_last(box, task, now);
	/* The accounts may be read before this thread's last switch. */
	account(seat, box, task, false, now);
	__sync_fetch_and_add(&box->threads, -1);
	seat_unlock(seat);
	return 0;
}

/* In older kernels the tracepoint above comes only after the process's memory has been freed. */
SEC("fentry/exit_mm_release")
int BPF_PROG(on_teardown, struct task_struct *task)
{
	struct watch_slot *box = table.live ? live_box(cgroup_of(task)) : NULL;

	if (box)
		end_if_last(box, task, bpf_ktime_get_ns());
	return 0;
}
