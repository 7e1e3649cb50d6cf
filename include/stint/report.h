/* SPDX-License-Identifier: MIT */
/* What happened in a box. See stint_report(3). */
#ifndef STINT_REPORT_H
#define STINT_REPORT_H

#include <stint/figures.h>

#ifdef __cplusplus
extern "C" {
#endif

enum stint_verdict {
	STINT_ERROR, /* first, so that an empty report is not a success */
	STINT_OK,
	STINT_EXIT,
	STINT_SIGNAL,
	STINT_TIME,
	STINT_CPU_TIME,
	STINT_MEMORY,
	STINT_OUTPUT,
	STINT_PIDS,
	STINT_DISK,
	STINT_SYSCALL,
	STINT_CANCELLED,
	STINT_WRONG,
	STINT_FAILED,  /* a called function said so */
	STINT_SKIPPED, /* a job that it depends on did not end well */
};

/* Of a program and its interactor. */
enum stint_party {
	STINT_NEITHER,
	STINT_PROGRAM,
	STINT_INTERACTOR,
};

/* What holds a limit. */
enum stint_enforcer {
	STINT_BY_NOTHING,
	STINT_BY_BPF,
	STINT_BY_INIT,
	STINT_BY_CGROUP1,
	STINT_BY_CGROUP2,
	STINT_BY_RLIMIT,
	STINT_BY_AFFINITY,
};

struct stint_memory {
	int64_t peak_bytes;
	int64_t peak_rss_bytes;
	int64_t oom_kills;
};

struct stint_placement {
	int *cpus;
	size_t cpu_count;
	int *nodes;
	size_t node_count;
	bool exclusive;
	bool reserved; /* other processes were kept off the CPUs too */
};

struct stint_denial {
	char name[40];
	uint64_t count;
};

struct stint_enforced_by {
	enum stint_enforcer time, cpu_time, memory, pids, cpus;
};

struct stint_report {
	size_t size;

	char **command;
	enum stint_verdict verdict;
	int exit_code;   /* STINT_UNKNOWN unless the program exited */
	int signal;      /* STINT_UNKNOWN unless a signal ended it */
	int exit_status; /* what `stint run` exits with */
	char *message;
	char *hint; /* the option to try where the sandbox may have caused a failure, or NULL */

	int64_t started_ns;
	int64_t wall_ns;
	int64_t setup_ns;
	int64_t queued_ns;
	int64_t cpu_ns;
	int64_t user_ns;
	int64_t system_ns;

	struct stint_memory memory;
	struct stint_placement placement;
	struct stint_sched sched;
	struct stint_denial *denied;
	int64_t denied_count; /* STINT_UNKNOWN where denials could not be watched */
	struct stint_enforced_by enforced_by;

	struct stint_report *checker; /* NULL unless one ran */
	struct stint_report *interactor;
	enum stint_party ended_first;

	/* In the order of their birth; empty unless sched.measured. */
	struct stint_life *processes, *threads;
	size_t process_count, thread_count;
	int64_t unlisted_threads;   /* those after the first 1,024 */
	struct stint_account total; /* of every thread, listed or not */

	struct stint_counters counters;
	struct stint_frequency frequency;
	struct stint_recording recording;
};

/* Frees what the report holds and empties it. Takes NULL, and a report that was never filled. */
STINT_API void stint_report_release(struct stint_report *report);

/* One line of JSON, without a newline, for the caller to free. */
STINT_API int stint_report_json(const struct stint_report *report, char **ret);

/* NULL for STINT_BY_NOTHING, and for a value that is not of the enum. */
STINT_API const char *stint_verdict_name(enum stint_verdict verdict);
STINT_API const char *stint_enforcer_name(enum stint_enforcer enforcer);

#ifdef __cplusplus
}
#endif

#endif
