stint-policy(5)

# NAME

stint-policy - the system calls that a box may make

# DESCRIPTION

A policy is a JSON file in the format of the *seccomp* object of the OCI runtime
specification, with the extensions of Docker and Podman. Their profiles load
unchanged.

```
{
  "defaultAction": "SCMP_ACT_ALLOW",
  "syscalls": [
    {"names": ["ptrace", "sync"], "action": "SCMP_ACT_KILL"},
    {
      "comment": "AF_UNIX only",
      "names": ["socket"],
      "action": "SCMP_ACT_ERRNO",
      "errno": "EACCES",
      "args": [{"index": 0, "op": "SCMP_CMP_NE", "value": 1}]
    }
  ]
}
```

The policy applies from the program's first instruction, which is usually the
dynamic loader's. It need not allow the *execve* that starts the program.

A compiled policy is cached in the runtime directory, by its text. An edited
file takes effect in the next run.

# BUILT-IN POLICIES

*stint policy show* _NAME_ prints each.

*default*
	Files, memory, processes, threads, signals, timers and IPC; Unix, IPv4, IPv6
	and routing sockets. Other calls, such as *ptrace* and *sync*, fail with
	EPERM.

*strict*
	Computing, threads, I/O on open files, and opening files to read, which the
	dynamic loader needs. Any other call kills the box: opening a file to write,
	starting a process or a program, making a socket. It suits compiled programs
	and plain Python or Perl scripts. bash, Java and Node need *default*.

*gpu*
	*default*, which has the *ioctl*, *memfd_create* and memory policy calls of
	the CUDA driver, and also *move_pages*, *pidfd_getfd*, *process_vm_readv*
	and *process_vm_writev*, to place buffers and share them within the box. PyTorch
	needs *pidfd_getfd* to pass a tensor in expandable segments to another process.

# THE TOP LEVEL

The file is UTF-8, with or without a byte order mark. An unknown or repeated key
is an error. A key whose value is *null* counts as absent.

*defaultAction*
	The action for a call that no rule matches. It is required.

*defaultErrno*, *defaultErrnoRet*
	Its errno, as *errno* and *errnoRet* are in a rule.

*syscalls*
	A list of rules.

*architectures*
	Other ABIs that the program may use, under the same rules: *SCMP_ARCH_X86*
	and *SCMP_ARCH_X32* on x86-64, *SCMP_ARCH_ARM* on AArch64. The native ABI
	is always included, and those of other machines are passed over. A call
	through an ABI that is not listed kills the box.

*archMap*
	A list of objects with *architecture* and *subArchitectures*. Those of the
	native architecture are added to *architectures*.

*comment*, *flags*, *listenerMetadata*
	Ignored. A *listenerPath* is refused, since stint is the listener.

# RULES

*names*
	A list of system calls. The older *name* holds one.

*action*
	What becomes of a call that matches. It is required.

*errno*, *errnoRet*
	For *SCMP_ACT_ERRNO*: a name such as "EACCES", or a number from 0 to 4094.
	The name wins. The default is EPERM.

*args*
	Up to six comparisons, all of which must hold. If two of them have the same
	*index*, then any one is enough, as in runc.

*includes*, *excludes*
	The rule applies if all conditions of *includes* hold, and none of
	*excludes*. *arches* holds if it lists this machine, as "amd64" or "arm64".
	*minKernel*, such as "5.8", holds from that version on. *caps* never holds,
	since a box has no capability.

*comment*
	Ignored.

Where several rules match a call, the harshest action wins, in the order of the
next section. Among errnos the first rule wins. A rule with *args* can thus deny
part of what another rule allows, and never the reverse.

An unknown name is an error in a rule that denies, where a misspelling would
leave a hole. In a rule that allows, it is passed over, and *stint policy check*
warns. A call that only other architectures have is not unknown.

# ACTIONS

*SCMP_ACT_KILL*, *SCMP_ACT_KILL_PROCESS*, *SCMP_ACT_KILL_THREAD*
	End the whole box with the verdict *syscall*. The message names the call.

*SCMP_ACT_TRAP*
	Send SIGSYS to the thread, which may catch it. This is not reported.

