/*
 * The last close of a connection closes what was sent over it and never read, which can linger for
 * as long as the sender likes. A process that is ending does not linger, so a child takes them
 * out and ends. To close the connection would not do: a new box's init may still have a copy of it.
 */
#include <stdio.h>
#include <sys/wait.h>

#include "base/io.h"
#include "base/syscalls.h"
#include "daemon/daemon.h"

/* The kernel's SCM_MAX_FD. */
#define MESSAGE_FDS_MAX 253
#define LINGER_SECONDS_MAX 5

static bool holds_descriptors(int connection)
{
	char path[40], text[256];

	snprintf(path, sizeof path, "/proc/self/fdinfo/%d", connection);
	return io_read_text_at(AT_FDCWD, path, text, sizeof text) < 0 ||
	       io_keyed_number(text, "scm_fds") != 0;
}

/* With credentials on each message, an empty one cannot pass for the end. */
static void take_descriptors(int connection)
{
	char control[CMSG_SPACE(sizeof(struct ucred)) + CMSG_SPACE(MESSAGE_FDS_MAX * sizeof(int))];
	struct msghdr message;
	ssize_t got;

	setsockopt(connection, SOL_SOCKET, SO_PASSCRED, &(int){true}, sizeof(int));
	do {
		message = (struct msghdr){.msg_control = control, .msg_controllen = sizeof control};
		got = recvmsg(connection, &message, 0);
	} while (got < 0 ? errno == ECONNRESET : message.msg_controllen > 0);
}

static _Noreturn void undertake(struct daemon *daemon, int gate)
{
	daemon->condemned[daemon->condemned_count] = gate;
	io_close_others(daemon->condemned, daemon->condemned_count + 1);
	if (read(gate, &(char){0}, 1) < 0)
		_exit(EXIT_FAILURE);
	/* Those that find no room here are closed at once, and may linger. */
	alarm(LINGER_SECONDS_MAX);
	for (size_t i = 0; i <= daemon->condemned_count; i++)
		if (daemon->condemned[i] != gate)
			take_descriptors(daemon->condemned[i]);
	_exit(EXIT_SUCCESS);
}

static void bury(struct daemon *daemon)
{
	int gate[2] = {-1, -1};
	const pid_t undertaker = pipe2(gate, O_CLOEXEC) == 0 ? fork_with(0, -1) : -1;

	if (undertaker == 0)
		undertake(daemon, gate[0]);
	if (undertaker > 0)
		buffer_put(&daemon->undertakers, &undertaker, sizeof undertaker);
	while (daemon->condemned_count > 0)
		close(daemon->condemned[--daemon->condemned_count]);
	fd_close(&gate[0]);
	fd_close(&gate[1]);
}

void undertaker_hang_up(struct daemon *daemon, int connection)
{
	shutdown(connection, SHUT_RDWR);
	if (!holds_descriptors(connection))
		close(connection);
	else
		daemon->condemned[daemon->condemned_count++] = connection;
	if (daemon->condemned_count == CONDEMNED_MAX)
		undertakers_tidy(daemon);
}

bool undertakers_tidy(struct daemon *daemon)
{
	size_t left = 0;
	pid_t *pids;

	if (daemon->condemned_count > 0)
		bury(daemon);
	pids = (pid_t *)daemon->undertakers.data;
	for (size_t i = 0; i < daemon->undertakers.size / sizeof *pids; i++)
		if (waitpid(pids[i], NULL, WNOHANG) == 0)
			pids[left++] = pids[i];
	daemon->undertakers.size = left * sizeof *pids;
	return left > 0;
}
