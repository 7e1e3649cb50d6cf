stint(7)

# NAME

stint - what a box is, and what it protects against

# DESCRIPTION

A _box_ is one sandbox, its cgroup and its cores. A _spec_ says what it may do. A
_report_ says what it cost, and has a _verdict_, which says how it ended. A _job_ is
what a caller asks for: one box, and one more each for a checker and an interactor.
A _worker_ is a box that stays, and runs a program's functions when it calls them.

A _supervisor_ makes boxes. A private one has its caller's rights: for *stint run* it
is that process, and for libstint a child of the caller. *stintd*(8) is a shared
one. It runs as root, and each uid that uses it is a _tenant_.

A box's first process is its _init_. It builds the sandbox, starts the program,
and ends the box at a limit. It is outside the box's cgroup, so it is neither
charged nor chosen by the box's out-of-memory kill. Limits therefore hold while
the supervisor is stopped. If the supervisor or its caller dies, init ends the
box. The next supervisor removes any cgroup that was left.

Each box serves one run. If any step of its set-up fails, the program does not
run.

# WHO GETS WHAT

Root, and a tenant
	BPF starts the clock at the *exec*, stops a running program at its limit, and
	measures scheduling. Timelines and flame graphs need it. Cgroups limit memory,
	processes and CPUs.

Any other user
	The sandbox needs user namespaces. Init holds the time limits, less exactly. Limits
	on CPU time and memory need a delegated cgroup, which a systemd session has.

*stint-host*(1) tries each of these, and gives the fix for what is missing.

# THE SANDBOX

Namespaces
	Process ids, mounts, IPC, host name and cgroups are the box's own, and so is
	the network unless *--net* is given. A network that a box left untouched may go
	on to the same user's next box.

Identity
	Under root, each box has a uid and gid of its own, from 0x70000000 up. Under
	anyone else it has the caller's, with the caller's groups, in a user
	namespace unless the caller is a tenant. The program has no capability and cannot gain one.

Files
	The view of *stint-run*(1). Under root, what is shared by name, and the
	working directory, are mounted so that the box acts as their owner. That is
	not done for _/_, _/etc_, _/boot_, _/proc_, _/sys_, _/dev_, _/run_, _/var_,
	_/var/lib_ and _/var/log_ under *--ro*, nor for *--root*.

	Under root and under *stintd*(8), a box that was prepared ahead may have its
	read-only root from an earlier box of the same user and view, which has ended.
	That root was made at most 1 s before the box. _/proc_, _/dev/pts_, _/tmp_,
	_/dev/shm_ and the shares are mounted anew for each box.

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

# THREAT MODEL OF STINTD

Root and *stintd.conf*(5) are trusted. A tenant is not, and may send any bytes to
the socket. Its programs are confined as above. With a sound kernel, a tenant
cannot use stintd to:

- open a file or a device that its uid and groups could not, or see past its own
  mount namespace and root directory;
- run a program under another uid, or with a capability;
- exceed its quota, or give a box a policy, a device or a network that the quota
  forbids;
- list or cancel another tenant's jobs, or put a box on a core that another's
  box holds;
- learn from a report or a timeline the names or ids of other tasks;
- stall the daemon with a slow connection, a flood of questions, a descriptor, a file
  system that hangs, or a stopped init;
- forge a line of the audit log.

The client does the planning, with its own rights. It reads the options, the job
files and the policy, resolves paths, opens the streams and judges the answer. For
each box it sends one _order_: the command, the environment, the spec, a list of
mounts and, for a policy of its own, a compiled filter.

## What runs with privilege on a tenant's bytes

This is the code to audit. The paths are in the sources.

