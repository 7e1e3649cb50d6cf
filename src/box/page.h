/*
 * What the supervisor, init and the program's process tell each other. They share one mapping,
 * which the program loses at its exec, and hand its parts over with the messages below.
 */
#pragma once

#include <stdatomic.h>

#include "base/error.h"
#include "box/streams.h"
#include "cgroup/group.h"
#include "model/recording.h"
#include "model/request.h"
#include "observe/watch.h"
#include "sandbox/frame.h"
#include "sandbox/network.h"
#include "sandbox/view.h"
#include "sandbox/visit.h"

#define DENIALS_MAX 1024

enum box_message {
	BOX_POPULATE = 1, /* the terms and the group are there; carries its fds and the filter */
	BOX_LAUNCH,       /* the launch is there; carries enum launch_fd */
	BOX_CANCEL,
	BOX_SIGNAL,    /* carries an int, for the program's process group */
	BOX_YIELD,     /* others wait for the core, so a worker that stays idle should end */
	BOX_SUSPENDED, /* from init: see suspended_ns */
	BOX_DONE,      /* from init: the outcome is there; carries enum done_fd */
};

/* After the streams. Each may be missing. */
enum launch_fd {
	LAUNCH_DIRECTORY = STREAMS, /* to start in, without a sandbox */
	LAUNCH_CAPTURE,
	LAUNCH_TRACE,
	LAUNCH_PROFILE,
	LAUNCH_PAPERS,
	LAUNCH_CALLS = LAUNCH_PAPERS + PAPERS,
	LAUNCH_RECORDER = LAUNCH_CALLS + CALL_FDS, /* a channel to it */
	LAUNCH_CLIENT, /* a connection to stintd, which brings those above the recorder's */
	LAUNCH_FDS,
};

/* Each may be missing. */
enum done_fd {
	DONE_SCRATCH,
	DONE_NETWORK,
	DONE_FRAME,
	DONE_FDS,
};

/* What init needs from its first instant. It inherits this. */
struct blueprint {
	struct identity identity;
	struct view view;
	struct visit visit;
	bool share_session; /* the program stays in the caller's, and so has its terminal */
};

/* Whether init is PID 1 of a namespace that holds nothing but the box. */
static inline bool blueprint_has_pids(const struct blueprint *blueprint)
{
	return blueprint->view.sandboxed || blueprint->visit.active;
}

/* What can be applied before the command is known. */
struct terms {
	struct group_limits limits;
	enum stint_enforcer memory_by;
	uint64_t disk_bytes;
	uint64_t stack_bytes; /* 0 for the default, which the program may raise */
	uint64_t task_rlimit; /* 0 for none */
	bool counters;
};

struct worker_launch {
	uint64_t setup_ns; /* the limit until it is ready; 0 for a program that is no worker */
	cpu_set_t cpus;    /* where it takes calls */
	cpu_set_t refuge;  /* where it may die without being in its successor's way; may be empty */
};

struct launch {
	uint64_t time_ns, cpu_time_ns;
	cpu_set_t cpus, nodes;
	bool bind_nodes;
	bool confined; /* the recorder has only the box's CPUs too */
	bool enter_directory;
	bool capped; /* as the group is, now that it has its limits */
	bool return_scratch;
	bool trace_as_picture, profile_as_picture;
	struct worker_launch worker;
	struct stream_plan streams;
	char *path;
	char **argv, **environment;
};

enum ending {
	ENDING_NONE,
	ENDING_EXITED,
	ENDING_TIME,
	ENDING_CPU_TIME,
	ENDING_MEMORY,
	ENDING_OUTPUT,
	ENDING_SYSCALL,
	ENDING_CANCELLED,
	ENDING_FAILED,
};

/* Figures that were not measured are STINT_UNKNOWN. */
struct outcome {
	enum ending ending;
	int wait_status;
	uint64_t started_ns; /* 0 if there was no exec */
	uint64_t ended_ns;
	struct group_usage usage;
	enum group_oom oom;
	int64_t peak_rss_bytes;
	struct stint_sched sched;
	struct stint_counters counters;
	bool recorded;
	struct recording_result recording;
	bool disk_full;
	bool output_exceeded;
	bool output_unread;     /* at the wall limit */
	bool may_want_to_write; /* to a file system that is read-only */
	int64_t denied_count;
	size_t fatal_denial;
	struct stint_denial denied[DENIALS_MAX];
};

struct page {
	bool recycles;          /* its network */
	struct network network; /* init inherits the descriptor */
	bool framed;
	struct frame frame; /* init inherits this descriptor too */
	struct terms terms;
	struct group group;
	cpu_set_t first_cpus;    /* for the program's set-up; empty if it has none yet */
	struct watch_slot *slot; /* NULL without BPF */
	struct launch launch;

	_Atomic uint64_t exec_ns; /* set just before the exec */
	int exec_errno;
	/* When the program stopped for its terminal. Init says no more until this is 0 again. */
	_Atomic uint64_t suspended_ns;

	_Atomic int error; /* the first failure of init or of the program's process */
	char message[ERROR_MAX];

	struct outcome outcome;
	/* What the launch points to. Only the pages that it fills take memory. */
	_Alignas(char *) char text[REQUEST_TEXT_MAX + 2 * PATH_MAX];
};

/* Keeps the current error, unless there is an earlier one. Makes no system call. */
static inline void page_fail(struct page *page, int error)
{
	int none = 0;

	if (atomic_compare_exchange_strong(&page->error, &none, error))
		memcpy(page->message, error_message(), strnlen(error_message(), ERROR_MAX - 1));
}
