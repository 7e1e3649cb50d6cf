stint-batch(1)

# NAME

stint-batch - run many jobs, with dependencies, across cores or a cluster

# SYNOPSIS

*stint batch* [_option_]... [_jobs_]

# DESCRIPTION

*stint batch* runs each job of the file _jobs_ in a box of its own, and writes one
result for each as it ends. Both are JSON, one object a line; *stint-jobs*(5) has
the keys. With *-*, or with no file, the jobs come from standard input.

All the input is read and checked first, also from a pipe: no job starts before its
end. A misspelt key, a bad value, a duplicate or unknown id, a cycle, or two jobs with
one output file is refused with its line number, and nothing runs. For jobs that follow
from others' results, see *stint_task*(3). What depends on the host, such as a missing
file, gives that job the verdict *error* when its turn comes.

Jobs start in the order of the file, each once all that it comes *after* have
ended *ok*. If one of those ends otherwise, the job is *skipped*. The folders of
*stdout*, *stderr*, *collect*, *trace* and *profile*, of the results and of the CSV file
are made as needed. A job may *collect* over the file of an earlier line that its *after*
names, so that steps can update one folder.

On a terminal a bar shows the progress. At the end, a table on standard error
gives the count of each verdict, and one example of each that is not *ok*.

# DEFAULTS OF THE JOBS

The options of *stint-run*(1) from *--time* to *--counters* are the defaults of
every job. A job's key replaces the option, but lists add up, as when an option
is given twice. These defaults differ from those of *stint run*:

Files
	The working directory is not shown, since it may hold the answers. *--ro .*
	shows it. A program that is named by its path needs no option.

Streams
	Standard input is empty. The start and the end of standard output and standard
	error are kept in the result.

Memory
	Half of what the caller or its quota has, divided by the number of parallel jobs.
	Fewer jobs run at a time before that goes below 128 MiB, or 16 MiB with *-j*.

Placement
	Without *-j*, a job waits for a core that no other box has, unless no job of the
	batch is running: then it shares one. With *--cores 1* it always waits, and all
	jobs get cores of one kind.

# OPTIONS

Options may come before or after _jobs_.

*-j*, *--jobs* _N_
	Run up to _N_ jobs at a time, at most 4096. Jobs with no placement option then
	never wait for a core, and share one where none is free. Default: one job for
	each physical core that the caller may use, within its CPU quota.

	Either way, a job starts only if its memory limit and those of the running
	jobs together fit in the memory that was available when the batch began. One
	that is too large for that runs alone.

*--fail-fast*
	At the first job that is not *ok*, cancel the running jobs and start no more.
	Its dependants are *skipped*. Other jobs that have not started get no result.

*--results* _FILE_
	Append the results to _FILE_, instead of standard output. A file that holds
	anything is refused without one of the next two options, and so is one that
	another batch is writing to.

*--resume*
	Run only the jobs that have no result in that file, which need not exist. See
	*RESUMING*.

*--overwrite*
	Empty that file first.

*--export-csv* _FILE_
	At the end, also after an interruption, write a row for each job in the order of
	_jobs_. _FILE_ is replaced; *-* is standard output.

	The columns are *id*; each name in the jobs' *tags*; then *verdict*, *exit_code*,
	*signal*, *wall_ns*, *cpu_ns*, *peak_rss_bytes* and *message*, which are empty for
	a job that did not run. A tag named like one of those is headed *tags.*_NAME_,
	and tags that are not an object go in one column, *tags*. At most 1000 names.
	Text that a spreadsheet would take for a formula gets an apostrophe in front.

*--shard* _I_/_N_|*slurm*
	Run only part _I_ of _N_, counting from 1. See *SHARDS*.

*-q*, *--quiet*
	Show no progress bar and no table. Errors are still printed.

*--supervisor* _NAME_
	As in *stint-run*(1).

*-h*, *--help*
	Show the options.

# RESUMING

A result is written before its dependants start, in one piece, and is never held
in a buffer. So a batch that is killed, even with SIGKILL, loses only the jobs
that were running. SIGINT, SIGTERM, SIGHUP and SIGQUIT cancel those and record
them as *cancelled*; the same signal over a second later ends stint at once.

