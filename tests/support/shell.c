#include "support.h"

#include <poll.h>
#include <spawn.h>
#include <sys/pidfd.h>
#include <sys/wait.h>

#define FORMAT_ARGUMENTS(pattern)                                                                  \
	({                                                                                         \
		va_list arguments;                                                                 \
		va_start(arguments, pattern);                                                      \
		const char *text = format_list(pattern, arguments);                                \
		va_end(arguments);                                                                 \
		text;                                                                              \
	})

static const struct run *latest[2];

static void forget(void *data)
{
	struct run *run = data;

	if (run->out_fd >= 0 && !has_ended(run)) {
		kill(-run->pid, SIGKILL);
		waitpid(run->pid, NULL, 0);
	}
	fd_close(&run->out_fd);
	fd_close(&run->err_fd);
	memset(latest, 0, sizeof latest);
}

/* In a session of its own and with default signals, however the suite itself was started. */
static void spawn(struct run *run)
{
	const char *argv[] = {"sh", "-c", format("IFS=; %s", run->command), NULL};
	posix_spawn_file_actions_t actions;
	posix_spawnattr_t attributes;
	sigset_t all, none;
	int r;

	sigfillset(&all);
	sigemptyset(&none);
	posix_spawnattr_init(&attributes);
	posix_spawnattr_setsigdefault(&attributes, &all);
	posix_spawnattr_setsigmask(&attributes, &none);
	posix_spawnattr_setflags(&attributes, POSIX_SPAWN_SETSID | POSIX_SPAWN_SETSIGDEF |
						      POSIX_SPAWN_SETSIGMASK);
	posix_spawn_file_actions_init(&actions);
	posix_spawn_file_actions_addopen(&actions, 0, "/dev/null", O_RDONLY, 0);
	posix_spawn_file_actions_adddup2(&actions, run->out_fd, 1);
	posix_spawn_file_actions_adddup2(&actions, run->err_fd, 2);
	run->started_ns = clock_now();
	r = posix_spawn(&run->pid, "/bin/sh", &actions, &attributes, (char **)argv, environ);
	posix_spawn_file_actions_destroy(&actions);
	assert_int_equal(r, 0);
}

static struct run *start(const char *command)
{
	struct run *run = keep(calloc(1, sizeof *run));

	*run = (struct run){.command = command, .out_fd = capture_open(), .err_fd = capture_open()};
	spawn(run);
	defer(forget, run);
	latest[0] = latest[1];
	latest[1] = run;
	return run;
}

static struct run *start_box(const char *arguments)
{
	static unsigned serial;
	const char *report = format("%s/.report-%u", getenv("PWD"), serial++);
	struct run *run = start(format("exec $STINT run --report '%s' %s", report, arguments));

	run->report_path = report;
	return run;
}

struct run *shell_start(const char *pattern, ...)
{
	return start(FORMAT_ARGUMENTS(pattern));
}

struct run *shell(const char *pattern, ...)
{
	return finish(start(FORMAT_ARGUMENTS(pattern)));
}

const char *shell_ok(const char *pattern, ...)
{
	struct run *run = finish(start(FORMAT_ARGUMENTS(pattern)));

	expect_status(run, 0);
	return run->out;
}

struct run *box_start(const char *pattern, ...)
{
	return start_box(FORMAT_ARGUMENTS(pattern));
}

struct run *box(const char *pattern, ...)
{
	return finish(start_box(FORMAT_ARGUMENTS(pattern)));
}

const char *box_ok(const char *pattern, ...)
{
	struct run *run = finish(start_box(FORMAT_ARGUMENTS(pattern)));

	expect_verdict(run, "ok", 0);
	return run->out;
}

bool has_ended(const struct run *run)
{
	siginfo_t info = {0};

	return waitid(P_PID, run->pid, &info, WEXITED | WNOHANG | WNOWAIT) < 0 || info.si_pid;
}

void await_output(const struct run *run, const char *text)
{
	WAIT_UNTIL(has_ended(run) || strstr(fd_text(run->out_fd), text));
	expect_contains(fd_text(run->out_fd), text);
}

struct run *finish(struct run *run)
{
	struct pollfd end = {.fd = pidfd_open(run->pid, 0), .events = POLLIN};
	int ready = poll(&end, 1, slow_ms(60000) / STINT_MSEC), status;

	close(end.fd);
	if (ready != 1)
		fail_with("the command did not end");
	assert_int_equal(waitpid(run->pid, &status, 0), run->pid);
	return finish_collected(run, status);
}

struct run *finish_collected(struct run *run, int wait_status)
{
	run->elapsed_ns = clock_now() - run->started_ns;
	run->signal = WIFSIGNALED(wait_status) ? WTERMSIG(wait_status) : 0;
	run->status = run->signal ? 128 + run->signal : WEXITSTATUS(wait_status);
	run->out = fd_text(run->out_fd);
	run->err = fd_text(run->err_fd);
	fd_close(&run->out_fd);
	fd_close(&run->err_fd);
	if (run->report_path && file_exists(run->report_path) && file_size(run->report_path) > 0)
		run->report = json_file(run->report_path);
	return run;
}

void describe_runs(void)
{
	for (size_t i = 0; i < LENGTH(latest); i++) {
		const struct run *run = latest[i];

		if (!run)
			continue;
		fprintf(stderr, "$ %.1000s\n%.2000s%.2000s", run->command,
			run->out ?: fd_text(run->out_fd), run->err ?: fd_text(run->err_fd));
		if (run->report)
			json_dumpf(run->report, stderr, JSON_COMPACT);
		if (run->out)
			fprintf(stderr, "(status %d)\n", run->status);
	}
}

struct run *terminate(struct run *run)
{
	kill(run->pid, SIGTERM);
	return finish(run);
}
