stint-bench(1)

# NAME

stint-bench - find the fastest of several commands, cutting off the hopeless ones

# SYNOPSIS

*stint bench* [_option_]... _command_...

# DESCRIPTION

*stint bench* runs each _command_ many times, each time in a fresh box, and ranks
them by their median wall time. A _command_ is one word that holds a line for
*sh*(1). Options may come before or after the commands.

It takes the options of *hyperfine*(1) with their meanings, and the long options of
*stint-run*(1) for limits, placement, files, the sandbox and grading. Of the short
ones, *-t* and *-e* are as there, and *-c* and *-m* are hyperfine's. *--expect* and
*--checker* judge every run.

A box has the default view of *stint-run*(1), so a command that writes files needs
*--rw*, and one that needs more of the environment needs *--keep-env*.
*--no-sandbox* leaves only limits and measurement. The programs that a line names are
visible too: the first word of each simple command, also after a wrapper such as *env* or
*timeout*. The libraries and the data of a program outside the system need *--ro*.

Without *--cores* or *--cpuset* a box has all the caller's CPUs, since one core would
misrank parallel programs. It waits until the caller's other boxes have left them.
A tenant of *stintd*(8) gets as many cores as its quota has, and its quota's *time* bounds
each run as *--time* does.

# HOW IT RANKS

Commands take turns, in a random order in each round, so that a machine that drifts
slows them all alike.

*Cut-off*
	A run may take 2.5 times as long as the fastest command does, or more if that one varies much. A first run may take
	*--cold* more, and a command that has finished once gets more room still. One that
	twice reaches its limit and has never finished is cut off; without BPF that takes
	three times. Waiting for a disk counts only an eighth, since a cold page cache is no
	hang; that needs BPF too. Until any has finished, all are tried under a limit that starts at *--cold*
	and grows fourfold, so a hang costs little also when it comes first. A run that is
	cut off is killed. If it may leave files half written, repair them in *--prepare*, or
	use *--no-cutoff*.

*Stopping*
	A command whose best run is far above the usual worst of the fastest stops after a
	few runs. Closer ones go on until one is shown to be slower, or both to be within 1%,
	or the budget is spent. A single command, and each without a cut-off, goes on until
	its median is known to 0.5% or the budget is spent. If the fastest fails later, the
	others are taken up again.

*Disturbed runs*
	A run that other tasks, interrupts or the hypervisor have disturbed is left out and
	taken again. Where too few are undisturbed, the least disturbed ones count, less the
	time that was taken from them, and the output says so. This needs BPF; see
	*stint-host*(1).

*The winner*
	A command wins only if each other one is shown to be slower. Otherwise there is no
	clear winner. The tests allow for being repeated after every round: equal commands are
	called different about once in 100 times. One run each never shows a winner, and a gap
	of under 25% takes at least five.

*The shell*
	Its start-up is measured first, and subtracted from each time, down to 0.

# OPTIONS

_N_ is at most 1,000,000. There may be 10,000 commands and 16 parameters.

## Runs

*-w*, *--warmup* _N_
	Untimed runs of each command, first. Default: 0.

*-m*, *--min-runs* _N_
	At least _N_ runs of each command that is not cut off. Default: 10, and fewer for one
	that is far behind. 0 is taken as 1.

*-M*, *--max-runs* _N_
	At most _N_, beside those that are taken again.

*-r*, *--runs* _N_
	Both of these.

*--budget* _DUR_
	Time for all runs beyond the least number. Default: 3 s for each command, and at most
	6 s where commands take turns and are cut off.

*--cold* _DUR_
	How much longer a first run may take. Raise it for a command that has to complete a
	slow first run, such as one that builds an index. Default: 2 s divided by the number of
	commands, and at least 10 ms.

	With the default and without *--setup*, those that never finished get a last try at
	the end. They share a quarter of the time that the others have had, if that is at
	least twice their longest run.

*--no-cutoff*
	Cut no run off, and measure each command in full. *--time* still holds.

*--keep-disturbed*
	Count each run as it is. With *--no-cutoff* and *--runs*, each command and each hook
	then runs an exact number of times.

*-i*, *--ignore-failure*
	Time a command that exits with another status than 0, or dies of a signal. The
	output says how many of its runs did.

## Hooks

Hooks are the caller's own. They run outside the box and its limits, with the whole
environment, in the same shell. Each option is given once for all commands, or once for
each; an empty one does nothing. A hook that fails ends the runs of its command only.

*-s*, *--setup* _CMD_
	Before a command's runs. Commands then do not take turns, and so must differ more for
	one to win. Until one has finished, a run may take 10 s, or *--cold* if that is given.
	A command that is stopped then is cleaned up after, and set up again later, as is one
	that was cut off for a command that later failed. With *--no-cutoff* each is set up
	once.

*-p*, *--prepare* _CMD_
	Before each run, warm-ups too.

*-C*, *--conclude* _CMD_
	After each run.

*-c*, *--cleanup* _CMD_
	After a command's runs, also when it failed or was interrupted. If this hook fails,
	the figures are kept.

## Commands

