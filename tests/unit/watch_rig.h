/* A box reduced to a cgroup and a slot. It has no init, so whatever ends a run here is BPF. */
#pragma once

#include <ftw.h>
#include <limits.h>
#include <mntent.h>
#include <poll.h>
#include <signal.h>
#include <stdio.h>
#include <sys/mman.h>
#include <sys/stat.h>
#include <sys/wait.h>

#include "base/io.h"
#include "observe/watch.h"
#include "refusal.h"
#include "watch_payload.h"

const char private_dir_from_program[] = "../../libexec/stint";

struct rig {
	char path[PATH_MAX + 32];
	int cgroup;
	struct watch_slot *slot;
	int record_fd;
	struct record *record;
	cpu_set_t cpus;
	pid_t first;
	int status;
	enum watch_end end;
	struct watch_result result;
	int64_t wall_ns;
};

static struct watch *watch;
static char runtime[PATH_MAX], own_cgroup[PATH_MAX], obstacle[ERROR_MAX];

static inline bool find_own_cgroup(void)
{
	FILE *mounts = setmntent("/proc/self/mounts", "re");
	const struct mntent *mount;
	char list[4096] = "\n", *own;

	assert_non_null(mounts);
	assert_true(io_read_text_at(AT_FDCWD, "/proc/self/cgroup", list + 1, sizeof list - 1) >= 0);
	own = strstr(list, "\n0::");
	while (own && !own_cgroup[0] && (mount = getmntent(mounts)))
		if (streq(mount->mnt_type, "cgroup2"))
			snprintf(own_cgroup, sizeof own_cgroup, "%s%s", mount->mnt_dir, own + 4);
	endmntent(mounts);
	return access(own_cgroup, W_OK) == 0;
}

static inline int open_watch(void **state)
{
	(void)state;
	snprintf(runtime, sizeof runtime, "%s/stint-watch.XXXXXX", getenv("TMPDIR") ?: "/tmp");
	assert_non_null(mkdtemp(runtime));
	setenv("STINT_RUNTIME_DIR", runtime, 1);
	if (!find_own_cgroup())
		snprintf(obstacle, sizeof obstacle, "no BPF: no writable cgroup2 directory");
	else if (watch_open(&watch) < 0)
		snprintf(obstacle, sizeof obstacle, "no BPF: %.900s", error_message());
	return 0;
}

static inline int remove_entry(const char *path, const struct stat *status, int type,
			       struct FTW *walk)
{
	(void)status, (void)type, (void)walk;
	return remove(path);
}

static inline int close_watch(void **state)
{
	(void)state;
	watch_close(watch);
	assert_int_equal(watch_unload(), 0);
	return nftw(runtime, remove_entry, 8, FTW_DEPTH | FTW_PHYS);
}

static inline void need_watch(void)
{
	if (watch)
		return;
	printf("SKIP: %s\n", obstacle);
	skip();
}

/* The first `count` CPUs that this process may use. */
static inline cpu_set_t some_cpus(int count)
{
	cpu_set_t allowed, chosen;

	CPU_ZERO(&chosen);
	assert_int_equal(sched_getaffinity(0, sizeof allowed, &allowed), 0);
	FOR_EACH_CPU (cpu, &allowed)
		if (CPU_COUNT(&chosen) < count)
			CPU_SET(cpu, &chosen);
	return chosen;
}

static inline void rig_make(struct rig *rig, int cpu_count)
{
	static int serial;
	struct stat status;

	need_watch();
	*rig = (struct rig){.cpus = some_cpus(cpu_count), .record_fd = memfd_create("record", 0)};
	snprintf(rig->path, sizeof rig->path, "%s/watched-%d-%d", own_cgroup, getpid(), serial++);
	for (;;) {
		assert_int_equal(mkdir(rig->path, 0700), 0);
		assert_int_equal(stat(rig->path, &status), 0);
		if (watch_claim(watch, status.st_ino, &rig->slot) != -EEXIST)
			break;
		rmdir(rig->path);
	}
	assert_non_null(rig->slot);
	rig->cgroup = open(rig->path, O_PATH | O_CLOEXEC);
	assert_int_equal(ftruncate(rig->record_fd, sizeof *rig->record), 0);
	rig->record = record_map(rig->record_fd);
}

/* Runs a payload in the rig's cgroup, or outside it, on the rig's CPUs. */
static inline pid_t rig_spawn(const struct rig *rig, bool inside, const char *payload)
{
	pid_t pid = fork();

	assert_true(pid >= 0);
	if (pid > 0)
		return pid;
	/* In Linux 6.1, joining a cgroup resets the affinity. */
	if ((!inside || io_write_text_at(rig->cgroup, "cgroup.procs", "0") >= 0) &&
	    sched_setaffinity(0, sizeof rig->cpus, &rig->cpus) == 0 &&
	    dup2(rig->record_fd, STDIN_FILENO) == STDIN_FILENO)
		payload_exec(payload);
	_exit(127);
}

static inline void rig_start(struct rig *rig, const char *payload, uint64_t time, uint64_t cpu_time)
{
	watch_arm(rig->slot, time, cpu_time, &rig->cpus);
	rig->first = rig_spawn(rig, true, payload);
}

static inline void rig_await_empty(const struct rig *rig)
{
	AUTO_CLOSE int events = openat(rig->cgroup, "cgroup.events", O_RDONLY | O_CLOEXEC);
	char text[256];

	while (io_read_text(events, text, sizeof text) >= 0 && io_keyed_number(text, "populated"))
		poll(&(struct pollfd){.fd = events, .events = POLLPRI}, 1, -1);
}

/* Waits for the first process, and kills the rest. The results and the record stay readable. */
static inline void rig_finish(struct rig *rig)
{
	assert_int_equal(waitpid(rig->first, &rig->status, 0), rig->first);
	rig->end = watch_end(rig->slot, WATCH_RUNNING);
	assert_true(io_write_text_at(rig->cgroup, "cgroup.kill", "1") >= 0);
	rig_await_empty(rig);
	watch_read(rig->slot, &rig->result);
	rig->wall_ns = (int64_t)(rig->result.ended_ns - watch_started_ns(rig->slot));
	watch_release(watch, rig->slot);
	close(rig->cgroup);
	close(rig->record_fd);
	assert_int_equal(rmdir(rig->path), 0);
}

static inline void rig_run(struct rig *rig, int cpu_count, const char *payload, uint64_t time,
			   uint64_t cpu_time)
{
	rig_make(rig, cpu_count);
	rig_start(rig, payload, time, cpu_time);
	rig_finish(rig);
}

static inline void assert_killed(const struct rig *rig, enum watch_end why)
{
	assert_int_equal(rig->end, why);
	assert_int_equal(rig->status, SIGKILL);
}
