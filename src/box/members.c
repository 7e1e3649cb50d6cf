/* Ending and collecting a box's processes. */
#include <glob.h>
#include <signal.h>
#include <stdio.h>
#include <sys/wait.h>

#include "base/clock.h"
#include "base/io.h"
#include "box/init.h"

static void note_stop(struct init *init, int signal)
{
	uint64_t none = 0;

	if (signal == SIGTSTP && init->page->launch.streams.terminal &&
	    atomic_compare_exchange_strong(&init->page->suspended_ns, &none, clock_now()))
		channel_send(init->channel, BOX_SUSPENDED, NULL, 0, NULL, 0);
}

static int reap(struct init *init, int flags)
{
	int status;
	pid_t pid;

	while ((pid = waitpid(-1, &status, flags | __WALL)) > 0) {
		if (pid == init->program && WIFSTOPPED(status)) {
			note_stop(init, WSTOPSIG(status));
		} else if (pid == init->program) {
			init->program = 0;
			init->page->outcome.wait_status = status;
		}
		flags |= WNOHANG;
	}
	return pid == 0 ? 1 : errno == ECHILD ? 0 : error_errno("cannot wait for the program");
}

int members_reap(struct init *init)
{
	return reap(init, WNOHANG | WUNTRACED);
}

/* Orphans come to init, so this reaches the whole tree in the end, also without a cgroup. */
static int kill_children(void)
{
	AUTO_BUFFER struct buffer list = {0};
	int r = io_read_file(AT_FDCWD, "/proc/thread-self/children", 64 * MIB, &list);
	pid_t child;

	for (char *at = (char *)list.data; r >= 0 && (child = (pid_t)strtol(at, &at, 10)) > 0;)
		if (kill(child, SIGKILL) < 0)
			r = error_errno("cannot kill process %d", child);
	return r;
}

int members_doom(const struct init *init)
{
	/* Anywhere but in PID 1 of the box's own namespace, this would reach the caller's
	 * processes. */
	if (blueprint_has_pids(&init->blueprint) && getpid() == 1)
		return kill(-1, SIGKILL) < 0 && errno != ESRCH ? error_errno("cannot kill the box")
							       : 0;
	group_kill(&init->group);
	return kill_children();
}

/* Without a sandbox or a cpuset, only the first process's threads can be found. */
int members_move(struct init *init, const cpu_set_t *cpus)
{
	char pattern[64] = "/proc/[0-9]*/task/*";
	glob_t threads;
	int r = group_move(&init->group, cpus);

	if (r != -ENOTSUP)
		return r;
	if (!init->blueprint.view.sandboxed)
		snprintf(pattern, sizeof pattern, "/proc/%d/task/*", init->program);
	r = sched_setaffinity(init->program, sizeof *cpus, cpus) < 0
		    ? error_errno("cannot move the program")
		    : 0;
	if (glob(pattern, GLOB_NOSORT, NULL, &threads) != 0)
		return r;
	/* A thread may have ended meanwhile. */
	for (size_t i = 0; i < threads.gl_pathc; i++)
		if (!after_prefix(threads.gl_pathv[i], "/proc/1/"))
			sched_setaffinity(
				(pid_t)strtol(strrchr(threads.gl_pathv[i], '/') + 1, NULL, 10),
				sizeof *cpus, cpus);
	globfree(&threads);
	return r;
}

void members_stand_down(struct init *init)
{
	if (init->real_time)
		sched_setscheduler(0, SCHED_OTHER | SCHED_RESET_ON_FORK, &(struct sched_param){0});
	init->real_time = false;
}

int members_kill(struct init *init)
{
	int r = init->program ? 1 : reap(init, WNOHANG);
	bool killed = false;

	while (r > 0) {
		/* One signal is enough for a namespace: a fork that races with it fails. */
		if ((!killed || !blueprint_has_pids(&init->blueprint)) &&
		    (r = members_doom(init)) < 0)
			return r;
		members_stand_down(init);
		killed = true;
		r = reap(init, 0);
	}
	return r;
}