*--resume* drops *cancelled* results, each *error* of a program that never began, and
a last line that was cut off, and runs those jobs again, so the file has one line
for each job. Every other result
stands, and counts in the table, the CSV file and the exit status. To repeat a
job, remove its line: those that were *skipped* for it get their turn, and other
dependants are repeated only if their lines go too. Jobs may be added to _jobs_
between runs. A result whose *command* is no longer its job's is refused. One
that came from other limits or options stands, with a warning that *-q* does not hide.
A change within an input file is not noticed.

# AS A TENANT

Through *stintd*(8), the quota of *stintd.conf*(5) takes the place of the caller's cores
and memory. No more jobs run at a time than its *boxes* or its *queue*, whatever *-j* says.
Their *pids* must fit in it together, as their memory must. A job that names none gets an
equal part, of at most 1024 and half the quota; fewer jobs run at a time before that goes
below 64, or 4 with *-j*.

While your other programs fill the queue, the batch waits. If stintd stops, the batch ends
with status 125, and *--resume* runs the rest.

# SHARDS

Jobs that are joined by *after*, in either direction, form a family and stay in
one shard. Each family, in the order of the file, goes to the shard that has the
fewest jobs so far. Every shard works this out alone from the same file, so their
results concatenate to those of the whole, and *--resume* without *--shard* takes
that file too. A step that all jobs come after makes them one family: run it first,
by itself.

*{shard}* in the _FILE_ of *--results* or *--export-csv* is replaced by _I_. Resume
with the same _N_.

With *slurm*, each task of *srun*(1) is a shard, and so is each task of a job array,
or each pair of the two. A batch script that runs stint without *srun* is one task,
however many it was allocated. An array's indices must be evenly spaced. To repeat
only some tasks of an array, use *--shard $SLURM_ARRAY_TASK_ID/*_N_.

Start one task on each node: it fills the CPUs that Slurm gave it, and its boxes
stay in Slurm's cgroups. *stint-host*(1), run there, shows what can be enforced.

# WHAT A JOB CANNOT DO

These hold for jobs that have a sandbox.

- The results and the CSV file are hidden from every job, and _jobs_ from every job
  that has an *rw*. A job's output cannot be sent to any of them.
- stint follows no link, and opens no special file, beneath a directory that any
  job of the file has as *rw*. A job that names one gets the verdict *error*.

A job that can write to a folder _above_ the one with the results can rename that
one, and put its own in its place. stint then stops with status 125, and says where
the real results are. Keep them outside every *rw*, or directly in it.

# EXIT STATUS

0 if every job is *ok*; 1 if not; 125 for bad input, or if the results cannot be
written or the supervisor fails. After a signal, stint dies of that signal.

# ENVIRONMENT

*SLURM_PROCID*, *SLURM_STEP_NUM_TASKS*, *SLURM_NTASKS*, *ENVIRONMENT*
	The task, for *--shard slurm*.

*SLURM_ARRAY_TASK_ID*, and the same with *MIN*, *MAX* and *COUNT* for *ID*
	The array's task.

# EXAMPLES

Compile a submission, and judge it on two tests:

```
$ cat jobs.jsonl
{"id": "cc", "command": ["cc", "main.c"], "workdir": "ada", "collect": ["a.out:build/"], "cpu_time": 20}
{"id": "1", "after": ["cc"], "command": ["build/a.out"], "stdin": "1.in", "expect": "1.ans"}
{"id": "2", "after": ["cc"], "command": ["build/a.out"], "stdin": "2.in", "expect": "2.ans"}
$ stint batch -c 1s -m 256M --results results.jsonl --export-csv marks.csv jobs.jsonl
```

Make the jobs with *jq*(1), and list those that failed:

```
ls *.png | jq -Rc '{id: ., command: ["pngcheck"], stdin: .}' | stint batch -t 5s |
	jq -r 'select(.verdict != "ok").id'
```

On eight nodes:

```
srun -N8 --ntasks-per-node=1 --exclusive \\
	stint batch --shard slurm --resume --results 'part/{shard}.jsonl' jobs.jsonl
cat part/*.jsonl >results.jsonl
```

In the sources, _examples/class_ grades a whole class, and _examples/batch.sbatch_ is a
script for *sbatch*(1).

# SEE ALSO

*stint-jobs*(5), *stint-run*(1), *stint*(1), *stint*(7)
