/* SPDX-License-Identifier: MIT */
/* What a box may do. See stint_spec(3). */
#ifndef STINT_SPEC_H
#define STINT_SPEC_H

#include <stint/core.h>

#define STINT_CORES_ALL UINT32_MAX

/* Zero, false and NULL mean the default. Lists end with NULL. */
struct stint_spec {
	size_t size;

	uint64_t time_ns;
	uint64_t cpu_time_ns;
	uint64_t memory_bytes;
	uint32_t pids;
	uint64_t max_output_bytes;
	uint64_t disk_bytes;
	uint64_t stack_bytes;

	uint32_t cores;
	bool smt;
	const char *cpuset; /* "0-3,8" */
	const char *node;   /* "0": text, since node 0 is not the default */

	const char *const *ro; /* "PATH" or "PATH:DEST" */
	const char *const *rw;
	const char *const *hide;
	const char *const *device;
	const char *root;
	const char *chdir;
	bool show_cwd; /* show the working directory read-only, as `stint run` does */

	bool net;
	const char *policy;
	const char *const *env; /* "NAME" or "NAME=VALUE" */
	bool keep_env;
	bool no_sandbox;

	const char *stdin_path;
	const char *stdout_path;
	const char *stderr_path;
	int stdin_fd; /* instead of a path; the caller keeps its own copy */
	int stdout_fd;
	int stderr_fd;

	const char *workdir;
	const char *const *collect; /* "FILE" or "FILE:DEST" */
	const char *expect;
	const char *checker; /* a command line: words, with quotes */
	const char *interactor;

	const char *gpu; /* "0": text, since GPU 0 is not the default */

	const char *trace;   /* a file that ends in .json or .svg */
	const char *profile; /* a file that ends in .svg or .folded */
	bool counters;

	uint32_t parallel;           /* the default memory is divided among so many boxes */
	const char *const *distrust; /* directories that other boxes can write to */
	bool patient; /* rather than share a core, wait while another patient box runs */
};

#endif
