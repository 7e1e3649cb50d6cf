/* Kills a group's members, and removes groups. */
#include <dirent.h>
#include <signal.h>
#include <stdio.h>
#include <sys/file.h>
#include <sys/pidfd.h>
#include <sys/stat.h>

#include "base/clock.h"
#include "base/error.h"
#include "base/io.h"
#include "cgroup/internal.h"

#define LIST_MAX (64 * MIB)
/* How many pidfds are open at once. */
#define KILL_BATCH 64
#define KILL_PASSES 8
/* Freeing many gigabytes takes a dying process seconds. */
#define REMOVE_PATIENCE (10 * STINT_SEC)
#define SWEEP_PATIENCE (50 * STINT_MSEC)
#define FIRST_PAUSE (50 * STINT_USEC)
#define LONGEST_PAUSE (10 * STINT_MSEC)
/* After this long, that a group's pid is alive may only mean that it was used again. */
#define PID_TRUST (10 * STINT_SEC)
#define DOUBTS_PURSUED 32

/* As "\n12\n34\n". The kernel numbers them for the pid namespace of whoever reads. */
static const char *list_members(int dir, struct buffer *list)
{
	buffer_put(list, "\n", 1);
	return io_read_file(dir, "cgroup.procs", LIST_MAX, list) < 0 ? "" : (char *)list->data;
}

static bool is_listed(const char *list, pid_t pid)
{
	char line[16];

	snprintf(line, sizeof line, "\n%d\n", pid);
	return strstr(list, line);
}

/* A pid may be used again. One that is still listed after its pidfd was opened is a member's. */
static void kill_batch(int dir, const pid_t *pids, size_t count)
{
	AUTO_BUFFER struct buffer storage = {0};
	int pidfds[KILL_BATCH];
	const char *members;

	for (size_t i = 0; i < count; i++)
		pidfds[i] = pidfd_open(pids[i], 0);
	members = list_members(dir, &storage);
	for (size_t i = 0; i < count; i++) {
		if (pidfds[i] >= 0 && is_listed(members, pids[i]))
			pidfd_send_signal(pidfds[i], SIGKILL, NULL, 0);
		fd_close(&pidfds[i]);
	}
}

/* Gives whether there was a member that the earlier list lacks. */
static bool kill_newcomers(int dir, const char *members, const char *earlier)
{
	pid_t pids[KILL_BATCH];
	size_t count = 0;
	bool found = false;

	for (const char *line = members; *line && line[1]; line = strchrnul(line + 1, '\n')) {
		pid_t pid = (pid_t)strtol(line + 1, NULL, 10);

		if (pid <= 0 || is_listed(earlier, pid))
			continue;
		found = true;
		pids[count++] = pid;
		if (count == KILL_BATCH) {
			kill_batch(dir, pids, count);
			count = 0;
		}
	}
	if (count > 0)
		kill_batch(dir, pids, count);
	return found;
}

/* cgroup v1 has no cgroup.kill. Its freezer would leave members stuck if the killer died. */
static void kill_members(int dir)
{
	AUTO_BUFFER struct buffer kept = {0};
	const char *earlier = "";
	bool more = io_write_text_at(dir, "cgroup.kill", "1") < 0;

	for (int pass = 0; more && pass < KILL_PASSES; pass++) {
		struct buffer storage = {0};
		const char *members = list_members(dir, &storage);

		more = kill_newcomers(dir, members, earlier);
		buffer_free(&kept);
		kept = storage;
		earlier = members;
	}
}

void group_kill(const struct group *group)
{
	/* Every member is in each directory, and the first is cgroup2's if there is one. */
	for (enum controller c = 0; c < CONTROLLERS; c++)
		if (group->fds[FD_DIRECTORY + c] >= 0) {
			kill_members(group->fds[FD_DIRECTORY + c]);
			return;
		}
}

/* Sleeps between tries: cgroup v1 has no event for becoming empty, and v2's can be 10 ms late. */
static int remove_directory(int dir, const char *name, uint64_t deadline)
{
	char path[NAME_MAX + 4];
	uint64_t pause = FIRST_PAUSE;

	snprintf(path, sizeof path, "../%s", name);
	while (unlinkat(dir, path, AT_REMOVEDIR) < 0 && errno != ENOENT && errno != ENODEV) {
		struct timespec time = clock_timespec(pause);

		if (errno != EBUSY || clock_now() > deadline)
			return error_errno("cannot remove the cgroup %s", name);
		kill_members(dir);
		nanosleep(&time, NULL);
		pause = MIN(2 * pause, LONGEST_PAUSE);
	}
	return 0;
}

int group_remove(struct group *group)
{
	uint64_t deadline = clock_now() + REMOVE_PATIENCE;
	int result = 0;

	for (enum controller c = 0; c < CONTROLLERS; c++) {
		int dir = group->fds[FD_DIRECTORY + c];
		int r = dir < 0 ? 0 : remove_directory(dir, group->name, deadline);

		result = r < 0 ? r : result;
	}
	group_close(group);
	return result;
}

/* Spares the busy host an open and a lock for each live box. The lock has the last word. */
static bool may_be_left_over(const char *name, unsigned *doubts)
{
	const char *numbers = after_prefix(name, GROUP_PREFIX);
	uint64_t born;
	char *end;
	long pid;

	if (!numbers || numbers[strspn(numbers, "0123456789-")])
		return false;
	pid = strtol(numbers, &end, 10);
	if (pid <= 0 || pid > INT_MAX || *end != '-' || !end[1])
		return false;
	born = strtoull(end + 1, &end, 10);
	if (*end || getpgid((pid_t)pid) < 0)
		return !*end;
	/* Of very many old ones, each sweep tries another few. */
	return clock_now() - born > PID_TRUST && clock_now() % ++*doubts < DOUBTS_PURSUED;
}

static void sweep_parent(int parent, uint64_t deadline);

/* NOLINTNEXTLINE(misc-no-recursion): only stintd nests groups, four deep. */
static void sweep_group(int parent, const char *name, uint64_t deadline)
{
	AUTO_CLOSE int dir = openat(parent, name, O_RDONLY | O_DIRECTORY | O_CLOEXEC);
	struct stat status;

	if (dir < 0 || fstat(dir, &status) < 0 || status.st_uid != geteuid() ||
	    flock(dir, LOCK_EX | LOCK_NB) < 0)
		return;
	sweep_parent(dir, deadline);
	remove_directory(dir, name, deadline);
}

/* NOLINTNEXTLINE(misc-no-recursion) */
static void sweep_parent(int parent, uint64_t deadline)
{
	_Alignas(struct dirent64) char entries[8 * KIB];
	unsigned doubts = 0;
	ssize_t size;

	lseek(parent, 0, SEEK_SET);
	while ((size = getdents64(parent, entries, sizeof entries)) > 0)
		for (ssize_t at = 0; at < size;) {
			const struct dirent64 *entry = (const void *)(entries + at);

			if (may_be_left_over(entry->d_name, &doubts))
				sweep_group(parent, entry->d_name, deadline);
			at += entry->d_reclen;
		}
}

void cgroups_sweep(struct cgroups *cgroups)
{
	uint64_t deadline = clock_now() + SWEEP_PATIENCE;

	cgroups_support(cgroups);
	for (enum controller c = 0; c < CONTROLLERS; c++)
		if (cgroups_feature(cgroups, c)->by != STINT_BY_NOTHING && cgroups->home[c] == c)
			sweep_parent(cgroups->parents[c].dir, deadline);
}
