stint-run(1)

# NAME

stint-run - run one command in a box, and report what it cost

# SYNOPSIS

*stint run* [_option_]... [*--*] _command_ [_argument_]...

# DESCRIPTION

*stint run* runs _command_ in a sandbox, under limits that hold for its whole
process tree, pinned to a core. The run ends when its first process ends;
whatever that left behind is killed. stint then prints one line on standard
error, and exits with the program's status or that of the limit that ended it.

Options end at the first word that is not one. _command_ is not passed to a
shell. Pipes and a terminal work as with any command. Ctrl-C goes to the program, and a
second one within a second ends the run. So does SIGINT, SIGTERM, SIGHUP or
SIGQUIT from a process. Wall time goes on counting after Ctrl-Z. If the program is
killed, the terminal gets its modes back. Without root a box has a session of its
own, so it has no _/dev/tty_, and is not stopped for reading in the background.

Bad input is refused before anything runs. So is a limit that was asked for and
cannot be enforced. A default limit or a measurement that the host cannot give
is null in the report, and named in the summary; *stint-host*(1) gives the fix.

# VALUES

_DUR_
	A number with *ns*, *us*, *ms*, *s*, *m*, *h* or *d*, such as *250ms* or
	*1.5s*. A bare number is seconds. From 1 microsecond to 365 days.

_SIZE_
	A number with *K*, *M*, *G*, *T* or *P*, in any letter case. *256M* and
	*256MiB* are binary, and *256MB* is decimal. A bare number is bytes; below
	1M it is taken for a forgotten unit and refused, except by *--max-output*.
	At most 1P.

Zero is refused: to have no limit, leave the option out. Of an option that is
given twice, the last counts. *--ro*, *--rw*, *--hide*, *--device* and *--collect*
add up instead, to 256 each, and *--env* to 4096.

# LIMITS

*-t*, *--time* _DUR_
	Wall time, from the program's *exec*. Set-up and waiting for cores never
	count. Default: none.

*-c*, *--cpu-time* _DUR_
	CPU time of the whole tree. Without *--time* it implies a wall limit of 3
	times _DUR_ plus 1 second, which ends a program that sleeps. Default: none.

*-m*, *--memory* _SIZE_
	Memory of the whole tree, swap and files in _/tmp_ and _/dev/shm_ included.
	Reserved address space does not count. At least 1M. Default: half of what
	the caller has.

*--pids* _N_
	Processes and threads at one time. Past it, *fork* fails. Default: 1024.

*--max-output* _SIZE_
	Bytes written to standard output and standard error together. What came
	before the limit is kept. Counted output goes through a pipe, so the
	program does not see a terminal. Default: 1G for output that is judged, or
	goes to a file of *--stdout* or *--stderr*; else none.

*--disk* _SIZE_
	Size of the private _/tmp_, _/dev/shm_ and *--workdir* together. It does not limit what is
	written under *--rw*. At least 4K. Default: the memory limit.

*--stack* _SIZE_
	The main thread's stack. At least 64K. Default: 8M.

# PLACEMENT

With none of these options a box is pinned to one core: a free one if there is
one, else the least busy. It never waits, so *stint run a | stint run b* cannot
deadlock. Boxes that shared a core all say so in their reports.

With any of them the box waits until its cores are free of the same user's other
boxes, and holds them until it ends. Programs outside stint are not kept off
them; the report's *foreign_ns* says how much they ran. Every choice stays within
the CPUs and nodes that the caller may use.

Through *stintd*(8) the CPUs are the daemon's, cores and GPUs are held against other
users too, and any box may have to wait for its turn.

*--cores* _N_|*all*
	Whole physical cores, with memory from their node. They are of one kind,
	and within one L3 cache and one NUMA node, where that many fit. The box sees
	one hardware thread of each.

*--smt*
	Let the box use every hardware thread of its cores.

*--cpuset* _LIST_
	Exactly these CPUs, such as *0-3,8*. Not with *--cores* or *--smt*.

*--node* _N_
	Take cores and memory from this NUMA node, or list of nodes. With *--cpuset*
	it chooses only the memory.

