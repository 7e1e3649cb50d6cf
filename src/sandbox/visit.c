#include "sandbox/visit.h"

#include <sched.h>
#include <sys/mount.h>
#include <sys/prctl.h>
#include <sys/resource.h>
#include <sys/stat.h>

#include "base/error.h"

/* A tenant can hand init a descriptor that is always ready. The kernel then ends the spinning. */
#define REAL_TIME_MAX_US 1000000

void visit_let_go(struct visit *visit)
{
	if (!visit->active)
		return;
	fd_close(&visit->mounts);
	fd_close(&visit->root);
	fd_close(&visit->network);
}

int visit_enter(struct visit *visit, const struct identity *identity)
{
	int r;

	if (!visit->active)
		return 0;
	if (setns(visit->mounts, CLONE_NEWNS) < 0 || fchdir(visit->root) < 0 || chroot(".") < 0 ||
	    (visit->network >= 0 && setns(visit->network, CLONE_NEWNET) < 0))
		return error_errno("cannot enter the caller's namespaces");
	visit_let_go(visit);
	umask(visit->umask);
	if (setrlimit(RLIMIT_RTTIME, &(struct rlimit){REAL_TIME_MAX_US, REAL_TIME_MAX_US}) < 0)
		return error_errno("cannot limit init's real time");
	r = identity_borrow(identity, visit->groups, visit->group_count);
	/* An init that its tenant has stopped would not notice. The daemon has one thread. */
	if (r >= 0 && identity->borrowed && prctl(PR_SET_PDEATHSIG, SIGKILL) < 0)
		return error_errno("cannot tie init to the daemon");
	return r;
}

int visit_show_processes(void)
{
	if (unshare(CLONE_NEWNS | CLONE_NEWIPC) < 0 ||
	    mount(NULL, "/", NULL, MS_REC | MS_PRIVATE, NULL) < 0 ||
	    mount("proc", "/proc", "proc", MS_NOSUID | MS_NODEV | MS_NOEXEC, "hidepid=ptraceable") <
		    0)
		return error_errno("cannot give the box its own /proc");
	return 0;
}

void visit_free(struct visit *visit)
{
	visit_let_go(visit);
	free(visit->groups);
	*visit = (struct visit){0};
}
