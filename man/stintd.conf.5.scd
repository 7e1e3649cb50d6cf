stintd.conf(5)

# NAME

stintd.conf - cores and quotas of the shared supervisor

# SYNOPSIS

_/etc/stint/stintd.conf_

# DESCRIPTION

*stintd*(8) needs no configuration. This file chooses the CPUs for jobs, and
what each _tenant_ may have. A tenant is a uid.

A quota starts from the built-in values. It is overridden, key by key, by
*[default]*, then by the sections of the tenant's groups in the file's order,
and then by the user's. A group's section gives each member that quota: the
members do not share one. The groups are those of the process that connects,
so each job is held to the quota of the login that sent it. While jobs of
several logins run together, the largest *memory* and *pids* among them bound the sum.

*stintd --check-config* checks the file. SIGHUP applies it, and a file with a
fault leaves the old settings in force.

# SYNTAX

Lines are *[*_SECTION_*]* or _KEY_ *=* _VALUE_, in UTF-8, and end with LF or
CRLF. A comment starts with *#* or *;*, at the start of a line or after a blank.
Indentation, the letter case of keys, and quotes around a value make no
difference. Sizes and durations are written as in *stint-run*(1).

A list is separated by commas or blanks, and goes on where its key is repeated
in the section. In its place may stand *any* or *none*.

An unknown section, key, user, group or policy is a fault. So are an empty
value, zero, and any other key that is given twice in a section. The limits are
4 MiB for the file, 199 bytes for a line without its comment, and 256 entries for
a list.

# SECTIONS

*[stintd]*
	Has one key, *cores*: the CPUs for jobs, as a list such as *2-15,18*. The
	default is all that stintd may use. A change needs a restart.

*[default]*
	The quota of every tenant.

*[group* _NAME_|_GID_*]*, *[user* _NAME_|_UID_*]*
	The quota of each member, or of that user. Names are looked up when the file
	is read. A number needs no account.

# QUOTAS

A quota covers all of a tenant's boxes together. A job that could never fit is
refused at once, with the name of the key. One that fits when others have ended
waits.

*cores* = _N_|*all*
	Physical cores held at once. *--cores all* means this many. Default: *all*.

*memory* = _SIZE_
	Memory, with swap and scratch files. A box without *--memory* gets half of
	it. A job with *--memory* waits until that much is not set aside for the
	tenant's other such jobs. Default: half of what stintd has.

*pids* = _N_
	Processes and threads. A box without *--pids* gets half, and at most 1024.
	Default: 4096.

*boxes* = _N_
	Boxes that run at once. Default: 64.

*queue* = _N_
	Jobs that wait. One more is refused. Default: 1024.

*time* = _DURATION_
	The longest wall time of a job, and the limit of a job that names none. A
	*--cpu-time* above this times *cores* is refused.
	Default: *1h*.

*policies* = _LIST_
	The seccomp policies that jobs may use: names from *stint policy list*,
	*files* for any policy of the tenant's own, and *no-sandbox* for
	*--no-sandbox*, which also needs *net = yes* and *devices = any*. Default: *any*.

*devices* = _LIST_
	What *--device* and *--gpu* may show: absolute paths, with the patterns of
	*glob*(7). The tenant's uid must be able to open the device too, and that is
	the real guard, since this key binds only boxes. Default: *any*.

*net* = *yes*|*no*
	Whether *--net* is allowed. Also *true*, *on* and *1*, or *false*, *off* and
	*0*. Default: *yes*.

# EXAMPLES

```
[stintd]
cores = 2-15

[default]
cores = 2
memory = 4G
time = 10m
policies = default, strict
devices = none
net = no

[group staff]
cores = 8
policies = any
devices = /dev/nvidia*
```

# SEE ALSO

*stint-run*(1), *stint-status*(1), *stint-policy*(5), *stintd*(8)
