stintd(8)

# NAME

stintd - run boxes for many users, each within a quota

# SYNOPSIS

*stintd* [*--foreground*] [*--socket* _PATH_] [*--group* _NAME_] [*--config* _FILE_]

*stintd --check-config* [*--config* _FILE_]

# DESCRIPTION

stintd gives users with no privilege what otherwise needs root: whole cores,
limits by cgroups and BPF, timelines and flame graphs. *stint*(1) and libstint
use it by default when the caller is not root, can connect, and is not in a
Slurm job. *--supervisor* and *$STINT_SUPERVISOR* choose otherwise.

A _tenant_ is the uid that the kernel gives for a connection. Whoever may write
to the socket may be one. Its boxes have its uid and groups, see its files, and
lie in a cgroup that holds its quota; see *stintd.conf*(5).

stintd runs as root, and needs cgroups for memory, processes and CPUs. To start
it by socket activation, which the Debian package does, and let a user in from the
next login:

```
sudo systemd-sysusers && sudo systemctl daemon-reload
sudo systemctl enable --now stintd.socket
sudo usermod -aG stint ada
```

# OPTIONS

*--foreground*
	Stay in the foreground. stintd always does.

*--socket* _PATH_
	Listen here, with mode 0660. The default is _/run/stintd.sock_. A socket that
	nobody listens on is replaced, and no other file. A socket from systemd
	(*ListenSequentialPacket=*) is used instead.

*--group* _NAME_
	The socket's group, by name or number. The default is *stint*. If there is no
	such group, only root may connect.

*--config* _FILE_
	The default is _/etc/stint/stintd.conf_, which need not exist.

*--check-config*
	Check that file, and exit.

*-V*, *--version*; *-h*, *--help*
	Show the version; show the options.

# CORES

Jobs get the CPUs of *cores* in the section *[stintd]*, or else all that stintd
may use. A physical core, with its sibling threads, has one tenant at a time. Up
to 8 boxes of one tenant that have no placement option may share it. The
caller's own affinity has no effect, since it may exclude the job cores.

A job holds its cores from the start of its set-up until its processes have died. One that
had a *--workdir* or over 4 MiB of memory holds them until its scratch files are freed
too, for at most 10 seconds more. Boxes are prepared ahead only on idle cores, or on
those that their tenant's boxes share.

Other processes may still use those CPUs, and the report's _sched.foreign_ns_
tells when they did. There are two ways to keep them off, on cgroup v2:

- The drop-in _examples/keep-off-job-cores.conf_ confines login sessions.
- If *cores* leaves some CPUs out, stintd asks the kernel for a cpuset
  partition. Where it gets one, and *cores* splits no physical core,
  _placement.reserved_ is true in reports. stintd gets one if it starts in the
  root cgroup, or, from Linux 6.7 on, if each cgroup
  above it lists the CPUs in _cpuset.cpus.exclusive_.

For the second, with *cores = 2-15*, run *systemctl edit stintd* and add:

```
[Service]
Slice=-.slice
ExecStartPre=+sh -c 'echo 2-15 >/sys/fs/cgroup/%n/cpuset.cpus.exclusive'
```

# THE QUEUE

A job that its quota can never hold is refused at once. One that must wait is
told its place. Tenants take turns, and each one's jobs start in order. A job
that needs several cores keeps later jobs off them while they drain. No running
job is ended for another's sake, so *time* bounds how long one can hold a core.

An invoker's worker has no end of its own. While any job waits, its own tenant's too, a
worker that has had no call for a second is ended, and its next call gets a fresh one.
One that is in use is ended once it has held its cores for longer than *time*, if the
waiting job needs them or the worker has a GPU.

# AUDIT

Each box leaves one line of JSON on stderr, which systemd keeps in the journal.
A job with a checker or an interactor is several boxes. No other line starts
with a brace.

_time_
	When it ended, in seconds since 1970.

_id_, _uid_
	As in *stint-status*(1).

_command_, _command_cut_
	The first 400 bytes of its words, and whether there were more.

_cpus_
	Null if it never started.

_verdict_, _message_
	As in its report, but before any judging. A refused job has *error*.

_queued_ns_, _wall_ns_, _cpu_ns_, _peak_bytes_
	What it used, or null.

```
journalctl -u stintd -o cat | grep '^{' | jq -s 'group_by(.uid)[] |
	{uid: .[0].uid, cpu_s: (map(.cpu_ns) | add / 1e9)}'
```

# SIGNALS

SIGHUP
	Read the configuration again. Running jobs go on, and waiting ones that no
	longer fit are refused. A file with a fault changes nothing. The CPUs for jobs
	change only at a restart.

SIGTERM, SIGINT
	Refuse new and waiting jobs, and exit when the running ones and their checkers
	have ended. A second signal cancels those. The unit kills them after 5 minutes.

SIGKILL
	Every box dies, and its client is told. The next start removes the cgroups.

# CLIENTS

A client that disconnects loses its box. One that has not finished its question
after 10 seconds is dropped. A question may take 8 MiB, and all of a tenant's
16 MiB. While over 8 MiB of answers wait for a tenant's clients, it gets no status.
A tenant may have *boxes* + *queue* + 64 connections. A client with
another version of the protocol is refused. So is a uid from _/etc/subuid_, since
one user has thousands of those.

A tenant's questions for the status may take a fifth of stintd's time, after a burst.
So may its other questions that bring no job, such as refused jobs and unfinished ones.
Past that, questions of that kind are refused for up to a second. While over 16 of
a tenant's boxes have been killed and have not died, as when it traces them, its next
jobs wait.

A tenant can stop its box's init, or make it wait on a file system of its own.
stintd then kills the box 30 seconds after its time limit, or 2 seconds after it
was cancelled; with a trace or a profile, a minute later.

A box takes the client's mount namespace and root directory, and with *--net*
its network namespace. It does not take the client's cgroup, resource limits,
seccomp filter or security label: the quota and the policy replace those. So do
not show the socket to a container or a service that must stay confined by them.

# EXIT STATUS

0 after SIGTERM, or for a sound configuration. Otherwise 125.

# SEE ALSO

*stint*(1), *stint-status*(1), *stintd.conf*(5), *stint*(7) for the threat model