*--gpu* _N_
	Wait for this NVIDIA GPU, and hold it against the same user's other boxes. GPUs
	count from 0, in the order of the nodes _/dev/nvidia0_, _/dev/nvidia1_ and so on
	that exist. The box gets that node, the driver's control nodes and its files in
	_/sys_, *CUDA_VISIBLE_DEVICES=0*, and by default the policy *gpu*. The GPU's own
	memory has no limit. Where only *LD_LIBRARY_PATH* leads to the driver's libraries, add
	*-e LD_LIBRARY_PATH*.

	It has been tried on one H100 with driver 580, with CUDA C++, PyTorch, Triton, JAX
	and CuPy, and not on a host with several GPUs or with MIG.

# FILES IN THE BOX

By default a box sees:

- the system directories and the harmless part of _/etc_, read-only;
- a private _/tmp_, _/dev/shm_ and _/proc_, and a minimal _/dev_;
- its own memory cgroup, read-only, from which Java and Node size their heaps;
- the program's own file;
- the working directory, read-only, unless
  it is _/_, a home directory, a shared place such as _/tmp_, or one of the
  system's such as _/etc_.

The working directory is shown without its sockets, its FIFOs and what is mounted
below it. Without root a mount below it is refused: use *--ro .* there.

The harmless part of _/etc_ is the loader's cache, alternatives, the time zone,
certificates, fonts and the settings of common language runtimes; with *--net*,
also name resolution. The lists of users and groups are made up.

The program starts in the working directory if that, or something in it, is
shown; else in _/tmp_.

A write anywhere but in _/tmp_, _/dev/shm_, or under *--rw* or *--workdir* fails;
none is silently thrown away.

*--ro* _PATH_[:_DEST_]
	Show a file or directory read-only, at _DEST_ or else at its own path. A _DEST_
	inside another of the host's directories must exist there.

*--rw* _PATH_[:_DEST_]
	The same, and writable. What the box creates there belongs to the caller; under
	root, to the owner of _PATH_.

*--hide* _PATH_
	Cover a file or directory wherever it would show, also inside *--ro* and *--rw*.

*--device* _PATH_
	Let the box use this device.

*--root* _DIR_
	Show _DIR_ in place of the host's system directories.

*--chdir* _DIR_
	Start in this directory of the box.

# SANDBOX

*--net*
	Share the host's network. Default: a private loopback only.

*--policy* _NAME_|_FILE_
	The seccomp policy: one that *stint policy list* names, or a file in the OCI
	format. See *stint-policy*(5). Default: *default*. That denies *ptrace*, so
	a program built with AddressSanitizer needs *-e ASAN_OPTIONS=detect_leaks=0*.

*-e*, *--env* _NAME_[=_VALUE_]
	Set a variable, or pass on the caller's if it has one. By default a box gets
	the caller's *PATH*, *LANG*, *LC\_\**, *TZ* and *TERM*, and *HOME=/tmp*.

*--keep-env*
	Pass on the whole environment.

*--no-sandbox*
	Limits and measurement only, for trusted code. The program has the caller's
	files, network, environment and rights. *--ro*, *--rw*, *--hide*, *--device*,
	*--root*, *--disk*, *--workdir*, *--gpu*, *--net* and *--policy* are refused with it.

# STREAMS

*--stdin* _FILE_, *--stdout* _FILE_, *--stderr* _FILE_
	Redirect a stream. The file is opened with the caller's rights, and need not
	be in the box's view. Under a directory of *--rw* it must be a regular file,
	reached by no symbolic link, since an earlier box could have left either.
	With *-*, _/dev/stdout_ or _/dev/fd/N_ it is that descriptor as it stands.
	The file of standard input stays read-only under *--rw*. Default: inherited.

# GRADING

A program is judged only if it has ended well. The answer, the files that a judge's
command names outside the system, and an interactor's input are hidden from it.
Other tests' answers are not: keep them out of its view, or use *--hide*.

*--workdir* _DIR_
	Start in a writable copy of _DIR_, at the same path, that is thrown away. Links
	are copied as links, and special files are left out. At most 1,000,000 entries
	and 128 levels.

*--collect* _FILE_[:_DEST_]
	Keep _FILE_ from that copy: as _DEST_, in _DEST_ if that is a directory, or else
	in the working directory. It is kept from a failed run too. It must be a
	regular file, reached by no link, and no larger than *--disk*. If there is
	none, _DEST_ stays as it was, and a run that ended well is *wrong*.

*--expect* _FILE_
	Compare standard output with _FILE_, token by token. The kind and amount of
	white space, and a UTF-8 byte order mark, do not count. The message names the
	first difference. Judged output is shown only if *--stdout* is given.

