/* stintd.conf(5). */
#pragma once

#include <sys/types.h>

#include "base/cpus.h"

#define CONFIG_PATH "/etc/stint/stintd.conf"

/* In a list of policies, beside the built-in names: any file, and --no-sandbox. */
#define POLICIES_FILES "files"
#define POLICIES_NO_SANDBOX "no-sandbox"

/* What one tenant's boxes may have together. The lists belong to the configuration. */
struct quota {
	uint32_t cores;        /* STINT_CORES_ALL by default */
	uint64_t memory_bytes; /* 0 by default: half of what the daemon has */
	uint32_t pids;         /* 4096 */
	uint32_t boxes;        /* that run at once: 64 */
	uint32_t queue;        /* jobs that wait: 1024 */
	uint64_t time_ns;      /* the longest wall time of a job: an hour */
	bool net;              /* true */
	/* NULL by default, for any. An empty list allows none. */
	const char *const *policies;
	const char *const *devices; /* patterns for fnmatch, of absolute paths */
};

struct config;

/* NULL is CONFIG_PATH, which alone may be missing. A failure names the file and the line. */
int config_load(const char *path, struct config **ret);
/* The same for text. The name is for messages. */
int config_parse(const char *name, const char *text, size_t size, struct config **ret);
/* Takes NULL. */
void config_free(struct config *config);

/* By its name or its number, as in a section's title. -EINVAL if there is no such name. */
int config_find_group(const char *name, gid_t *ret);

/* The CPUs for jobs; empty if the file does not say. */
const cpu_set_t *config_cpus(const struct config *config);

/* Makes no system call. `groups` has the primary group too. */
struct quota config_quota(const struct config *config, uid_t uid, const gid_t *groups,
			  size_t group_count);
