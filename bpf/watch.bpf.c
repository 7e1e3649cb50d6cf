/* SPDX-License-Identifier: MIT OR GPL-2.0-only */
/* The hooks that time boxes, keep their accounts and end them. See docs/deadlines.md. */
#include "deadlines.h"
#include "interference.h"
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
int prepare_seat(const struct seat_order *order)
{
	struct seat *seat = seat_at(order->cpu);

	if (!seat)
		return -ENOENT;
	seat->sibling = order->sibling;
	seat->idle = true;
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

	if (!box || !seat || !box->cpu_count)
		return 0;
	if (__sync_val_compare_and_swap(&box->first_process, 0, task->tgid) != 0) {
		const struct thread *thread = thread_of(task);

		if (thread)
			tell_life(ctx, box, thread, task, EVENT_EXEC, 0, bpf_ktime_get_ns());
		return 0;
	}
	box->pid_level = task->thread_pid->level;
	seat_lock(seat);
	if (has_smt)
		settle_siblings(seat);
	now = bpf_ktime_get_ns();
	__sync_fetch_and_add(&table.live, 1);
	box->started = now;
	thread_born(ctx, task, box, NULL, cpu, now);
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
		thread_born(ctx, task, box, thread_of(bpf_get_current_task_btf()), NO_CPU,
			    bpf_ktime_get_ns());
	return 0;
}

SEC("tp_btf/sched_switch")
int BPF_PROG(on_switch, bool preempted, struct task_struct *prev, struct task_struct *next)
{
	struct watch_slot *from, *to;
	struct seat *seat;
	__u32 cpu;
	__s64 now = 0; /* read only where it is needed */
	bool kept;

	if (!table.live && !has_smt)
		return 0;
	cpu = bpf_get_smp_processor_id();
	seat = seat_at(cpu);
	if (!seat)
		return 0;
	/* The next box must know whether its siblings are busy, before they switch again. */
	if (!table.live) {
		seat->idle = next->pid == 0;
		return 0;
	}
	if (has_smt)
		settle_siblings(seat);
	from = live_box(cgroup_of(prev));
	if (from) {
		now = bpf_ktime_get_ns();
		*seat_trace(seat, from) = now;
		thread_switch_out(ctx, prev, from, seat, preempted || prev->__state == TASK_RUNNING,
				  now);
	} else if (prev->pid == 0) {
		now = bpf_ktime_get_ns();
		seat->idle_until = now;
	}
	to = next->cgroups == prev->cgroups ? from : live_box(cgroup_of(next));
	kept = to && to == from && seat_holds(seat, to, prev);
	if (seat->cgroup_id && !kept)
		seat_vacate(seat);
	seat->idle = next->pid == 0;
	if (to) {
		now = now ?: bpf_ktime_get_ns();
		thread_switch_in(next, to, seat, cpu, now);
		if (kept)
			seat_hand_over(seat, next, now);
		else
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
	if (has_smt)
		settle_siblings(seat);
	thread_exit(ctx, task, box, seat, now);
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

#define INTERRUPT_HOOKS(name, soft)                                                                \
	SEC("tp_btf/" #name "_entry")                                                              \
	int on_##name##_entry(const __u64 *arguments)                                              \
	{                                                                                          \
		interrupt_begin(soft, arguments[0]);                                               \
		return 0;                                                                          \
	}                                                                                          \
	SEC("tp_btf/" #name "_exit")                                                               \
	int on_##name##_exit(__attribute__((unused)) void *context)                                \
	{                                                                                          \
		interrupt_end(soft);                                                               \
		return 0;                                                                          \
	}

INTERRUPT_HOOKS(irq_handler, false)
INTERRUPT_HOOKS(softirq, true)
/* Only x86 has this. Elsewhere the timer is a device like any other. */
INTERRUPT_HOOKS(local_timer, false)

/* Too large for the stack. */
struct {
	__uint(type, BPF_MAP_TYPE_PERCPU_ARRAY);
	__uint(max_entries, 1);
	__type(key, __u32);
	__type(value, struct event_sample);
} samples SEC(".maps");

/* A timer for each CPU, and not for each thread, also samples lives shorter than its period. */
SEC("perf_event")
int on_sample(void *context)
{
	struct task_struct *task = bpf_get_current_task_btf();
	const __u64 id = cgroup_of(task);
	struct watch_slot *box = id == bpf_get_attach_cookie(context) ? live_box(id) : NULL;
	struct event_sample *sample = bpf_map_lookup_elem(&samples, &(__u32){0});
	const struct thread *thread = box ? thread_of(task) : NULL;
	__u64 size;
	bool in_kernel;

	if (!box || !sample || box->end)
		return 0;
	in_kernel = bpf_get_stack(context, sample->addresses, sizeof(__u64), 0) > 0;
	size = max(bpf_get_stack(context, sample->addresses, sizeof sample->addresses,
				 BPF_F_USER_STACK),
		   0);
	barrier_var(size);
	if (size > sizeof sample->addresses)
		return 0;
	sample->head = (struct event){bpf_ktime_get_ns(), thread ? thread->turn.head.thread : 0,
				      EVENT_SAMPLE, in_kernel};
	sample->outer_pid = pid_at(task, box->pid_level - box->own_pids);
	sample->depth = size / sizeof(__u64);
	bpf_get_current_comm(sample->name, sizeof sample->name);
	/* NOLINTBEGIN(performance-no-int-to-ptr) */
	bpf_probe_read_user(sample->top, sizeof sample->top,
			    (void *)((struct pt_regs___any *)bpf_task_pt_regs(task))->sp);
	/* NOLINTEND(performance-no-int-to-ptr) */
	if (!emit(context, box, sample, offsetof(struct event_sample, addresses) + size))
		__sync_fetch_and_add(&box->lost_samples, 1);
	return 0;
}
