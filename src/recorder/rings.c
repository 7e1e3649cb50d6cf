#include "recorder/rings.h"

#include <bpf/bpf.h>
#include <bpf/libbpf.h>
#include <poll.h>
#include <stdio.h>
#include <sys/ioctl.h>
#include <sys/syscall.h>

#include "base/clock.h"
#include "base/error.h"
#include "base/io.h"
#include "base/rundir.h"
#include "observe/pins.h"
#include "recorder/ring.h"
#include "slots.h"

/* Each lasts for a tenth of a second or more at the highest rate that a CPU can fill it. */
#define TURN_RING_BYTES (4 * MIB)
#define SMALL_RING_BYTES (512 * KIB)
#define TURN_RINGS_BYTES_MAX (64 * MIB)

struct rings {
	struct recording_order order;
	int map; /* its entries last while it is open */
	int timers[CPU_SETSIZE];
	size_t timer_count;
	struct ring all[RINGS_MAX];
	size_t count;
};

static int open_pin(const char *name)
{
	char path[PATH_MAX];
	int fd = rundir_fd();

	if (fd < 0)
		return fd;
	fd = bpf_obj_get(pins_path(name, path));
	return fd < 0 ? error_errno("cannot open %s", path) : fd;
}

static int open_event(struct perf_event_attr *attributes, pid_t pid, int cpu)
{
	long fd;

	attributes->size = sizeof *attributes;
	attributes->type = PERF_TYPE_SOFTWARE;
	attributes->use_clockid = true;
	attributes->clockid = CLOCK_MONOTONIC;
	fd = syscall(SYS_perf_event_open, attributes, pid, cpu, -1, PERF_FLAG_FD_CLOEXEC);
	return fd < 0 ? error_errno("cannot open a perf event on CPU %d", cpu) : (int)fd;
}

static int add_ring(struct rings *rings, struct perf_event_attr *attributes, pid_t pid, int cpu,
		    size_t size)
{
	struct ring *ring = &rings->all[rings->count];
	int r;

	attributes->watermark = true;
	r = open_event(attributes, pid, cpu);
	if (r < 0 || (r = ring_map(ring, r, cpu, size)) < 0)
		return r;
	ring->of_changes = attributes->mmap2;
	rings->count++;
	return ring->fd;
}

static int add_event_ring(struct rings *rings, int cpu, size_t size)
{
	struct perf_event_attr output = {
		.config = PERF_COUNT_SW_BPF_OUTPUT,
		.sample_type = PERF_SAMPLE_RAW,
		.sample_period = 1,
		.wakeup_watermark = size / 8,
	};
	const uint32_t key = slot_index(rings->order.cgroup_id) * libbpf_num_possible_cpus() + cpu;
	const int fd = add_ring(rings, &output, -1, cpu, size);

	if (fd >= 0 && bpf_map_update_elem(rings->map, &key, &fd, BPF_ANY) < 0)
		return error_errno("cannot give a perf ring to the BPF programs");
	return fd;
}

int rings_open(const struct recording_order *order, bool with_turns, struct rings **ret)
{
	CLEANUP(rings_close) struct rings *rings = calloc(1, sizeof *rings);
	size_t size = with_turns ? TURN_RING_BYTES : SMALL_RING_BYTES;
	int r;

	if (!rings)
		return error_no_memory();
	rings->order = *order;
	r = rings->map = open_pin("rings");
	while (size > SMALL_RING_BYTES && size * CPU_COUNT(&order->cpus) > TURN_RINGS_BYTES_MAX)
		size /= 2;
	FOR_EACH_CPU (cpu, &order->cpus)
		if (r >= 0)
			r = add_event_ring(rings, cpu, size);
	if (r < 0)
		return r;
	*ret = pointer_take(&rings);
	return 0;
}

