#include "cgroup/inherited.h"

#include <ctype.h>
#include <stdio.h>

#include "base/io.h"
#include "cgroup/internal.h"

#define STAT_BYTES 8192
/* For no limit, cgroup v1 gives the largest number of whole pages. */
#define V1_UNLIMITED (INT64_MAX - MIB)

/* Reads a file of the cgroup whose path is the first `length` bytes of the place's. */
static int read_level(const struct place *place, size_t length, const char *file, char *text,
		      size_t size)
{
	char path[PATH_MAX];

	snprintf(path, sizeof path, "%.*s/%s", (int)length, place->path, file);
	return io_read_text_at(AT_FDCWD, path, text, size);
}

/* The length of the parent's path, or 0 at the top of the mount. */
static size_t level_above(const struct place *place, size_t length)
{
	if (length <= place->mount_length)
		return 0;
	return (const char *)memrchr(place->path, '/', length) - place->path;
}

#define FOR_EACH_LEVEL(length, place)                                                              \
	for (size_t length = strlen((place)->path); (length); (length) = level_above(place, length))

/*
 * A number, or a quota and its period, which becomes microseconds in a second. "max", "-1" and a
 * missing file are no limit.
 */
static uint64_t level_limit(const struct place *place, size_t length, const char *file)
{
	uint64_t value, period;
	char text[64], *end;

	if (read_level(place, length, file, text, sizeof text) < 0 ||
	    !isdigit((unsigned char)text[0]))
		return UINT64_MAX;
	value = strtoull(text, &end, 10);
	period = strtoull(end, NULL, 10);
	return period ? value * US_PER_SECOND / period : value;
}

static uint64_t least_limit(const struct place *place, const char *file)
{
	uint64_t least = UINT64_MAX;

	FOR_EACH_LEVEL (length, place) {
		const uint64_t limit = level_limit(place, length, file);

		least = MIN(least, limit);
	}
	return least;
}

static void read_nearest_set(const struct place *place, const char *file, cpu_set_t *ret)
{
	char text[CPUS_TEXT_MAX];

	FOR_EACH_LEVEL (length, place)
		if (read_level(place, length, file, text, sizeof text) >= 0 &&
		    cpus_parse(text, ret) >= 0)
			return;
}

void inherited_read(const struct place *place, struct inherited *ret)
{
	*ret = (struct inherited){
		.memory_max = least_limit(place, "memory.max"),
		.memory_high = least_limit(place, "memory.high"),
		.swap_max = least_limit(place, "memory.swap.max"),
		.pids = least_limit(place, "pids.max"),
		.cpu_us_per_second = least_limit(place, "cpu.max"),
	};
	read_nearest_set(place, "cpuset.cpus.effective", &ret->cpus);
	read_nearest_set(place, "cpuset.mems.effective", &ret->nodes);
}

bool inherited_set_by(int dir)
{
	static const char *const files[] = {"memory.max",  "memory.high", "memory.swap.max",
					    "pids.max",    "cpu.max",     "io.max",
					    "cpuset.cpus", "cpuset.mems"};
	char text[8];

	for (size_t i = 0; i < LENGTH(files); i++)
		if (io_read_text_at(dir, files[i], text, sizeof text) >= 0 &&
		    isdigit((unsigned char)text[0]))
			return true;
	return false;
}

/* Cgroup v1's figure also counts the cgroups above a container's own. */
static uint64_t level_memory_limit(const struct place *place, size_t length, bool v1)
{
	char stat[STAT_BYTES];
	uint64_t limit;

	if (!v1)
		return level_limit(place, length, "memory.max");
	read_level(place, length, "memory.stat", stat, sizeof stat);
	limit = (uint64_t)io_keyed_number(stat, "hierarchical_memory_limit");
	return limit < V1_UNLIMITED ? limit : UINT64_MAX;
}

uint64_t inherited_memory_limit(const struct place *place, bool v1)
{
	return v1 ? level_memory_limit(place, strlen(place->path), v1)
		  : least_limit(place, "memory.max");
}

/* Cached files do not count, as they do not in the kernel's MemAvailable. */
static uint64_t level_memory_held(const struct place *place, size_t length, bool v1)
{
	char text[STAT_BYTES];
	int64_t held;

	read_level(place, length, v1 ? "memory.usage_in_bytes" : "memory.current", text,
		   sizeof text);
	held = strtoll(text, NULL, 10);
	if (read_level(place, length, "memory.stat", text, sizeof text) >= 0)
		held -= io_keyed_number(text, v1 ? "total_active_file" : "active_file") +
			io_keyed_number(text, v1 ? "total_inactive_file" : "inactive_file");
	return (uint64_t)MAX(held, 0);
}

struct inherited_memory inherited_own_memory(void)
{
	struct inherited_memory memory = {UINT64_MAX, UINT64_MAX};
	struct place own;
	bool v1;

	if (!locate_caller("memory", &own, &v1))
		return memory;
	FOR_EACH_LEVEL (length, &own) {
		const uint64_t limit = level_memory_limit(&own, length, v1);
		const uint64_t held = limit < UINT64_MAX ? level_memory_held(&own, length, v1) : 0;

		memory.limit = MIN(memory.limit, limit);
		memory.available = MIN(memory.available, limit - MIN(limit, held));
	}
	return memory;
}

uint64_t inherited_own_cpu_us_per_second(void)
{
	uint64_t least = UINT64_MAX;
	struct place own;
	bool v1;

	if (!locate_caller("cpu", &own, &v1))
		return least;
	if (!v1)
		return least_limit(&own, "cpu.max");
	FOR_EACH_LEVEL (length, &own) {
		const uint64_t quota = level_limit(&own, length, "cpu.cfs_quota_us");
		const uint64_t period = level_limit(&own, length, "cpu.cfs_period_us");

		if (quota < UINT64_MAX && period > 0 && period < UINT64_MAX)
			least = MIN(least, quota * US_PER_SECOND / period);
	}
	return least;
}
