stint-trace(7)

# NAME

stint-trace - the timeline and the flame graph of a run

# SYNOPSIS

*stint run --trace* _FILE_*.json*|_FILE_*.svg* _COMMAND_...

*stint run --profile* _FILE_*.svg*|_FILE_*.folded* _COMMAND_...

# DESCRIPTION

A _trace_ shows when each thread of a box ran, waited and slept. A _profile_
shows which functions used its CPU time. Both cover the whole tree from the
program's *exec* to the end of the run, also if a limit ended it. They need BPF,
and no change to the program. In libstint they are the fields *trace* and
*profile* of *stint_spec*(3).

What a file lacks is said in the file, in the summary, and in the report's
*recording.note*. The pictures hold no script. A browser shows the figures of
whatever is under the pointer.

# THE TRACE

Each thread has a track, with the pid and tid that the box sees and the last name
that it had. It is in one of these states:

*running*
	On a CPU. This includes interrupts, and time that a hypervisor took.

*waiting for a CPU*
	Runnable, while another thread of the box or another task had the CPU.

*waiting for I/O*
	Asleep until a block device answers.

*sleeping*
	Asleep for any other reason: a timer, a pipe, a lock, a child.

Each of the box's CPUs has a track too, with the threads that ran on it.
*other tasks* is time that tasks outside the box had the CPU while the box wanted
it. They are never named. It is drawn in one piece, just before the turn that it
delayed. A gap is time in which the box did not want the CPU.

## As a picture

CPUs come first, and then each process with its threads. The last column is the
time for which each ran. Where a column of pixels covers several states, each has
a share of its height. A line goes from a fork to the child, a diamond is an
*exec*, and a red line is the kill.

Much waiting under *other tasks* means that the box needs cores of its own. Much
waiting without them means that it has more busy threads than CPUs.

## As JSON

The file is in Chrome's trace event format, with one event on each line. Open it
at https://ui.perfetto.dev. Times are microseconds from the *exec*.

[[ *ph*
:[ *name*
:[ *args*
|  X
:  a state
:  *cpu*, if it is running
|  X
:  on a CPU: a thread's name
:  *tid*
|  X
:  *other tasks*
:  none
|  X
:  *merged*
:  *slices*, and *running_ns*, *waiting_ns*, *io_ns*, *sleeping_ns*, *foreign_ns*
|  i
:  *fork*, *new thread*
:  *child*, a tid
|  s, f
:  *birth*
:  none: an arrow to the child
|  i
:  *exec*
:  *name*
|  i
:  *end*, or *killed:* and why
:  none

The CPUs are the threads of a process 5000000, named *CPUs*. Each *dur* is a
nanosecond short, so that no viewer's rounding makes slices overlap.

*otherData* has the *command*, *started_ns* and *wall_ns* as in the report,
*killed_for* or null, and the counts *events*, *lost_events*, *threads_left_out*
and *execs_left_out*. *merged_up_to_ns* is 0 if no slice was merged.

# THE PROFILE

Each of the box's CPUs is sampled 997 times a second, so a sample stands for
about a millisecond of CPU time. Sleeping and waiting are not sampled: the trace
has those.

In the picture, a function lies on top of its caller, and is as wide as its share
of the samples. The bottom row has the threads' names. The order from left to
right is that of the names, and not of time. A function's own time is the part of
it that has nothing on top.

A *.folded* file has a line for each stack: the names from the thread's to the
leaf's with semicolons between them, a space, and the number of samples. Remarks
come last, on lines that start with *#*. A semicolon in a name becomes a colon,
and a *#* or a space at its start an underscore.

C++ and Rust names are demangled, without their parameters. An inlined function
counts as its caller, and a function that ends with a tail call is not seen.
Names in brackets are not functions:

*[kernel]*
	The kernel, in a system call, a page fault or an interrupt.

*[*_FILE_*]*
	Code in that file that has no symbol. The file's own tables are read, and
	its debug file in the box's _/usr/lib/debug/.build-id_. No server is asked.

*[generated code]*
	Code that is in no file, as a just-in-time compiler makes.

*[unknown]*
	Code that was not seen to be mapped, as in a program that may be executed
	but not read.

*[missing frames]*
	Callers that could not be found. What lies on top of it is right.

*[lost samples]*
	Samples that found no room on their way from the kernel, or that it left out
	to keep within *kernel.perf_event_max_sample_rate*.

## Frame pointers

The kernel follows a stack by its frame pointers, which optimizing compilers
leave out. For whole stacks, build with *-fno-omit-frame-pointer*, or with
*-C force-frame-pointers=yes* for Rust. The leaf is right in any case.

On x86-64, stint also reads each file's unwinding tables. With them it finds the
callers that lie in the top 512 bytes of the stack, and cuts a stack where its
frame pointer cannot be trusted. Elsewhere it cuts a stack at the first address
that is not code, and may miss the caller of a leaf.

# LIMITS

Slices
	131,072. Past that, neighbours that are short together are merged into one
	that has their sums, as coarsely as is needed. Long slices and the last
	2,048 stay exact.

Threads
	The first 16,384 have tracks, and later ones show only on the CPUs. The first
	16,384 execs are marked. A picture has rows for the 100 threads that ran
	longest.

Stacks
	127 frames each, and 16 MiB of distinct ones. Past that, a random half of all
	samples is kept, as often as is needed, and the counts are scaled up.

Files
	4,096 that are mapped or were sampled. Each is opened as soon as it is
	mapped, so it may be deleted. One that was written during the run is copied,
	up to 64 MiB and 256 MiB in all, so it may also be overwritten. A larger one
	keeps its space until the run ends. A library that is gone within a moment of
	being mapped may lose its symbols.

Symbols
	511 bytes each. Reading them may take 10 s and 1 GiB a file, and no file is
	begun after 60 s.

Output
	1 GiB a file.

Events and samples are lost if the recorder gets no CPU for a tenth of a second
or more. The report counts them. The
recorder keeps off the box's CPUs if the caller has others, and otherwise shows
among the *other tasks*. Under *stintd*(8) its memory counts in the tenant's
quota, and it has only the box's CPUs unless some are kept from jobs.

# SECURITY

The files are made by *stint-recorder*, a process outside the box. Before the
program starts it takes a uid that nobody else has. It opens only regular files,
in the box's view and with the program's rights.

When the run has ended it gives up those rights and its access to the kernel's
events, and limits its own system calls and memory. Only then are ELF files
parsed, each by a process that holds no other file. A malformed one costs only
its own symbols.

Names are the program's choice. Controls, and bytes that are not UTF-8, are shown
as *\\x*_NN_; in JSON the latter become U+FFFD.

# EXAMPLES

See why a build is slow, and where a test spends its first ten seconds:

```
stint run --cores all --rw . --trace build.json make -j8
stint run -t 10s --profile test.svg ./slow-test
```

# SEE ALSO

*stint-run*(1), *stint_spec*(3), *stint_report*(3), *stint*(7), *perf-record*(1)
