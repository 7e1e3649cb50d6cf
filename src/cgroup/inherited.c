#include "cgroup/inherited.h"

#include <ctype.h>
#include <stdio.h>

#include "base/io.h"
#include "cgroup/internal.h"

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

/* A number, "max", or a quota and its period, which becomes microseconds in a second. */
static uint64_t parse_limit(const char *text)
{
	char *end;
	uint64_t value = strtoull(text, &end, 10), period = strtoull(end, NULL, 10);

	if (end == text)
		return UINT64_MAX;
	return period ? value * 1000000 / period : value;
}

uint64_t inherited_limit(const struct place *place, const char *file)
{
	uint64_t least = UINT64_MAX;
	char text[64];

	for (size_t length = strlen(place->path); length; length = level_above(place, length))
		if (read_level(place, length, file, text, sizeof text) >= 0)
			least = MIN(least, parse_limit(text));
	return least;
}

static void read_nearest_set(const struct place *place, const char *file, cpu_set_t *ret)
{
	char text[CPUS_TEXT_MAX];

	for (size_t length = strlen(place->path); length; length = level_above(place, length))
		if (read_level(place, length, file, text, sizeof text) >= 0 &&
		    cpus_parse(text, ret) >= 0)
			return;
}

void inherited_read(const struct place *place, struct inherited *ret)
{
	*ret = (struct inherited){
		.memory_max = inherited_limit(place, "memory.max"),
		.memory_high = inherited_limit(place, "memory.high"),
		.swap_max = inherited_limit(place, "memory.swap.max"),
		.pids = inherited_limit(place, "pids.max"),
		.cpu_us_per_second = inherited_limit(place, "cpu.max"),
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
