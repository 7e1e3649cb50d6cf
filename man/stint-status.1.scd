stint-status(1)

# NAME

stint-status, stint-cancel - show and end jobs on a shared supervisor

# SYNOPSIS

*stint status* [*--json*] [*--supervisor* _NAME_]

*stint cancel* [*--supervisor* _NAME_] _ID_...

# DESCRIPTION

Both talk to *stintd*(8), and cover the caller's own jobs. For root they cover
everyone's.

*stint status* prints the CPUs that jobs run on and whether other processes may
use them, the caller's quota, and a line for each box that runs or waits. A job
with a checker or an interactor is several boxes, and so is an invoker with
several workers. Control characters in a command are escaped.

*stint cancel* ends each job that is named, whether it runs or waits. Its
verdict is *cancelled*. An _ID_ is _UID_-_NUMBER_, as *stint status* shows it,
or _NUMBER_ for one of the caller's own. If any _ID_ is malformed, nothing is
cancelled.

# OPTIONS

*--supervisor* _NAME_
	*system*, or the path of a socket. The default is *$STINT_SUPERVISOR*, or
	else *system*, which is _/run/stintd.sock_.

*--json*
	For *status*: print one object, on one line.

*-h*, *--help*
	Show the options.

# JSON

_cpus_
	The CPUs for jobs, as a list such as "2-15".

_reserved_
	Whether a cpuset partition keeps other processes off them.

_quota_
	_cores_, _memory_bytes_, _pids_, _boxes_, _queue_, _time_ns_, _net_,
	_policies_ and _devices_, as in *stintd.conf*(5). A list is null for any.

_jobs_
	An array. Each has _id_, _uid_, _state_ ("running" or "queued"), _place_ in
	the queue or null, _cpus_ or null, _age_ns_ in that state, _command_ up to 400
	bytes, and _command_cut_ if there was more.

# EXIT STATUS

0 on success. 125 for bad input, if stintd cannot be reached, or if a job that
was to be cancelled does not exist. The other jobs are still cancelled then.

# EXAMPLES

Cancel all your jobs that wait:

```
stint status --json | jq -r '.jobs[] | select(.state == "queued").id' |
	xargs -r stint cancel
```

# SEE ALSO

*stint*(1), *stint-run*(1), *stintd.conf*(5), *stintd*(8)
