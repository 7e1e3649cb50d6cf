stint-host(1)

# NAME

stint-host - show the machine, and what stint can enforce on it

# SYNOPSIS

*stint host* [*--json*] [*--supervisor* _NAME_]

*stint host* *--unload*

# DESCRIPTION

*stint host* describes the machine, then tries each thing that a box needs, with
the caller's rights. For each that fails it prints what becomes of a run, the
cause and the fix. Run it as the user, and in the service or container, that
will run the boxes. Where those would go to *stintd*(8), the list is headed
"through stintd", and shows what the daemon can do.

Trying has the effects of a first run: it fills the runtime directory, and loads
the BPF programs where that is allowed.

The table of CPUs has a row for each group that shares a NUMA node, an L3 cache
and a kind of core. Kind 0 is the fastest. The line *Yours* gives the CPUs, the
nodes and the memory that the caller may use, and how many of those CPUs its
cgroups' quotas let it keep busy. The line *Now* gives the CPU that *stint* ran on,
the memory still available to it, and whether its output takes colour.
*stint_host*(3) gives the same facts to a program, and defines each.

# OPTIONS

*--json*
	Print one line of JSON.

*--supervisor* _NAME_
	Ask about this supervisor. The values and the default are as in *stint-run*(1).

*--unload*
	Only remove stint's BPF programs from the kernel, those of other builds
	included. They otherwise stay loaded between runs, because loading takes
	far longer than a run. It fails while a box or a supervisor uses them. The
	next run loads them again.

*-h*, *--help*
	Show the options.

# FEATURES

Each is listed by its key in JSON, and its title in the table.

*sandbox* (sandbox)
	Namespaces and mounts. Without them only *--no-sandbox* runs.

*seccomp* (system call filter)
	Installing the default policy. Without it only *--no-sandbox* runs.

*denied* (naming denied calls)
	A seccomp listener, which the kernel refuses inside a sandbox that has one.
	Without it calls are still denied, and the report's *denied* is null.

*tree* (CPU time of a tree)
	A cgroup that holds a box's processes and counts their CPU time.

*memory* (memory limit)
	The memory controller. Without it *--memory* is refused, and a box's memory
	has no limit.

*pids* (process limit)
	The pids controller.

*cpus* (cpuset)
	The cpuset controller. Without it a box is pinned by affinity, and its
	filter keeps it from widening that.

*bpf* (deadlines in the kernel)
	The BPF programs, which start the clock at *exec*, stop a running program
	at its limit, and measure scheduling. Without them the box's init enforces
	the same limits, and the report's *sched* figures are null.

*realtime* (real-time init)
	*SCHED_FIFO* for the box's init. Without it init competes with the box for
	a core, and may end it some milliseconds late.

# JSON

*schema*, *version*, *kernel*, *model*
	The layout's number, which is 1; stint's version; the kernel's release; the
	processor's name, or null.

*supervisor*
	Whose *features* these are: "private", or the path of the daemon's socket.

*host_name*, *nominal_hz*
	The host's name, and the nominal frequency of its fastest kind of core or
	null.

*cpu_count*, *threads_per_core*, *node_count*
	The online CPUs, the most threads that any core has, and the NUMA nodes.

*schedulable_cpus*, *current_cpu*
	The CPUs in the caller's affinity, or its tightest cgroup quota rounded up
	if that is less; and the CPU that *stint* ran on.

*usable_memory_bytes*, *available_memory_bytes*
	The least of the machine's memory and of every cgroup limit above the
	caller; and how much more of it can be had without swapping.

*colour*
	Whether standard output takes colour.

*cpus*
	For each online CPU: *id*, *core*, *l3*, *l3_bytes*, *package*, *node*,
	*kind* and *usable*. A core, an L3 cache and a package go by their lowest
	CPU.

*nodes*
	For each NUMA node: *id*, *memory_bytes* and *usable*.

*features*
	For each key above: *available*; *by*, the mechanism or null; and *why_not*,
	the cause and the fix or null.

# EXIT STATUS

0, also when features are missing. 125 for bad input, and when the host cannot
be examined, a daemon that was named cannot be reached, or the programs cannot be unloaded.

# EXAMPLES

Stop a script on a host that cannot limit memory:

```
stint host --json | jq -e .features.memory.available
```

# SEE ALSO

*stint*(1), *stint-run*(1), *stint_host*(3), *stint*(7), *stintd*(8)
