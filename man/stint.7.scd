stint(7)

# NAME

stint - what a box is, and what it protects against

# DESCRIPTION

A _box_ is one sandbox, its cgroup and its cores. A _supervisor_ makes boxes: for
*stint run* it is that process, and for libstint a child of the caller.

A box's first process is its _init_. It builds the sandbox, starts the program,
and ends the box at a limit. It is outside the box's cgroup, so it is neither
charged nor chosen by the box's out-of-memory kill. Limits therefore hold while
the supervisor is stopped. If the supervisor or its caller dies, init ends the
box. The next supervisor removes any cgroup that was left.

Each box serves one run. If any step of its set-up fails, the program does not
run.

# THE SANDBOX

Namespaces
	Process ids, mounts, IPC, host name and cgroups are the box's own, and so is
	the network unless *--net* is given.

Identity
	Under root, each box has a uid and gid of its own, from 0x70000000 up. Under
	anyone else it has the caller's, with the caller's groups, in a user
	namespace. The program has no capability and cannot gain one.

Files
	The view of *stint-run*(1). Under root, what is shared by name, and the
	working directory, are mounted so that the box acts as their owner. That is
	not done for _/_, _/etc_, _/boot_, _/proc_, _/sys_, _/dev_, _/run_, _/var_,
	_/var/lib_ and _/var/log_ under *--ro*, nor for *--root*.

System calls
	A seccomp policy, and guards that hold under any policy. See
	*stint-policy*(5).

# THREAT MODEL

The caller and its options are trusted. The program is not, nor is anything that
it writes. With a sound kernel, a program cannot:

- read or write a file outside its view, or write outside _/tmp_, _/dev/shm_,
  *--rw* and *--workdir*;
- reach a socket or a FIFO through the working directory, or without *--net* any
  of the host's addresses or abstract sockets;
- see, signal or trace a process outside, its init included;
- keep a descriptor other than its three streams, change the file that is its
  standard input, or read or truncate the file that is its output;
- type into the caller's terminal;
- leave a set-id file, or one with capabilities;
- leave its cgroup, widen its CPUs, stop its clock or change its report;
- outlive the run, or leave anything for the next one except under *--rw* and
  through *--collect*;
- make stint follow a link, or open a special file, that it left under *--rw*,
  in a run that names that directory with *--rw* again;
- read its expected answer, its checker or its interactor.

A worker is such a program. It also cannot crash or hang its caller through the
memory that they share, change the caller's measure of its time, or move a call's
deadline.

# OUT OF SCOPE

Faults of the kernel
	A box shares the host's kernel. The policy narrows what a program can reach
	of it; *strict* narrows it most. For more, run stint in a virtual machine.

Side channels
	Caches, memory bandwidth and clocks are shared, and _/proc_ shows the host's
	load, its memory and the names of the box's mounts. stint does not turn on
	the speculation controls that some hosts tie to seccomp.

What an option gives away
	*--ro* and *--rw* also show the sockets and FIFOs in a directory, and through
	those the services behind them. *--net* gives the host's loopback, abstract
	sockets and networks. *--device* gives a driver. Under *--rw* a program can
	fill the disk, and leave files that harm whoever uses them later. *--hide*
	covers a path, and not another hard link to the file, nor a new file that the
	host puts there during the run.

Inherited streams
	A program can send escape sequences to a terminal, change its modes, read
	what is typed, and under root take its foreground. Without root it can open
	an inherited pipe from the other end. Redirect all three streams for hostile
	code.

Functions of one worker
	They share a process, and so can spoil each other, their checks and the times
	that the worker reports. A worker can go on running between calls, and change a
	writable shared buffer at any time. Code that must not meet needs an invoker
	each.

Load on the host
	Disk and network bandwidth have no limit. Programs outside stint are not kept
	off a box's cores.

*--no-sandbox*
	It has limits and measurement only. The program can lift them.

# APPARMOR

Ubuntu 24.04 and later deny mounts in the user namespace of a program that has no
profile. Put this in _/etc/apparmor.d/stint_, with the prefix that stint is
installed under, and load it with *apparmor_parser -r /etc/apparmor.d/stint*:

```
abi <abi/4.0>,
profile stint /usr/local/{bin/stint,libexec/stint/stint-supervisor} flags=(unconfined) {
	userns,
}
```

# SEE ALSO

*stint*(1), *stint-run*(1), *stint-host*(1), *stint-policy*(5), *stint*(3)