*SCMP_ACT_ERRNO*
	Fail the call, and count it under *denied* in the report. ENOSYS is not
	counted, since programs take it as the sign to use an older call.

*SCMP_ACT_LOG*
	Allow the call, and count it under *denied*.

*SCMP_ACT_ALLOW*
	Allow the call.

*SCMP_ACT_NOTIFY* and *SCMP_ACT_TRACE* are refused.

A report names a call of another ABI as in "i386:write". A call that has no name
is given by number, as in "i386:syscall_4".

Where stint itself runs under a seccomp listener, the kernel refuses a second
one and applies the actions itself. *denied* is then null, and a killing rule
ends only the calling process, with SIGSYS.

# COMPARISONS

*index*
	The argument, from 0 to 5.

*op*
	*SCMP_CMP_EQ*, *SCMP_CMP_NE*, *SCMP_CMP_LT*, *SCMP_CMP_LE*, *SCMP_CMP_GT* or
	*SCMP_CMP_GE* compares the argument with *value*, unsigned.
	*SCMP_CMP_MASKED_EQ* holds if the argument's bits that are set in *value*
	equal *valueTwo*.

*value*, *valueTwo*
	Decimal numbers. Write one of 2^63 or more as its negative twin: -1 has all
	bits set. *valueTwo* is 0 by default.

The kernel ignores the upper half of an *int* argument, so a program could set
those bits to miss a rule. stint compares only the lower half of such arguments,
for the calls of Linux 6.12, and -100 matches AT_FDCWD however a program extends
it. The kernel also ignores some unknown flags, as in *mmap*: deny a flag with
*SCMP_CMP_MASKED_EQ*, and not with *SCMP_CMP_EQ*.

On i386 and ARM, a value that does not fit in 32 bits is larger than any
argument, unless it is a negative *int*. The version in the upper half of
*ipc*'s first argument is not compared. The calls that x32 shares with x86-64 are
compared in 64 bits, and its own, such as *ioctl* and *readv*, as on i386.

No filter sees what a pointer points to. That includes the arguments that i386
passes through *socketcall* and *ipc*.

# GUARDS

These hold under any policy, in every ABI. Where the policy allows such a call,
it fails with EPERM unless another errno is given here.

Set-id files
	A set-uid or set-gid bit in the mode of *chmod*, *creat*, *open*, *mknod* and
	their relatives, also for a directory.

Namespaces and mounts
	*clone* or *unshare* with a new namespace, *setns*, *chroot*, *pivot_root*,
	*open_by_handle_at* and all calls that change mounts. Without a user
	namespace a box gains no capability, and so can give none to a file.

The terminal
	The requests TIOCSTI, TIOCLINUX and TIOCSETD, and those of a virtual console
	and its keyboard.

What no namespace confines
	Keyrings, *bpf*, *perf_event_open*, *userfaultfd* and AF_VSOCK. On i386,
	making any socket through *socketcall*.

The box's init
	Signalling or tracing process 1, and changing its limits, priority or
	placement. Changing the priority of a whole process group or user, and
	*prlimit* with a pid other than 0.

Another listener
	*seccomp* with SECCOMP_FILTER_FLAG_NEW_LISTENER fails with EBUSY.

Placement
	Where no cpuset holds the box: *sched_setaffinity*, *set_mempolicy*,
	*set_mempolicy_home_node*, *mbind*, *move_pages* and *migrate_pages*.

Calls that hide their arguments
	*clone3*, *openat2* and io_uring fail with ENOSYS, unless the policy kills or
	traps. Libraries then use *clone*, *openat* and plain I/O.

New calls
	A call that the installed libseccomp does not know, or that is newer than
	Linux 6.17, fails with ENOSYS whatever the policy says.

# LIMITS

A file may have 1 MiB. The rules that apply may number 1,024, name 4,096 calls
and make 512 comparisons. A rule with *args* counts once for each of its names
and alternatives. The kernel takes a filter of up to 4,096 instructions.

# SEE ALSO

*stint-policy*(1), *stint-run*(1), *stint*(7), *seccomp*(2)
