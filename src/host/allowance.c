#include "host/allowance.h"

#include <ctype.h>
#include <mntent.h>
#include <stdio.h>

#include "base/error.h"
#include "base/io.h"
#include "cgroup/inherited.h"
#include "cgroup/internal.h"
#include "host/caller.h"

#define US_PER_SECOND 1000000
#define TABLE_SIZE 8192

/* The caller's cgroup for one controller, and then each above it. `dir` is -1 past the last. */
struct level {
	struct place place;
	bool v1;
};

/* libcgroup knows this too, but its global state must stay out of the library's host. */
static bool find_v1_mount(const char *controller, char point[PATH_MAX])
{
	FILE *table = setmntent("/proc/self/mounts", "re");
	char line[2 * PATH_MAX];
	struct mntent mount;
	bool found = false;

	if (!table)
		return false;
	while (!found && getmntent_r(table, &mount, line, sizeof line))
		found = streq(mount.mnt_type, "cgroup") && hasmntopt(&mount, controller);
	if (found)
		snprintf(point, PATH_MAX, "%s", mount.mnt_dir);
	endmntent(table);
	return found;
}

/* By O_PATH, since a box may read the files of its cgroup but not list them. */
static void level_open(struct level *level)
{
	fd_close(&level->place.dir);
	level->place.dir = open(level->place.path, O_PATH | O_DIRECTORY | O_CLOEXEC);
}

/* A cgroup that cannot be seen counts as one without limits. */
static void level_first(const char *controller, struct level *level)
{
	struct cgroups tables = {0};
	char point[PATH_MAX];

	*level = (struct level){.place.dir = -1};
	if (locate_load(&tables) >= 0) {
		level->v1 = locate_membership(&tables, controller);
		if (!level->v1)
			locate_own(&tables, NULL, NULL, &level->place);
		else if (find_v1_mount(controller, point))
			locate_own(&tables, controller, point, &level->place);
		level_open(level);
	}
	buffer_free(&tables.membership);
	buffer_free(&tables.mounts);
}

static void level_up(struct level *level)
{
	struct place *place = &level->place;
	char *slash = strrchr(place->path + place->mount_length, '/');

	if (!slash) {
		fd_close(&place->dir);
		return;
	}
	*slash = '\0';
	level_open(level);
}

/* "max", "-1" and a missing file all give the fallback. */
static uint64_t level_number(const struct level *level, const char *file, uint64_t fallback)
{
	char text[32];

	io_read_text_at(level->place.dir, file, text, sizeof text);
	return isdigit((unsigned char)text[0]) ? strtoull(text, NULL, 10) : fallback;
}

/* In microseconds of CPU time a second. */
static uint64_t least_quota(void)
{
	uint64_t least = UINT64_MAX;
	struct level level;

	level_first("cpu", &level);
	if (!level.v1 && level.place.dir >= 0) {
		fd_close(&level.place.dir);
		return inherited_limit(&level.place, "cpu.max");
	}
	for (; level.place.dir >= 0; level_up(&level)) {
		uint64_t quota = level_number(&level, "cpu.cfs_quota_us", 0);
		uint64_t period = level_number(&level, "cpu.cfs_period_us", 0);

		if (quota && period)
			least = MIN(least, quota * US_PER_SECOND / period);
	}
	return least;
}

int allowance_cpus(void)
{
	cpu_set_t cpus;
	int r = caller_get_cpus(&cpus);
	uint64_t us_per_second;

	if (r < 0)
		return r;
	us_per_second = least_quota();
	us_per_second = MIN(us_per_second, (uint64_t)CPU_COUNT(&cpus) * US_PER_SECOND);
	return (int)howmany(us_per_second, US_PER_SECOND);
}

static uint64_t figure(const char *table, const char *key)
{
	int64_t value = io_keyed_number(table, key);

	return (uint64_t)MAX(value, 0);
}

/* Cached files count as available, as they do in the kernel's MemAvailable. */
static void apply_memory_limit(const struct level *level, struct allowance_memory *memory)
{
	uint64_t limit, used, cached;
	char stat[TABLE_SIZE];

	io_read_text_at(level->place.dir, "memory.stat", stat, sizeof stat);
	if (level->v1) {
		/* This one also counts the cgroups above a container's own. */
		limit = (uint64_t)io_keyed_number(stat, "hierarchical_memory_limit");
		used = level_number(level, "memory.usage_in_bytes", 0);
		cached = figure(stat, "total_active_file") + figure(stat, "total_inactive_file");
	} else {
		limit = level_number(level, "memory.max", UINT64_MAX);
		used = level_number(level, "memory.current", 0);
		cached = figure(stat, "active_file") + figure(stat, "inactive_file");
	}
	used -= MIN(used, cached);
	memory->total_bytes = MIN(memory->total_bytes, limit);
	memory->available_bytes = MIN(memory->available_bytes, limit - MIN(limit, used));
}

int allowance_memory(struct allowance_memory *ret)
{
	char table[TABLE_SIZE];
	struct level level;
	int r = io_read_text_at(AT_FDCWD, "/proc/meminfo", table, sizeof table);

	if (r < 0)
		return error_wrap(r, "cannot learn the size of the memory");
	ret->total_bytes = figure(table, "MemTotal") * KIB;
	ret->available_bytes = figure(table, "MemAvailable") * KIB;
	for (level_first("memory", &level); level.place.dir >= 0; level_up(&level))
		apply_memory_limit(&level, ret);
	return 0;
}
