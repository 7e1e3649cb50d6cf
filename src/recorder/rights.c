#include "recorder/rights.h"

#include <grp.h>
#include <seccomp.h>
#include <signal.h>
#include <sys/fsuid.h>
#include <sys/prctl.h>
#include <sys/resource.h>

#include "base/error.h"
#include "base/io.h"
#include "base/limits.h"
#include "base/syscalls.h"
#include "recorder/inquiry.h"
#include "sandbox/identity.h"

#define MORE_MEMORY_MAX GIB

/* A change of ids may make a process dumpable again. */
static int open_files_as(uid_t uid, gid_t gid, uint32_t capabilities)
{
	setfsgid(gid);
	setfsuid(uid);
	if ((gid_t)setfsgid(-1) != gid || (uid_t)setfsuid(-1) != uid)
		return error_set(EPERM, "cannot open files as uid %u", uid);
	if (set_capabilities(capabilities, capabilities) < 0 || prctl(PR_SET_DUMPABLE, 0) < 0)
		return error_errno("cannot drop capabilities");
	return 0;
}

int rights_lower(uid_t uid, gid_t gid)
{
	struct identity spare = {.own_uid = true};
	const uint32_t as_root = uid == 0 ? 1U << CAP_DAC_OVERRIDE : 0;
	const uint32_t for_now = 1U << CAP_SETUID | 1U << CAP_SETGID | as_root;

	/* A box's ids go with its init's pid, and so no box has these. */
	identity_number(&spare, getpid());
	if (prctl(PR_SET_NO_NEW_PRIVS, 1, 0, 0, 0) < 0 || prctl(PR_SET_KEEPCAPS, 1) < 0 ||
	    setgroups(0, NULL) < 0 || setresgid(spare.gid, spare.gid, spare.gid) < 0 ||
	    setresuid(spare.uid, spare.uid, spare.uid) < 0 ||
	    set_capabilities(for_now, for_now) < 0)
		return error_errno("cannot become uid %u", spare.uid);
	return open_files_as(uid, gid, as_root);
}

static int set_limits(int proc)
{
	char status[8192];
	int r = io_read_text_at(proc, "self/status", status, sizeof status);

	if (r < 0)
		return r;
	/* The second process reads one ELF file at a time. */
	if (limits_lower(RLIMIT_DATA, io_keyed_number(status, "VmData") * KIB + MORE_MEMORY_MAX) <
		    0 ||
	    limits_lower(RLIMIT_NPROC, 2) < 0 || limits_lower(RLIMIT_CORE, 0) < 0)
		return error_errno("cannot set the recorder's limits");
	return 0;
}

/* Calls that the architecture lacks are passed over. Any other call fails with EPERM. */
static int allow_calls(scmp_filter_ctx filter)
{
	static const int calls[] = {
		SCMP_SYS(brk),         SCMP_SYS(clock_gettime), SCMP_SYS(close),
		SCMP_SYS(close_range), SCMP_SYS(exit_group),    SCMP_SYS(fstat),
		SCMP_SYS(ftruncate),   SCMP_SYS(madvise),       SCMP_SYS(mmap),
		SCMP_SYS(mremap),      SCMP_SYS(munmap),        SCMP_SYS(newfstatat),
		SCMP_SYS(poll),        SCMP_SYS(ppoll),         SCMP_SYS(pread64),
		SCMP_SYS(sendmsg),     SCMP_SYS(setitimer),     SCMP_SYS(sigaltstack),
		SCMP_SYS(sysinfo),     SCMP_SYS(wait4),         SCMP_SYS(write),
	};
	static const struct {
		int call;
		unsigned argument;
		scmp_datum_t value;
	} narrow_calls[] = {
		{SCMP_SYS(clone), 0, SIGCHLD},          {SCMP_SYS(fcntl), 1, F_GETFD},
		{SCMP_SYS(fcntl), 1, F_GETFL},          {SCMP_SYS(openat), 2, DEBUG_FILE_FLAGS},
		{SCMP_SYS(prctl), 0, PR_SET_PDEATHSIG},
	};
	int r = 0;

	for (size_t i = 0; r == 0 && i < LENGTH(calls); i++)
		r = seccomp_rule_add(filter, SCMP_ACT_ALLOW, calls[i], 0);
	for (size_t i = 0; r == 0 && i < LENGTH(narrow_calls); i++)
		r = seccomp_rule_add(
			filter, SCMP_ACT_ALLOW, narrow_calls[i].call, 1,
			SCMP_CMP(narrow_calls[i].argument, SCMP_CMP_EQ, narrow_calls[i].value, 0));
	return r;
}

static int install_filter(void)
{
	scmp_filter_ctx filter = seccomp_init(SCMP_ACT_ERRNO(EPERM));
	int r = filter ? allow_calls(filter) ?: seccomp_load(filter) : -ENOMEM;

	seccomp_release(filter);
	errno = -r;
	return r < 0 ? error_errno("cannot filter the recorder's system calls") : 0;
}

int rights_renounce(int proc)
{
	int r = set_limits(proc);

	if (r < 0 || (r = open_files_as(getuid(), getgid(), 0)) < 0)
		return r;
	return install_filter();
}