/* It wakes the reader for every record, since a mapped file may be about to go. */
static int add_change_ring(struct rings *rings, pid_t pid, int cpu)
{
	struct perf_event_attr changes = {
		.config = PERF_COUNT_SW_DUMMY,
		.sample_type = PERF_SAMPLE_TIME,
		.sample_id_all = true,
		.inherit = true,
		.mmap = true,
		.mmap2 = true,
		.task = true,
		.comm = true,
		.comm_exec = true,
		.wakeup_watermark = 1,
	};

	return add_ring(rings, &changes, pid, cpu, SMALL_RING_BYTES);
}

static int add_timer(struct rings *rings, int on_sample, const struct ring *events)
{
	struct perf_event_attr clock = {
		.config = PERF_COUNT_SW_CPU_CLOCK,
		.sample_period = STINT_SEC / SAMPLES_A_SECOND,
		.exclude_idle = true,
	};
	LIBBPF_OPTS(bpf_link_create_opts, options, .perf_event.bpf_cookie = rings->order.cgroup_id);
	AUTO_CLOSE int timer = open_event(&clock, -1, events->cpu);
	int link;

	if (timer < 0)
		return timer;
	link = bpf_link_create(on_sample, timer, BPF_PERF_EVENT, &options);
	if (link < 0)
		return error_errno("cannot attach a BPF program to a timer");
	rings->timers[rings->timer_count++] = link;
	/* With the program attached, it writes only when it is throttled. */
	if (ioctl(timer, PERF_EVENT_IOC_SET_OUTPUT, events->fd) < 0)
		return error_errno("cannot give a perf ring to a timer");
	return 0;
}

static pid_t pid_of(int proc, int pidfd)
{
	char path[64], text[512];
	int r;

	snprintf(path, sizeof path, "self/fdinfo/%d", pidfd);
	r = io_read_text_at(proc, path, text, sizeof text);
	if (r < 0)
		return r;
	r = (pid_t)io_keyed_number(text, "Pid");
	return r > 0 ? r : error_set(ESRCH, "the program's process has gone");
}

int rings_start_sampling(struct rings *rings, int proc, int program)
{
	AUTO_CLOSE int on_sample = open_pin("on_sample");
	const pid_t pid = on_sample < 0 ? on_sample : pid_of(proc, program);
	int r = pid;

	for (const struct ring *events = rings->all, *end = events + rings->count; events < end;
	     events++)
		if (r < 0 || (r = add_change_ring(rings, pid, events->cpu)) < 0 ||
		    (r = add_timer(rings, on_sample, events)) < 0)
			return r;
	/* If it still has its pid, then so it had all along. */
	return MIN(pid_of(proc, program), 0);
}

int rings_follow(struct rings *rings, int channel, const struct ring_reader *reader)
{
	struct pollfd waits[RINGS_MAX + 1] = {{channel, POLLIN, 0}};
	bool left = false;

	for (size_t i = 0; i < rings->count; i++)
		waits[i + 1] = (struct pollfd){rings->all[i].fd, POLLIN, 0};
	while (!waits[0].revents) {
		if (TEMP_FAILURE_RETRY(poll(waits, rings->count + 1, left ? 1 : -1)) < 0)
			return error_errno("cannot wait for events");
		for (size_t i = 1; i <= rings->count; i++)
			if (waits[i].revents & ~POLLIN)
				waits[i].fd = -1;
		left = rings_merge(rings->all, rings->count, clock_now(), reader);
	}
	return 0;
}

uint64_t rings_throttled_samples(const struct rings *rings)
{
	uint64_t unsampled_ns = 0;

	for (size_t i = 0; i < rings->count; i++)
		unsampled_ns += rings->all[i].unsampled_ns;
	return unsampled_ns / (STINT_SEC / SAMPLES_A_SECOND);
}

void rings_close(struct rings **rings)
{
	AUTO_FREE struct rings *closing = pointer_take(rings);

	if (!closing)
		return;
	fd_close(&closing->map);
	while (closing->timer_count > 0)
		close(closing->timers[--closing->timer_count]);
	while (closing->count > 0)
		ring_unmap(&closing->all[--closing->count]);
}
