#include "support.h"

#include <glob.h>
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
