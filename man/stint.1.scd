stint(1)

# NAME

stint - run code that cannot be trusted to finish or to behave, and learn what it cost

# SYNOPSIS

*stint* _command_ [_option_]... [_argument_]...

*stint* *--help* | *--version*

# DESCRIPTION

*stint* runs a program in a _box_: one sandbox, its cgroup and its cores. A
_spec_, given as options, says what the box may do. A _report_ says how the
program ended, and the time and memory that its whole process tree used.

It works as root and as an ordinary user. BPF needs root or *stintd*(8): without
it time limits are less exact, scheduling is not measured, and there are no
timelines or flame graphs. A limit that was asked for and cannot be enforced stops
the run before it starts, and the message names the fix.

# COMMANDS

*run*
	Run one command in a box, and report on it. See *stint-run*(1).

*bench*
	Compare commands, cutting off the hopeless ones. See *stint-bench*(1).

*batch*
	Run many jobs, with dependencies, across cores or a cluster. See
	*stint-batch*(1) and *stint-jobs*(5).

*host*
	Show the machine, what stint can enforce on it, and the fix for what it
	cannot. See *stint-host*(1).

*policy*
	List, show, check and learn seccomp policies. See *stint-policy*(1) and
	*stint-policy*(5).

*status*, *cancel*
	Show and end your jobs on *stintd*(8). See *stint-status*(1).

*cache*
	List and clear the measurements that programs have stored. See
	*stint-cache*(1) and *stint-cache*(5).

# OPTIONS

*-h*, *--help*
	Show the commands. After a command, show its options.

*-V*, *--version*
	Show the version.

# EXIT STATUS

125 for bad input, and when stint itself fails. *stint run* otherwise passes on
the program's status, or gives one for the limit that ended it.

# ENVIRONMENT

*STINT_BPF*
	With *off*, stint does not use BPF. Each box's init then enforces the time
	limits, and scheduling is not measured.

*STINT_LIBEXEC_DIR*
	Where stint's private programs, such as *stint-helper*, lie. By default stint looks in
	_../libexec/stint_ from its own file, so an installation can be moved.

*STINT_RUNTIME_DIR*
	Replaces the runtime directory. It must belong to the caller, and no one
	else may write to it. Processes with different runtime directories do not
	see each other's leases on cores.

*STINT_SUPERVISOR*
	The default of *--supervisor*; see *stint-run*(1).

*SLURM_JOB_ID*
	If it is set, stint does not use *stintd*(8) by default, so that boxes stay in
	the allocation.

*XDG_CACHE_HOME*
	Where stored measurements lie; see *stint-cache*(1).

# FILES

_/run/stint_, _/run/user/UID/stint_
	The runtime directory, for root and for other users; _/tmp/stint-UID_ where
	that cannot be made. It holds the leases on cores, the cached topology and
	filters, and the pins of the BPF programs. To remove it, run
	*stint host --unload* first, while no box runs.

_/run/stintd.sock_
	The socket of *stintd*(8).

# EXAMPLES

Compile a submission, then run it on one test:

```
stint run -t 30s --rw . -- gcc -O2 -o solution solution.c
stint run -c 1s -m 256M --stdin 1.in --stdout 1.out -- ./solution
```

# SEE ALSO

*stint-run*(1), *stint*(3) for the C library, *stint*(7) for concepts and the threat
model, *stint-trace*(7) for timelines and flame graphs, *stintd*(8)
