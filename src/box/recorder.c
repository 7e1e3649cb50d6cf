#include "box/recorder.h"

#include <stdio.h>

#include "base/config.h"
#include "base/error.h"
#include "base/private.h"
#include "base/rundir.h"
#include "base/syscalls.h"
#include "model/request.h"

/* posix_spawn cannot start a process in a cgroup, and moving one there would stall the daemon. */
static int become_recorder(const struct group *lodging, const cpu_set_t *cpus, int channel)
{
	char path[PATH_MAX];
	int r = lodging ? group_join(lodging) : 0;
	sigset_t none;

	if (r < 0)
		return r;
	private_path("stint-recorder", path);
	sigemptyset(&none);
	if (setsid() >= 0 && (!cpus || sched_setaffinity(0, sizeof *cpus, cpus) == 0) &&
	    dup2(channel, STDIN_FILENO) >= 0 &&
	    dup2(open("/dev/null", O_WRONLY), STDOUT_FILENO) >= 0 &&
	    dup2(STDOUT_FILENO, STDERR_FILENO) >= 0 &&
	    close_range(3, ~0U, CLOSE_RANGE_CLOEXEC) == 0 &&
	    sigprocmask(SIG_SETMASK, &none, NULL) == 0)
		execle(path, "stint-recorder", config_source_hash, NULL,
		       (const char *[]){rundir_assignment(), NULL});
	return error_errno("cannot start %s", path);
}

int recorder_start(const struct group *lodging, const cpu_set_t *cpus, pid_t *ret)
{
	AUTO_CLOSE int ours = -1;
	AUTO_CLOSE int theirs = -1;
	int r = channel_pair(&ours, &theirs);
	pid_t pid;

	if (r < 0)
		return r;
	pid = fork_with(0, lodging ? group_clone_fd(lodging) : -1);
	if (pid == 0)
		_exit(wire_send_failure(theirs, become_recorder(lodging, cpus, theirs)) < 0);
	if (pid < 0)
		return error_errno("cannot start the recorder");
	*ret = pid;
	return fd_take(&ours);
}
