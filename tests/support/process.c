#include "support.h"

#include <glob.h>
#include <sys/pidfd.h>
#include <sys/wait.h>

pid_t child_of(pid_t parent, int nth)
{
	char pattern[64];
	pid_t child = 0;
	glob_t lists;

	snprintf(pattern, sizeof pattern, "/proc/%d/task/*/children", parent);
	if (glob(pattern, 0, NULL, &lists) != 0)
		return 0;
	for (size_t i = 0; i < lists.gl_pathc && nth >= 0; i++) {
		FILE *list = fopen(lists.gl_pathv[i], "re");

		if (!list)
			continue;
		while (nth >= 0 && fscanf(list, "%d", &child) == 1)
			nth--;
		fclose(list);
	}
	globfree(&lists);
	return nth < 0 ? child : 0;
}

pid_t deepest_descendant(pid_t parent)
{
	for (pid_t child; (child = child_of(parent, 0));)
		parent = child;
	return parent;
}

/* Empty once the process is gone. */
static const char *status_of(pid_t pid)
{
	AUTO_CLOSE int fd = open(format("/proc/%d/status", pid), O_RDONLY | O_CLOEXEC);

	return fd_text(fd);
}

static bool is_descendant(pid_t pid)
{
	while (pid > 1) {
		const char *status = status_of(pid);

		pid = *status ? keyed_number(status, "PPid") : 0;
		if (pid == getpid())
			return true;
	}
	return false;
}

bool signal_descendant(pid_t pid, int number)
{
	/* Taken before the check, so that a reused pid cannot get the signal. */
	AUTO_CLOSE int process = pidfd_open(pid, 0);

	return process >= 0 && is_descendant(pid) &&
	       pidfd_send_signal(process, number, NULL, 0) == 0;
}

bool process_is_dead(pid_t pid)
{
	const char *status = status_of(pid);

	return !*status || strstr(status, "State:\tZ");
}

const char **cgroups_of(pid_t pid)
{
	const char *own = file_text("/proc/self/cgroup");
	const char *unified = file_exists("/sys/fs/cgroup/unified") ? "unified" : ".";
	char *lines = keep(strdup(file_text(format("/proc/%d/cgroup", pid)))), *line;
	const char **directories = keep(calloc(strlen(lines) + 1, sizeof *directories));

	for (size_t count = 0; (line = strsep(&lines, "\n"));) {
		const char *controllers;

		if (strstr(own, format("%s\n", line)))
			continue;
		strsep(&line, ":");
		controllers = strsep(&line, ":");
		if (!after_prefix(controllers, "name="))
			directories[count++] = format("/sys/fs/cgroup/%s%s",
						      *controllers ? controllers : unified, line);
	}
	return directories;
}

static bool all_collected(void)
{
	pid_t pid;

	while ((pid = waitpid(-1, NULL, WNOHANG | __WALL)) > 0)
		;
	return pid < 0;
}

void expect_no_processes(void)
{
	uint64_t give_up = clock_now() + slow_ms(5000);
	pid_t left;

	while (!all_collected() && clock_now() < give_up)
		sleep_ns(200000);
	if (all_collected())
		return;
	while ((left = child_of(getpid(), 0))) {
		fprintf(stderr, "left behind: %s", file_text(format("/proc/%d/stat", left)));
		kill(left, SIGKILL);
		waitpid(left, NULL, __WALL);
	}
	fail_with("a process outlived what started it");
}
