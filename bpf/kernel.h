/* SPDX-License-Identifier: MIT OR GPL-2.0-only */
/* What the programs use of the kernel. libbpf finds each field's true place when it loads them. */
#pragma once

#include <linux/bpf.h>
#include <linux/errno.h>
#include <linux/time.h>
#include <stdbool.h>

#include <bpf/bpf_core_read.h>
#include <bpf/bpf_helpers.h>
#include <bpf/bpf_tracing.h>

#define SIGKILL 9
#define TASK_RUNNING 0
#define PF_EXITING 0x4
#define TIMER_ABSOLUTE_AND_PINNED 0x3 /* since Linux 6.7 */

#define RELOCATED __attribute__((preserve_access_index))

struct kernfs_node {
	__u64 id;
} RELOCATED;

struct cgroup {
	struct kernfs_node *kn;
} RELOCATED;

struct css_set {
	struct cgroup *dfl_cgrp;
} RELOCATED;

struct rq {
	__u64 clock;
	__u64 clock_task;
	__u64 prev_steal_time_rq;
	__u64 prev_irq_time;
} RELOCATED;

struct cfs_rq {
	struct rq *rq;
} RELOCATED;

struct sched_entity {
	__u64 sum_exec_runtime;
	struct cfs_rq *cfs_rq;
} RELOCATED;

struct sched_info {
	unsigned long long run_delay;
	unsigned long long last_queued;
} RELOCATED;

typedef struct {
	int counter;
} RELOCATED atomic_t;

struct signal_struct {
	atomic_t live;
} RELOCATED;

struct pt_regs___any {
	unsigned long sp;
} RELOCATED;

struct upid {
	int nr;
} RELOCATED;

struct pid {
	unsigned int level;
	struct upid numbers[1];
} RELOCATED;

struct task_struct {
	unsigned int __state;
	unsigned int flags;
	int pid;
	int tgid;
	struct sched_entity se;
	struct sched_info sched_info;
	struct signal_struct *signal;
	struct css_set *cgroups;
	unsigned in_iowait : 1;
	unsigned long min_flt;
	unsigned long maj_flt;
	char comm[16];
	struct task_struct *group_leader;
	struct task_struct *real_parent;
	struct pid *thread_pid;
} RELOCATED;

extern void bpf_preempt_disable(void) __ksym __weak;
extern void bpf_preempt_enable(void) __ksym __weak;

static __always_inline __s64 min(__s64 a, __s64 b)
{
	return a < b ? a : b;
}

static __always_inline __s64 max(__s64 a, __s64 b)
{
	return a > b ? a : b;
}

static __always_inline __u64 cgroup_of(const struct task_struct *task)
{
	return task->cgroups->dfl_cgrp->kn->id;
}

/* In the pid namespace at that depth. */
static __always_inline __s32 tid_at(const struct task_struct *task, __u32 level)
{
	const char *numbers = (const char *)BPF_CORE_READ(task, thread_pid) +
			      bpf_core_field_offset(struct pid, numbers);

	return BPF_CORE_READ(
		(const struct upid *)(numbers + level * bpf_core_type_size(struct upid)), nr);
}

static __always_inline __s32 pid_at(const struct task_struct *task, __u32 level)
{
	return tid_at(BPF_CORE_READ(task, group_leader), level);
}