*-L*, *--parameter-list* _VAR_ _A_,_B_,...
	Make a command for each value, with the value in place of {_VAR_} in it, its name and
	its hooks. *\\,* is a comma in a value. Several parameters give every combination.

*-P*, *--parameter-scan* _VAR_ _MIN_ _MAX_
	The same for each number from _MIN_ to _MAX_. It implies *--no-cutoff*.

*-D*, *--parameter-step-size* _DELTA_
	The step of a scan, which fractions need. Default: 1.

*-n*, *--command-name* _NAME_
	What to call a command. The first name is for the first command, and so on.

*-S*, *--shell* _SHELL_
	Such as *"bash --norc"*; *default*, which is *sh*; or *none*.

*-N*, *--no-shell*
	Split each command into words, with quotes, and execute it directly. That is more exact
	for commands of under a few milliseconds.

*--input* *null*|_FILE_
	Standard input of each run. Default: *null*. A pipe or an open descriptor is refused,
	here and for *--expect*, since only the first run could read it.

*--output* *null*|*pipe*|*inherit*|_FILE_
	Standard output of each run. *pipe* discards it through a pipe, for programs that do
	less when they see _/dev/null_. _FILE_ keeps the last run's. Default: *null*.

*--show-output*
	The same as *--output inherit*, which also shows standard error, and the output of hooks.

## Results

A _FILE_ of *-* is standard output, and the table then goes to standard error. Each is
tried before the first run, and keeps its contents until the last has ended.

*--export-json* _FILE_
	See *EXPORTS*.

*--export-csv* _FILE_
	A row for each command, in seconds.

*--export-markdown* _FILE_, *--export-asciidoc* _FILE_, *--export-orgmode* _FILE_
	A table with hyperfine's columns and a verdict. *Relative* is the ratio of medians.

*--plot* _FILE_.svg
	A histogram of the runs of each of the first 200 commands.

*--trace* _FILE_, *--profile* _FILE_
	As in *stint-run*(1), of one more run of the fastest command, with all its hooks.

*-u*, *--time-unit* *microsecond*|*millisecond*|*second*
	For tables and the plot. Default: whichever suits.

*--sort* *auto*|*command*|*mean-time*
	The order of tables: as the commands were given, or by rank. *auto* is by rank on the
	terminal, and as given in exports.

*--style* *auto*|*basic*|*full*|*nocolor*|*color*|*none*
	*full* has colour and a progress bar, *basic* has neither, *nocolor* and *color* have
	one, and *none* prints only failures. The bar shows only on a terminal.

*--supervisor* _NAME_
	As in *stint-run*(1).

*-h*, *--help*; *-V*, *--version*
	Show the options, or the version.

# OUTPUT

```
  #      median         95% interval        CPU  runs retaken    ratio  command
  1    11.07 ms    10.98 to 11.14 ms    1.07 ms    11       5     1.00  sleep 0.01
  2    13.08 ms    13.02 to 13.19 ms    1.08 ms    14       2     1.18  sleep 0.012
  -    cut off at 331.8 ms                                              sleep 100
  -    exit                                                             false
```

A *=* after a rank marks a command that was not shown to be slower than the first.
The interval is the median's, and with fewer than six runs is just their range. *CPU*
is the mean of user and system time. A command that failed shows its verdict, as in
*stint-run*(1), and has no figures.

SIGINT, SIGTERM and SIGHUP end the current run. The clean-ups then run, the results so
far are printed and exported, and *stint bench* dies of that signal.

# EXPORTS

The JSON has *winner*, the index of the clear winner or null; *interrupted*;
*shell_startup*; and *results*, in the order of the commands. Times are in seconds, and
what was not measured is null. A result has hyperfine's *command*, *mean*, *stddev*,
*median*, *user*, *system*, *min*, *max*, *times*, *exit_codes* and *parameters*, and:

*verdict*, *message*
	*ok*; *cut-off*; *untimed*, after an interrupt; or how it failed, and why.

*standing*
	*first*, *tied*, *slower*, *cut-off*, *broken* or *untimed*.

*median_low*, *median_high*
	The median's 95% confidence interval.

*cut_off_at*
	The longest that a command ran before it was cut off.

*retaken*, *disturbed*, *cut_runs*
	How many runs were left out as disturbed; how many of those that count were disturbed;
	and how many of them reached the cut-off, and count as that long.

The CSV has hyperfine's columns, and then *verdict*, *standing*, *median_low*,
*median_high* and *cut_off_at*. A command's text stays text in each form. In the CSV,
one that a spreadsheet would take for a formula gets an apostrophe in front.

# EXIT STATUS

0 if some command was timed, and the others at most ran out of time. 1 if a command or a
hook failed, or none finished. 125 for bad input, or if stint failed.

# EXAMPLES

```
stint bench 'grep -r main .' 'rg main'
stint bench -N -L level 1,6,9 'gzip -c -{level} data' --plot gzip.svg
stint bench --rw . -P jobs 1 8 -p 'make clean' 'make -j {jobs}'
stint bench -t 2s --memory 256M --input in.txt --expect out.txt ./a ./b ./c
```

# SEE ALSO

*stint*(1), *stint-run*(1), *stint_tune*(3), *hyperfine*(1)