*--checker* '_CMD_'
	Judge by running _CMD input output answer_ in a box of its own, as testlib
	checkers are run. The three are copies of standard input, which must not be a
	pipe, of standard output, and of the file of *--expect* or else an empty one.
	_CMD_ is split at spaces, with a shell's quotes and no expansion.

	Status 0 accepts. 1, 2, 4, 8, and the partial scores 7 and 16 to 116, give
	*wrong*. Any other ending gives *error*. The last line that it printed joins
	the message.

	It has 60 seconds, and otherwise the default limits and policy. It sees the
	system, the files that _CMD_ names, the working directory and each *--ro*
	without a _DEST_, but of a directory of *--rw* only those files.

*--interactor* '_CMD_'
	Run _CMD input output answer_ beside the program, in a box like a checker's.
	Pipes join each one's standard output to the other's standard input. _input_ is
	the file of *--stdin*, and what it writes to _output_ goes to *--checker*. It
	has 5 seconds more than the program's wall limit.

	If either ends first and badly, that decides the verdict, and the other is
	cancelled. Otherwise both must end well. Each sees its pipes end only when the
	other has ended.

# WHERE THE TIME WENT

BPF needs root or *stintd*(8). With it every report splits the life of each process and thread, and says what
others took; *-v* shows that. The options below need no change to the program.
*stint-trace*(7) describes their files. Without BPF the first two are refused.

*--trace* _FILE_
	Write a timeline of threads and CPUs: _FILE.json_ for Perfetto, or
	_FILE.svg_ as one picture.

*--profile* _FILE_
	Write a flame graph of the whole tree: _FILE.svg_, or _FILE.folded_ for other
	tools.

*--counters*
	Count cycles, instructions, cache misses and branch misses in user space,
	where the host has such counters. They make each context switch slower, most
	of all in a virtual machine, so only this option and *-v* turn them on.

# REPORTING

*--report* _FILE_
	Write the report as one line of JSON. The file is opened and emptied before
	the run, once the options have been accepted; a run that then cannot start
	gets an *error* report. Whatever the box did to the file is undone. If it
	took the file's directory away, stint exits with 125.

	With *-*, _/dev/stdout_, _/dev/stderr_ or _/dev/fd/N_ the report is appended
	to that descriptor. The program can write to its own streams, and so forge a
	line there: for untrusted code name a file, or redirect the stream.

*-q*, *--quiet*
	Print no summary. Errors are still printed.

*-v*, *--verbose*
	Print every figure of the report, with a row for each of the busiest processes
	and threads.

*--supervisor* *private*|*system*|_SOCKET_
	Who runs the box: the *stint* process itself, with the caller's rights; *stintd*(8)
	at _/run/stintd.sock_; or a *stintd* at that path, which must have a slash.

	Default: *$STINT_SUPERVISOR*; else *system* for a caller that is not root, can connect,
	and is not in a Slurm job; else *private*. One that is named and cannot be reached is
	an error. Through *stintd* the caller's quota bounds the limits, and gives the defaults of
	*--time*, *--memory* and *--pids*; see *stint-status*(1).

*-h*, *--help*
	Show the options.

The summary gives the verdict, wall time, CPU time, peak resident memory and
CPUs; then *shared* or *disturbed* where they apply, the denied calls, and what
was not enforced or not measured. Where the sandbox is the likely cause of a
failure, a second line names the option that would allow it. Programs should
read the report instead.

# VERDICTS AND EXIT STATUS

*ok*, *exit*
	The program exited with 0, or with something else. Its own status.

*signal*
	It died of a signal that stint did not send. 128 + the signal.

*time*, *cpu-time*
	That limit ended it, or its counted output was still unread at the wall limit.
	124.

*memory*
	A process was killed for the box's memory limit, and the rest with it. 137.

*output*
	The output limit ended it. 153.

*pids*, *disk*
	It hit that limit, and then failed. Its own status.

*wrong*
	It ended well, and its answer was rejected or a file to collect is missing. 1.

*syscall*
	A killing rule of the policy ended it; the message names the call. 159.

*cancelled*
	The caller interrupted it. 128 + the signal.

*error*
	Bad input, or stint or the host failed; an out-of-memory kill from outside
	the box is one such failure. 125; 126 if the program is not executable; 127
	if it was not found.

A program can exit with any of these statuses. Only the verdict tells *exit 124*
from a timeout.

