/*
 * Between a box's init and stint-recorder, which makes the run's trace and its profile. The
 * supervisor starts the recorder as root, with the channel to init as its standard input.
 */
#pragma once

#include <sys/types.h>

#include "base/cpus.h"

enum recording_message {
	RECORDING_BEGIN = 16, /* a struct recording_order, with enum recording_fd */
	RECORDING_READY,      /* the program may start */
	RECORDING_END,        /* a struct recording_end; the box is empty */
	RECORDING_DONE,       /* a struct recording_result; the files are written */
			      /* In place of an answer, the recorder may send WIRE_FAILURE. */
};

/* Each output may be missing. */
enum recording_fd {
	RECORDING_FD_TRACE,
	RECORDING_FD_PROFILE,
	RECORDING_FD_PROGRAM, /* a pidfd of the process that waits to exec the program */
	RECORDING_FD_ROOT,    /* its root directory */
	RECORDING_FDS,
};

struct recording_order {
	uint64_t cgroup_id;
	cpu_set_t cpus;
	bool trace_as_picture;   /* SVG, and not JSON */
	bool profile_as_picture; /* SVG, and not folded stacks */
	/* The program's. Files are opened with no more than its rights, in its mount namespace. */
	uid_t uid;
	gid_t gid;
	char title[256]; /* the start of the command: any bytes, and a NUL */
};

struct recording_end {
	uint64_t started_ns, ended_ns;      /* 0 if there was no exec */
	uint64_t lost_events, lost_samples; /* that found no room in a ring */
	char killed_for[32];                /* "time limit"; empty if the program ended by itself */
};

struct recording_result {
	/* The losses include those of recording_end. */
	int64_t events, lost_events;
	int64_t samples, lost_samples;
	char note[400]; /* what the user should know about the files, or empty */
};
