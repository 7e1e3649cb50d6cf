stint-jobs(5)

# NAME

stint-jobs - the job lines that stint batch reads, and the result lines that it writes

# DESCRIPTION

Both are JSON Lines: UTF-8 text with one JSON object on each line. Blank lines, a
byte order mark, CRLF line ends and a missing last newline make no difference.

# A JOB

*id*
	Required. A string of 1 to 1024 bytes, or an integer, that no other job has. *7* and
	*"7"* are the same id.

*command*
	Required. An array: the program and its arguments, as strings or integers. It
	is not passed to a shell.

*after*
	An array of ids, from anywhere in the file. The job runs once all of them have
	ended *ok*, and is *skipped* if one ends otherwise.

*tags*
	Any JSON, which is echoed in the result. The members of an object become columns
	of *--export-csv*.

The other keys are the long options of *stint-run*(1), with an underscore for each
dash, and with the same meanings and ranges:

*time*, *cpu_time*
	A string such as *"250ms"*, or a number of seconds.

*memory*, *max_output*, *disk*, *stack*
	A string such as *"256M"*, or a number of bytes.

*pids*, *cores*
	A number, or a string that holds one. *cores* may be *"all"*.

*cpuset*, *node*, *gpu*
	A string such as *"0-3"*, or a number. A job's *cpuset* replaces the options
	*--cores* and *--smt*, and the other way round.

*smt*, *net*, *keep_env*, *no_sandbox*, *counters*
	*true*, or *false* to undo the option.

*ro*, *rw*, *hide*, *device*, *collect*, *env*
	An array of strings, which adds to the option's. *env* may also be an object of
	names and values. A _DEST_ of *collect* that ends with a slash is a folder, even
	if it has yet to be made.

*root*, *chdir*, *workdir*, *policy*, *stdin*, *stdout*, *stderr*, *expect*, *checker*, *interactor*, *trace*, *profile*
	A string.

Any other key is refused, and so is a key that is given twice. *null* is the same
as leaving a key out. Except in *command*, an array of one item may be written as
that item. Relative paths start from the working directory of *stint batch*, not from
the file's folder. A path need exist only when its job starts.

# A RESULT

A result is the report of *stint-run*(1), with these keys added. Lines come in the
order in which the jobs ended. A job that was *skipped*, or could not start, has a
*message* that says why, and null for each figure.

*id*, *tags*
	As in the job. *tags* is absent if the job had none.

*options_digest*
	Stands for the job's limits and other options, so that *--resume* can tell when they
	have changed.

*stdout*, *stderr*
	What the program wrote there. Of more than 2 KiB, the first and the last 1 KiB
	are kept, with the line *[*_N_ *bytes left out]* between them. NUL, and bytes that
	are not UTF-8, become U+FFFD. Null for a stream that went to a file or to an
	interactor.

*stdout_bytes*, *stderr_bytes*
	How much it wrote in all, or null likewise.

# LIMITS

A file of jobs may have 1 GiB and 10,000,000 jobs. A line may have 16 MiB, and be
nested 2048 deep.

# EXAMPLES

A job, and the start and end of its result:

```
{"id": "ada/1", "command": ["expr", 6, "*", 7], "time": 0.5, "tags": {"student": "ada"}}

{"id": "ada/1", "tags": {"student": "ada"}, "schema": 1, "command": ["expr", "6", "*", "7"],
 "verdict": "ok", ... "stdout": "42\\n", "stdout_bytes": 3, "stderr": "", "stderr_bytes": 0}
```

# SEE ALSO

*stint-batch*(1), *stint-run*(1)