The daemon, as root
	_src/daemon/line.c_ and _src/base/channel.c_ take at most 8 MiB, and refuse
	descriptors, which a child closes unread (_src/daemon/undertaker.c_).
	_src/daemon/peer.c_ asks the kernel who sent them.
	_src/supervisor/order.c_ unpacks the order, with _src/base/buffer.c_,
	_src/model/request.c_ and _src/model/spec.c_. The rest of _src/daemon/_ holds it
	against the quota, queues it and logs it; _src/host/placement.c_ and
	_src/base/cpus.c_ read its lists of CPUs. _src/supervisor/_, _src/box/box.c_ and
	_src/cgroup/_ turn it into a cgroup and an init.

	The daemon opens no path that a tenant names. It only looks up a device whose
	path matches the quota's *devices*. Between a tenant's boxes it holds the network
	and mount namespaces that they pass on, which contain no share and no scratch space.

Init, while it builds the view
	It is a fork of the daemon. _src/sandbox/visit.c_ enters the tenant's mount
	namespace and root, and _src/sandbox/identity.c_ takes its uid and groups, before
	any of its paths is used. Init keeps *CAP_SYS_ADMIN*, *CAP_SYS_CHROOT*,
	*CAP_NET_ADMIN*, *CAP_SETPCAP* and *CAP_SYS_NICE*, and none over files is in effect.
	With those the rest of _src/sandbox/_ mounts the tenant's paths, or enters the root
	that the tenant's earlier box left (_src/sandbox/frame.c_), and
	_src/model/filter.c_ checks its filter. *--workdir* is copied with no capability in
	effect. A flaw here is as grave as one in the daemon.

The program's process, until its exec
	Init forks it while the view is still being built, and the two share their root
	and working directory until it is finished. It has init's capabilities, and
	_src/box/program.c_ gives them all up before the process gets its streams.
	*CAP_DAC_OVERRIDE* is raised for two steps: to start it in its cgroup, and to show
	it that cgroup (_src/sandbox/mirror.c_). The cgroup's limits are written meanwhile,
	and the program is not let go before they hold.

Init, from then on
	It keeps only *CAP_SYS_NICE*, which it raises just to become real-time. Only now does it
	receive the tenant's descriptors (_src/box/init.c_). It still has its copy of the daemon's memory, and so the tenant
	may signal it but not trace it.

The recorder
	Only for *--trace* and *--profile*. It is root while it opens its rings and enters
	the box's mount namespace. It then takes an unused uid, and opens mapped files as
	the tenant. Before it parses ELF files or writes its output, it gives up that too,
	and its BPF and perf descriptors, and installs a seccomp allow-list
	(_src/recorder/rights.c_).

The BPF programs
	They are stint's own, in _bpf/_. They copy the names of a box's threads, and for a
	profile the top of its stack. They signal only members of a box.

## What stintd does not do

- It does not hide that a box runs. As with any process, other users see its command
  line in the host's _/proc_, unless that is mounted with *hidepid*. Root sees it in
  the audit log too. A tenant's place in the queue tells it of other tenants' load.
- A quota binds boxes. *net*, *policies* and *devices* do not bind the tenant's own
  processes, which can also use the jobs' cores and GPUs. *stintd*(8) says how to keep
  them off the cores. The hold on a GPU orders those who ask for it; a device's mode
  is its real guard.
- It does not protect a box from its own tenant, who can signal its processes, and
  whose own filter need not have the guards. Run a grader under a uid that the
  students do not have.
- The daemon's own memory for a tenant's waiting jobs is bounded, but outside the quota.
  Init and the recorder count in it. Files in memory that a box wrote count only
  until stintd restarts.
- A box does not inherit its client's cgroup, resource limits, seccomp filter or
  security label. Do not show the socket to what must stay confined by those.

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
profile. That affects only a private supervisor without root. The Debian package
loads a profile for stint. After *make install*, load it so:

```
sudo ln -s /usr/local/share/stint/apparmor/stint /etc/apparmor.d/
sudo apparmor_parser -r /etc/apparmor.d/stint
```

With it any user can make a user namespace, through *stint run --no-sandbox*. Where
that is not wanted, leave the profile out and use *stintd*(8).

# SEE ALSO

*stint*(1), *stint-run*(1), *stint-host*(1), *stint*(3), *stint-policy*(5),
*stint-trace*(7), *stintd*(8)
