/* Reads what a group has used. A missing key reads as -1, which is STINT_UNKNOWN. */
#include <ctype.h>

#include "base/io.h"
#include "cgroup/internal.h"

#define STAT_MAX 4096

static bool is_v1(const struct group *group, enum controller controller)
{
	return group->by[controller] == STINT_BY_CGROUP1;
}

/* Empty if it cannot be read. */
static const char *read_file(const struct group *group, enum controller controller,
			     const char *file, char text[STAT_MAX])
{
	int dir = group_directory(group, controller);

	return dir >= 0 && io_read_text_at(dir, file, text, STAT_MAX) >= 0 ? text : "";
}

static int64_t parse_number(const char *text)
{
	return isdigit((unsigned char)*text) ? strtoll(text, NULL, 10) : STINT_UNKNOWN;
}

static int64_t read_cpu_ns(const struct group *group, char text[STAT_MAX])
{
	int64_t us;

	if (group->fds[FD_CPU_TIME] < 0 ||
	    io_read_text(group->fds[FD_CPU_TIME], text, STAT_MAX) < 0)
		return STINT_UNKNOWN;
	if (is_v1(group, CONTROLLER_TREE))
		return parse_number(text);
	us = io_keyed_number(text, "usage_usec");
	return us < 0 ? STINT_UNKNOWN : us * 1000;
}

int64_t group_cpu_ns(const struct group *group)
{
	char text[STAT_MAX];

	return read_cpu_ns(group, text);
}

int64_t group_resident_bytes(const struct group *group)
{
	bool v1 = is_v1(group, CONTROLLER_MEMORY);
	char storage[STAT_MAX];
	const char *text = read_file(group, CONTROLLER_MEMORY, "memory.stat", storage);
	int64_t anonymous = io_keyed_number(text, v1 ? "rss" : "anon");
	int64_t mapped = io_keyed_number(text, v1 ? "mapped_file" : "file_mapped");

	return anonymous < 0 || mapped < 0 ? STINT_UNKNOWN : anonymous + mapped;
}

/* The total is exact, and its parts are sampled at ticks, so they give only the proportion. */
static void read_cpu_times(const struct group *group, struct group_usage *usage)
{
	bool v1 = is_v1(group, CONTROLLER_TREE);
	char storage[STAT_MAX];
	const char *text = storage;
	double user, system;

	usage->cpu_ns = usage->user_ns = usage->system_ns = read_cpu_ns(group, storage);
	if (usage->cpu_ns < 0)
		return;
	if (v1)
		text = read_file(group, CONTROLLER_TREE, "cpuacct.stat", storage);
	user = (double)io_keyed_number(text, v1 ? "user" : "user_usec");
	system = (double)io_keyed_number(text, v1 ? "system" : "system_usec");
	usage->system_ns =
		system > 0 ? (int64_t)((double)usage->cpu_ns * (system / (user + system))) : 0;
	usage->user_ns = usage->cpu_ns - usage->system_ns;
}

static int64_t read_refused_forks(const struct group *group)
{
	char text[STAT_MAX];
	int64_t refused =
		io_keyed_number(read_file(group, CONTROLLER_PIDS, "pids.events", text), "max");
	int64_t peak, limit;

	if (refused <= 0)
		return refused;
	/* Most kernels also count here what an ancestor's limit refused. */
	peak = parse_number(read_file(group, CONTROLLER_PIDS, "pids.peak", text));
	limit = parse_number(read_file(group, CONTROLLER_PIDS, "pids.max", text));
	return limit < 0 || (peak >= 0 && peak < limit) ? 0 : refused;
}

void group_usage(const struct group *group, struct group_usage *ret)
{
	const char *peak =
		is_v1(group, CONTROLLER_MEMORY) ? "memory.max_usage_in_bytes" : "memory.peak";
	char text[STAT_MAX];

	read_cpu_times(group, ret);
	ret->peak_bytes = parse_number(read_file(group, CONTROLLER_MEMORY, peak, text));
	ret->oom_kills = oom_kills(group);
	ret->refused_forks = read_refused_forks(group);
}
