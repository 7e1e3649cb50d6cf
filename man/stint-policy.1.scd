stint-policy(1)

# NAME

stint-policy - list, show, check and learn seccomp policies

# SYNOPSIS

*stint policy list*

*stint policy show* [_NAME_|_FILE_]

*stint policy check* _NAME_|_FILE_...

*stint policy learn* [_OPTION_]... [*--*] _COMMAND_ [_ARG_]...

# DESCRIPTION

A policy says which system calls a box may make. *stint run --policy* takes the
name of a built-in one, or a file in the format of *stint-policy*(5). A built-in
name wins over a file of that name; write *./strict* for the file.

# ACTIONS

*list*
	Print the name and purpose of each built-in policy.

*show* [_NAME_|_FILE_]
	Check a policy and print its text, to copy and edit. Without an operand,
	print *default*.

*check* _NAME_|_FILE_...
	Compile each policy as a run would, and print "_FILE_: ok" or its first
	error, with line and column. Warnings go to standard error, at most 100 a
	policy, and leave the exit status alone. They name calls that are allowed
	in vain: unknown ones, and those that fail under any policy.

*learn* [_OPTION_]... [*--*] _COMMAND_ [_ARG_]...
	Run the command in a box, and print a policy that allows the calls that it
	and its descendants made. Any other call fails with EPERM.

# LEARNING

*learn* takes the options of *stint-run*(1) that set limits, placement, the
view, the environment and redirections, but for *--policy* and *--no-sandbox*.
*-q* leaves out the summary. The command's standard output goes to standard
error, or to *--stdout* _FILE_.

While it learns, the box may make any call but those that fail under every
policy. Learn only from a program that you trust that far.

The policy is printed if the command exits, with any status. There is none if a
signal or a limit ends it. It has a name a line, in order, and lists the other
ABIs that the command used. It compares no arguments.

The policy covers what this run did. Other input, an error path, a terminal in
place of a pipe, or another version of a library may need more calls; the report
of a later run names them under *denied*.

Each call waits for the box's init, so the run is slower and its figures say
little. A signal whose handler lacks SA_RESTART can interrupt that wait, and a
call that never blocks then fails with EINTR. If a run fails for that reason,
repeat it.

# EXIT STATUS

0 on success, and 125 for bad input or a policy with an error. *learn* exits as
*stint run* does.

# EXAMPLES

Confine a program to what it did on a sample:

```
stint policy learn --stdin sample.txt -- ./a.out >a.json
stint run --policy a.json --stdin input.txt -- ./a.out
```

Start from the default, and check the result:

```
stint policy show >mine.json
$EDITOR mine.json
stint policy check mine.json
```

# SEE ALSO

*stint*(1), *stint-run*(1), *stint-policy*(5)
