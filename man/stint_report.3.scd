stint_report(3)

# NAME

stint_report, stint_report_release, stint_report_json, stint_verdict_name, stint_enforcer_name - what happened in a box

# SYNOPSIS

```
#include <stint.h>

struct stint_report {
	size_t size;

	char **command;
	enum stint_verdict verdict;
	int exit_code, signal, exit_status;
	char *message, *hint;

	int64_t started_ns, wall_ns, setup_ns, queued_ns;
	int64_t cpu_ns, user_ns, system_ns;

	struct stint_memory memory;
	struct stint_placement placement;
	struct stint_sched sched;
	struct stint_denial *denied;
	int64_t denied_count;
	struct stint_enforced_by enforced_by;

	struct stint_report *checker, *interactor;
	enum stint_party ended_first;

	struct stint_life *processes, *threads;
	size_t process_count, thread_count;
	int64_t unlisted_threads;
	struct stint_account total;

	struct stint_counters counters;
	struct stint_frequency frequency;
	struct stint_recording recording;
};

void stint_report_release(struct stint_report *report);
int stint_report_json(const struct stint_report *report, char **ret);
const char *stint_verdict_name(enum stint_verdict verdict);
const char *stint_enforcer_name(enum stint_enforcer enforcer);
```

# DESCRIPTION

The fields, and those of the inner structures, have the names and meanings of the
JSON report in *stint-run*(1). Where that has null, a figure is *STINT_UNKNOWN*,
which is -1, and a string is NULL. These differ:

_size_
	Set by *STINT_INIT(stint_report)*, before the report is passed to any call.

_verdict_
	*STINT_OK*, *STINT_EXIT*, *STINT_SIGNAL*, *STINT_TIME*, *STINT_CPU_TIME*,
	*STINT_MEMORY*, *STINT_OUTPUT*, *STINT_PIDS*, *STINT_DISK*, *STINT_SYSCALL*,
	*STINT_WRONG*, *STINT_CANCELLED* or *STINT_ERROR*. An empty report has *STINT_ERROR*. Later
	versions may add verdicts.

_exit_status_
	What *stint run* would exit with.

_placement_
	_cpus_ and _nodes_ are arrays of _cpu_count_ and _node_count_ numbers.

_sched_
	If _measured_ is false, its figures are *STINT_UNKNOWN*. It also holds the four
	figures of *interference*.

_processes_, _threads_
	Arrays of _process_count_ and _thread_count_ entries, whose sums are in
	_account_. Its _latency_ has *STINT_LATENCY_BUCKETS* elements.

_frequency_
	_governor_ is empty where it is unknown, and _turbo_ is 1, 0 or *STINT_UNKNOWN*.

_denied_
	An array of _denied_count_ entries, each with a call's _name_ and _count_.
	_denied_count_ is *STINT_UNKNOWN* where denials could not be watched.

_enforced_by_
	For each limit, *STINT_BY_BPF*, *STINT_BY_INIT*, *STINT_BY_CGROUP1*,
	*STINT_BY_CGROUP2*, *STINT_BY_RLIMIT*, *STINT_BY_AFFINITY* or
	*STINT_BY_NOTHING*.

_checker_, _interactor_
	NULL unless one ran. They are released with the report that holds them.

_ended_first_
	*STINT_PROGRAM* or *STINT_INTERACTOR*; *STINT_NEITHER* without an interactor.

The strings may hold any bytes. Escape them before they reach a terminal.

*stint_report_release*() frees what the report points to and empties it, so that
it can be used again. It takes NULL, and a report that was never filled.

*stint_report_json*() stores in _\*ret_ the line that *stint run --report* writes,
without a newline. The caller frees it with *free*(3).

*stint_verdict_name*() and *stint_enforcer_name*() return the names used in JSON,
such as "cpu-time" and "cgroup2".

# RETURN VALUE

*stint_report_json*() returns 0 or a negative *errno* value. The two functions of
names return NULL for a value that is not of the enumeration, and for
*STINT_BY_NOTHING*.

# SEE ALSO

*stint-run*(1), *stint*(3), *stint_run*(3)
