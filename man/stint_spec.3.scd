stint_spec(3)

# NAME

stint_spec - what a box may do

# SYNOPSIS

```
#include <stint.h>

struct stint_spec {
	size_t size;

	uint64_t time_ns, cpu_time_ns, memory_bytes;
	uint32_t pids;
	uint64_t max_output_bytes, disk_bytes, stack_bytes;

	uint32_t cores;
	bool smt;
	const char *cpuset, *node;

	const char *const *ro, *const *rw, *const *hide, *const *device;
	const char *root, *chdir;
	bool show_cwd;

	bool net;
	const char *policy;
	const char *const *env;
	bool keep_env, no_sandbox;

	const char *stdin_path, *stdout_path, *stderr_path;
	int stdin_fd, stdout_fd, stderr_fd;

	const char *workdir;
	const char *const *collect;
	const char *expect, *checker, *interactor;

	const char *gpu;

	const char *trace, *profile;
	bool counters;

	uint32_t parallel;
	const char *const *distrust;
	bool patient;
};
```

# DESCRIPTION

Each field is the option of *stint-run*(1) with the same name, and has the same
meaning, default and range: _cpu_time_ns_ is *--cpu-time*, and _stdin_path_ is
*--stdin*. Error messages call a field by its option. Zero, false and NULL mean
the default. A list ends with NULL, and each item is written as the option's
value is.

Through *stintd*(8) the caller's quota bounds the limits, and gives the defaults of
_time_ns_, _memory_bytes_ and _pids_. A job that can never fit it fails with *-EDQUOT*,
and one whose policy, device or network it forbids with *-EPERM*.

These differ from the command line:

_size_
	Set by *STINT_INIT(stint_spec, ...)*. Fields that a program's older header
	lacks get their defaults. A field that the library is too old to know must
	be zero, or the call fails with *-E2BIG*.

_cores_
	A number, or *STINT_CORES_ALL*.

_node_, _gpu_
	Text, such as "0", since 0 is not the default.

_show_cwd_
	Show the working directory read-only, as *stint run* always does. It is off
	by default, because a grader's directory may hold the answers.

_parallel_
	How many boxes the caller runs at a time. The default memory limit is divided
	by it.

_distrust_
	Directories that other boxes can write to, or could before. As beneath a
	directory of _rw_, stint follows no link and opens no special file there. The
	box does not see them.

_patient_
	For a box with no placement option that finds no core free: wait instead of
	sharing one, as long as another patient box of this supervisor is running. So
	many such boxes fill the free cores, and one of them always runs.

_stdin_fd_, _stdout_fd_, _stderr_fd_
	A descriptor in place of the stream's path; setting both is an error. The
	box gets a copy, and the caller keeps its own. 0 means that the stream is
	inherited.

The library opens the streams and _expect_. The supervisor opens the other paths,
so _/dev/fd_ and _/proc/self_ do not mean the caller's in those. Every path is
opened with the caller's rights, also through *stintd*(8).

# EXAMPLES

```
const char *const writable[] = {"build:/work", NULL};
struct stint_spec spec = STINT_INIT(stint_spec,
	.cpu_time_ns = 2 * STINT_SEC,
	.memory_bytes = 256 << 20,
	.rw = writable,
	.chdir = "/work",
	.stdin_path = "/dev/null");
```

# SEE ALSO

*stint-run*(1), *stint*(3), *stint_run*(3)