# THE REPORT

Times are in nanoseconds. What was not measured, or does not apply, is null and
never 0. Bytes of the command or the message that are not UTF-8 become U+FFFD.

*schema*
	The layout's number, which is 1. New keys may appear without changing it.

*command*, *verdict*, *message*
	What ran, and how it ended.

*exit_code*, *signal*
	The first process's exit status, or the signal that ended it.

*hint*
	The option to try, where the sandbox may have caused the failure.

*started_ns*, *wall_ns*
	*CLOCK_MONOTONIC* at the *exec*, and the time from there to the end.

*setup_ns*, *queued_ns*
	Time before the *exec*: making the box, and waiting for cores.

*cpu_ns*, *user_ns*, *system_ns*
	CPU time of the whole tree, and its two parts.

*memory*
	*peak_bytes* is the cgroup's peak, page cache included. *peak_rss_bytes*
	leaves that out, and is the figure in the summary. *oom_kills* counts
	processes killed for lack of memory.

*placement*
	The box's *cpus* and *nodes*. *exclusive* is false if another box had one of
	its cores at any time. *reserved* is true if a cpuset partition kept every
	process outside *stintd*(8) off them.

*sched*
	From the scheduler's tracepoints; each is null without BPF. *running_ns*,
	*waiting_ns* (runnable, but not running) and *blocked_ns* are summed over
	threads. *foreign_ns* is time that others ran on the box's CPUs while it
	wanted them, and that the hypervisor took. *switches*, *preemptions* and
	*migrations* are counts.

	*disturbed* follows from *interference*. It is true if other tasks and the
	hypervisor together took more than 1% of the wall time, or interrupts or
	siblings more than 5%, and in each case more than 100 microseconds.

*interference*
	*tasks_ns*: other tasks had a CPU for which the box waited. They are never
	named. *interrupts_ns*: devices and the timer interrupted a thread of the box.
	*hypervisor_ns*: the host of a virtual machine took its CPU, as far as the
	host tells. *siblings_ns*: other tasks ran on the rest of its core at the
	same time.

*threads*, *processes*, *total*
	An entry for each of the first 1,024 threads, and for their processes, in the
	order of birth. *unlisted_threads* counts the others, which only *total* has.
	*pid*, *tid* and *parent* are as the box sees them; *name* is the last that
	the program chose. *born_ns* counts from the *exec*.

	A thread's *life_ns* is made up of *running_ns*, *waiting_ns* (for a CPU),
	*sleeping_ns* and *io_ns* (asleep for a disk). Beside these stand *switches*,
	*preemptions*, *migrations*, *minor_faults*, *major_faults* and *latency*,
	whose element _i_ counts the waits for a CPU that were below 2^_i_
	microseconds and not in an earlier one. The twentieth has all longer waits,
	and zeros at the end are left out. A process has the sums of its threads.

*counters*
	*cycles*, *instructions*, *cache_misses* and *branch_misses*. One that had to
	share the hardware with another user is null. So is one that missed more than
	10 ms and 1% of the user time: the kernel stops counting a process that
	executes a file which it may not read.

*frequency*
	The *governor* of the box's first CPU, and whether *turbo* is allowed.

*recording*
	With *--trace*, the number of *events* and of *lost_events*; with *--profile*,
	of *samples* and *lost_samples*. *note* is what to know about the files.

*denied*
	How often the policy denied each system call.

*enforced_by*
	What held each of *time*, *cpu_time*, *memory*, *pids* and *cpus*: *bpf*,
	*init*, *cgroup1*, *cgroup2*, *rlimit*, *affinity*, or null for nothing.

*checker*, *interactor*
	That box's own report, where one ran.

*ended_first*
	With an interactor: *program* or *interactor*.

# EXAMPLES

Judge a submission on one test:

```
stint run -c 1s -m 256M --policy strict --stdin 1.in --expect 1.ans \\
	--report 1.json -- ./solution
```

Build on every core, writing only to the working directory:

```
stint run --cores all -t 10m --rw . -- make -j8
```

Use a toolchain from the home directory, with the network:

```
stint run --ro ~/.pyenv --net -e https_proxy -- python fetch.py
```

# SEE ALSO

*stint*(1), *stint-batch*(1), *stint-bench*(1), *stint-host*(1), *stint-policy*(1),
*stint_run*(3), *stint-trace*(7), *stint*(7), *stintd*(8)
