/* Failing one system call from outside, with ptrace. */
#include "support.h"

#include <sys/ptrace.h>
#include <sys/syscall.h>
#include <sys/user.h>
#include <sys/wait.h>

#define TRACEES_MAX 64

struct injection {
	pid_t tracees[TRACEES_MAX]; /* in the order of their making */
	int count;
	sigset_t child_signal;
	int process, calls_left;
	bool loaded, counting, skipping;
	long failed_call;
};

/* The kernel has no failure for these that a program could be expected to handle. */
static bool cannot_fail(long number)
{
	static const long calls[] = {SYS_exit,         SYS_exit_group,   SYS_rt_sigreturn,
				     SYS_brk,          SYS_close,        SYS_munmap,
				     SYS_futex,        SYS_getpid,       SYS_gettid,
				     SYS_getuid,       SYS_geteuid,      SYS_getgid,
				     SYS_getegid,      SYS_umask,        SYS_rt_sigprocmask,
				     SYS_rt_sigaction, SYS_clock_gettime};

#ifdef __SANITIZE_ADDRESS__
	/* Its allocator gives up. */
	if (number == SYS_mmap)
		return true;
#endif
	for (size_t i = 0; i < LENGTH(calls); i++)
		if (calls[i] == number)
			return true;
	return false;
}

#ifdef __x86_64__
#define NUMBER_REGISTER offsetof(struct user, regs.orig_rax)
#define RESULT_REGISTER offsetof(struct user, regs.rax)
#define FIRST_CALL SYS_poll
#else
#define FIRST_CALL 0
#define NUMBER_REGISTER 0
#define RESULT_REGISTER 0
#endif

static void on_call(struct injection *injection, pid_t pid)
{
	struct __ptrace_syscall_info call = {0};

	if (pid != injection->tracees[injection->process])
		return;
	if (injection->skipping) {
		ptrace(PTRACE_POKEUSER, pid, RESULT_REGISTER, (long)-EIO);
		injection->skipping = false;
		return;
	}
	ptrace(PTRACE_GET_SYSCALL_INFO, pid, sizeof call, &call);
	/* The dynamic loader is not stint's to answer for, and main begins with this call. */
	if (call.op == PTRACE_SYSCALL_INFO_ENTRY &&
	    (injection->process > 0 || call.entry.nr == FIRST_CALL))
		injection->loaded = true;
	if (!injection->counting || !injection->loaded || call.op != PTRACE_SYSCALL_INFO_ENTRY ||
	    cannot_fail(call.entry.nr) || injection->calls_left-- != 0)
		return;
	ptrace(PTRACE_POKEUSER, pid, NUMBER_REGISTER, -1L);
	injection->failed_call = call.entry.nr;
	injection->skipping = true;
}

static void on_exec(struct injection *injection, pid_t pid)
{
	const char *name = file_text(format("/proc/%d/comm", pid));

	if (streq(name, "stint\n"))
		injection->counting = true;
	else if (streq(name, "payload\n"))
		injection->counting = false;
}

static void note_tracee(struct injection *injection, pid_t pid)
{
	for (int i = 0; i < injection->count; i++)
		if (injection->tracees[i] == pid)
			return;
	assert_in_range(injection->count, 0, TRACEES_MAX - 1);
	injection->tracees[injection->count++] = pid;
}

static void on_stop(struct injection *injection, pid_t pid, int status)
{
	int event = status >> 16, pass_on = 0;
	bool watch_calls;

	note_tracee(injection, pid);
	if (WSTOPSIG(status) == (SIGTRAP | 0x80))
		on_call(injection, pid);
	else if (event == PTRACE_EVENT_EXEC)
		on_exec(injection, pid);
	else if (!event)
		pass_on = WSTOPSIG(status);
	watch_calls = pid == injection->tracees[injection->process] &&
		      (injection->calls_left >= 0 || injection->skipping);
	ptrace(watch_calls ? PTRACE_SYSCALL : PTRACE_CONT, pid, 0L, (long)pass_on);
}

/* Serves the tracees until none is left. Gives the first one's wait status. */
static int trace(struct injection *injection, pid_t first)
{
	uint64_t give_up = clock_now() + slow_ms(10000);
	int status, firsts_status = 0;
	pid_t pid;

	while ((pid = waitpid(-1, &status, WNOHANG | __WALL)) >= 0) {
		if (clock_now() > give_up)
			fail_with("a process stays after system call %ld failed",
				  injection->failed_call);
		if (pid == 0)
			sigtimedwait(&injection->child_signal, NULL,
				     &(struct timespec){.tv_sec = 1});
		else if (WIFSTOPPED(status))
			on_stop(injection, pid, status);
		else if (pid == first)
			firsts_status = status;
	}
	return firsts_status;
}

struct run *shell_with_fault(const char *line, int process, int nth_call, long *ret_call)
{
	const long options = PTRACE_O_TRACESYSGOOD | PTRACE_O_TRACEFORK | PTRACE_O_TRACEVFORK |
			     PTRACE_O_TRACECLONE | PTRACE_O_TRACEEXEC;
	struct injection injection = {
		.process = process, .calls_left = nth_call, .failed_call = -1};
	struct run *run;

	skip_unless(RESULT_REGISTER != 0, "needs x86-64");
	run = shell_start("kill -STOP $$; exec %s", line);
	waitpid(run->pid, NULL, WUNTRACED);
	skip_unless(ptrace(PTRACE_SEIZE, run->pid, 0L, options) == 0, "needs ptrace");
	sigaddset(&injection.child_signal, SIGCHLD);
	sigprocmask(SIG_BLOCK, &injection.child_signal, NULL);
	kill(run->pid, SIGCONT);
	finish_collected(run, trace(&injection, run->pid));
	sigprocmask(SIG_UNBLOCK, &injection.child_signal, NULL);
	*ret_call = injection.failed_call;
	return run;
}
