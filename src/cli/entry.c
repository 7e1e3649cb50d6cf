#include "cli/entry.h"

#include <fcntl.h>
#include <poll.h>
#include <signal.h>
#include <stdio.h>

#include "base/error.h"
#include "cli/output.h"

/*
 * No file that stint opens may become a standard stream. Each stand-in is opened the wrong way
 * round, so that using it fails as using a closed descriptor does.
 */
static int fill_closed_streams(void)
{
	struct pollfd streams[] = {
		{.fd = STDIN_FILENO}, {.fd = STDOUT_FILENO}, {.fd = STDERR_FILENO}};

	if (TEMP_FAILURE_RETRY(poll(streams, LENGTH(streams), 0)) < 0)
		return error_errno("cannot check the standard streams");
	for (int fd = 0; fd < (int)LENGTH(streams); fd++)
		if ((streams[fd].revents & POLLNVAL) &&
		    open("/dev/null", fd == STDIN_FILENO ? O_WRONLY : O_RDONLY) < 0)
			return error_errno("cannot open /dev/null");
	return 0;
}

int cli_enter(int (*work)(int argc, char **argv), int argc, char **argv)
{
	int status;

	/* A write beyond "ulimit -f" fails with a message, as any other does. */
	signal(SIGXFSZ, SIG_IGN);
	if (fill_closed_streams() < 0)
		return output_failure();
	status = work(argc, argv);
	return output_flush() < 0 ? output_failure() : status;
}
