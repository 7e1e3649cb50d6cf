#include "box/program.h"

#include <linux/mempolicy.h>
#include <sys/random.h>
#include <sys/resource.h>

#include "base/clock.h"
#include "base/io.h"
#include "base/limits.h"
#include "base/syscalls.h"
#include "sandbox/mirror.h"

#define DEFAULT_STACK (8 * MIB)

static int limit_stack(uint64_t bytes)
{
	struct rlimit limit;

	if (getrlimit(RLIMIT_STACK, &limit) < 0)
		return error_errno("cannot read the stack's limit");
	limit.rlim_cur = bytes ?: MIN(DEFAULT_STACK, limit.rlim_max);
	limit.rlim_max = bytes ?: limit.rlim_max;
	if (setrlimit(RLIMIT_STACK, &limit) < 0)
		return error_errno(
			"--stack is above your hard limit (\"ulimit -Hs\"), which cannot be raised");
	return 0;
}

static int set_limits(const struct terms *terms, bool untrusted)
{
	int r = limit_stack(terms->stack_bytes);

	if (r < 0)
		return r;
	/* Only a core limit of 1 also keeps a dump from the host's handler. */
	if (untrusted &&
	    (limits_lower(RLIMIT_CORE, 1) < 0 || limits_lower(RLIMIT_RTPRIO, 0) < 0 ||
	     limits_lower(RLIMIT_NICE, 0) < 0 ||
	     (terms->task_rlimit && limits_lower(RLIMIT_NPROC, terms->task_rlimit) < 0)))
		return error_errno("cannot set the program's limits");
	return 0;
}

/* A real-time program could keep init from ever ending it. */
static int leave_real_time(void)
{
	int policy = sched_getscheduler(0);

	if (policy < 0 || ((policy == SCHED_FIFO || policy == SCHED_RR) &&
			   sched_setscheduler(0, SCHED_OTHER, &(struct sched_param){0}) < 0))
		return error_errno("cannot set the program's scheduling");
	return 0;
}

/* Ignoring a signal first discards one that was meant for the supervisor. */
static void reset_signals(void)
{
	sigset_t pending, none;

	sigemptyset(&none);
	pending = none;
	sigpending(&pending);
	for (int number = 1; number < NSIG; number++) {
		if (sigismember(&pending, number) == 1)
			signal(number, SIG_IGN);
		signal(number, SIG_DFL);
	}
	sigprocmask(SIG_SETMASK, &none, NULL);
}

/* The numbers that a worker's descriptors will get stay taken, so that nothing arrives there. */
static int keep_only_link(int *link)
{
	const int free_from = FIRST_WORKER_FD + WORKER_FDS;

	if (*link < free_from && (*link = fcntl(*link, F_DUPFD_CLOEXEC, free_from)) < 0)
		return error_errno("cannot move a descriptor");
	for (int fd = FIRST_WORKER_FD; fd < free_from; fd++)
		if (dup3(STDIN_FILENO, fd, O_CLOEXEC) < 0)
			return error_errno("cannot reserve a descriptor");
	return io_close_others((int[]){0, 1, 2, 3, 4, 5, *link}, 7);
}
_Static_assert(FIRST_WORKER_FD + WORKER_FDS == 6, "keep_only_link lists them");

static int confine(const struct init *init, int *link)
{
	const struct blueprint *blueprint = &init->blueprint;
	const struct terms *terms = &init->page->terms;
	const bool sandboxed = blueprint->view.sandboxed,
		   untrusted = sandboxed || blueprint->identity.borrowed;
	int r = group_join(&init->group);

	/* The caller may be exempt from the out-of-memory killer, and the box must not be. */
	if (r >= 0)
		r = io_write_text_at(init->proc, "self/oom_score_adj", "1000");
	if (r < 0 || (r = identity_empower(&blueprint->identity, POWER_BUILD)) < 0 ||
	    (r = set_limits(terms, untrusted)) < 0 || (r = leave_real_time()) < 0)
		return r;
	if (!blueprint->share_session && setpgid(0, 0) < 0)
		return error_errno("cannot make a process group");
	if (sandboxed && unshare(CLONE_NEWCGROUP) < 0)
		return error_errno("cannot make a cgroup namespace");
	if (sandboxed && (r = mirror_show(terms->memory_by, init->mounts.root, init->proc,
					  &blueprint->identity)) < 0)
		return r;
	if ((r = keep_only_link(link)) < 0)
		return r;
	reset_signals();
	return untrusted ? identity_assume(&blueprint->identity) : 0;
}

/* Once the filter is on, only calls that carry the secret are sure to pass it. */
static long call(uint64_t secret, long number, long first, long second, long third)
{
	return syscall(number, first, second, third, 0, 0, secret);
}

static int take_streams(uint64_t secret, const struct launch *launch, int link, int listener)
{
	int fds[CHANNEL_FDS + 1];
	struct envelope envelope;
	char byte = 0;
	size_t count;

	envelope_to_send(&envelope, &byte, 1, &listener, listener >= 0);
	if (call(secret, SYS_sendmsg, link, (long)&envelope.header, MSG_NOSIGNAL) < 0)
		return error_errno("cannot reach init");
	envelope_to_receive(&envelope, &byte, 1);
	if (call(secret, SYS_recvmsg, link, (long)&envelope.header, MSG_CMSG_CLOEXEC) < 0)
		return error_errno("cannot receive the streams");
	count = envelope_fds(&envelope, fds);
	if (count != (launch->worker.setup_ns ? PROGRAM_FDS : PROGRAM_WORKER))
		return error_set(EPIPE, "the streams did not arrive");
	for (int i = 0; i < (int)count; i++)
		if (i != PROGRAM_DIRECTORY &&
		    call(secret, SYS_dup3, fds[i],
			 i < STREAMS ? i : i - PROGRAM_WORKER + FIRST_WORKER_FD, 0) < 0)
			return error_errno("cannot install the streams");
	/* Only without a sandbox, where there is no filter. */
	if (launch->enter_directory && fchdir(fds[PROGRAM_DIRECTORY]) < 0)
		return error_errno("cannot enter the working directory");
	return 0;
}

static int execute(uint64_t secret, struct page *page)
{
	const struct launch *launch = &page->launch;

	/* Only now, since all that the uid has in flight counted against it as the listener went.
	 */
	if (call(secret, SYS_prlimit64, 0, RLIMIT_NOFILE, (long)limits_original_files()) < 0)
		return error_errno("cannot restore the limit on open files");
	if (launch->bind_nodes &&
	    call(secret, SYS_set_mempolicy, MPOL_BIND, (long)&launch->nodes, CPU_SETSIZE + 1) < 0)
		return error_errno("cannot bind the box's memory to its nodes");
	page->exec_ns = clock_now() ?: 1;
	call(secret, SYS_execve, (long)launch->path, (long)launch->argv, (long)launch->environment);
	page->exec_errno = errno;
	return 0;
}

_Noreturn void program_main(const struct init *init, int link)
{
	struct page *page = init->page;
	int listener = -1, r = confine(init, &link);
	uint64_t secret = 0;

	if (r >= 0 && init->blueprint.view.sandboxed)
		r = getrandom(&secret, sizeof secret, 0) != sizeof secret
			    ? error_errno("cannot get random bytes")
			    : filter_install(&init->filter, secret, &listener);
	if (r < 0 || (r = take_streams(secret, &page->launch, link, listener)) < 0 ||
	    (r = execute(secret, page)) < 0)
		page_fail(page, r);
	call(secret, SYS_exit_group, EXIT_FAILURE, 0, 0);
	__builtin_trap();
}
