/* stint/core.h */
#include <stdio.h>
#include <sys/pidfd.h>
#include <sys/wait.h>

#include "base/config.h"
#include "base/error.h"
#include "base/private.h"
#include "base/strv.h"
#include "lib/connection.h"
#include "lib/sized.h"
#include "model/request.h"
#include "model/service.h"

/*
 * The descriptors of unread requests count against "ulimit -n" in all the user's processes, boxes
 * that are starting among them. The kernel doubles this, which holds a channel's longest message.
 */
#define UNREAD_BYTES (16 << 10)

static int check_options(const struct stint_options *options, const char **ret_service)
{
	int r = options ? sized_check_input(options, stint_options) : 0;

	if (r < 0)
		return r;
	if (getenv(WORKER_VARIABLE))
		return error_set(EPERM, "this process is a worker: call stint_worker_main first");
	return service_choose(options ? options->supervisor : NULL, ret_service);
}

static int start(stint_supervisor *supervisor, const char *service)
{
	AUTO_CLOSE int theirs = -1;
	int r = channel_pair(&supervisor->channel, &theirs);
	pid_t pid;

	if (r >= 0 && setsockopt(supervisor->channel, SOL_SOCKET, SO_SNDBUF, &(int){UNREAD_BYTES},
				 sizeof(int)) < 0)
		r = error_errno("cannot size the supervisor's channel");
	if (r >= 0)
		r = private_spawn(
			(const char *[]){"stint-supervisor", config_source_hash, service, NULL},
			strv_const(environ), theirs, theirs, &pid);
	if (r < 0)
		return r;
	/* The host may reap any child, and then the pid could come to mean another process. */
	supervisor->process = pidfd_open(pid, 0);
	if (supervisor->process >= 0)
		return 0;
	r = error_errno("cannot watch the supervisor");
	shutdown(supervisor->channel, SHUT_RDWR);
	TEMP_FAILURE_RETRY(waitpid(pid, NULL, 0));
	return r;
}

static int await_ready(const stint_supervisor *supervisor)
{
	AUTO_MESSAGE struct message message = {0};
	int r = channel_receive(supervisor->channel, &message);

	if (r < 0)
		return connection_failure(r);
	return message.type == WIRE_READY ? 0 : wire_failure(&message);
}

int stint_open(const struct stint_options *options, stint_supervisor **ret)
{
	stint_supervisor *supervisor;
	const char *service;
	int r = check_options(options, &service);

	if (r < 0)
		return r;
	supervisor = malloc(sizeof *supervisor);
	if (!supervisor)
		return error_no_memory();
	*supervisor = (stint_supervisor){.channel = -1, .process = -1};
	snprintf(supervisor->name, sizeof supervisor->name, "%s", service ?: "private");
	if ((r = start(supervisor, service)) < 0 || (r = await_ready(supervisor)) < 0)
		stint_close(supervisor);
	else
		*ret = supervisor;
	return r;
}

void stint_close(stint_supervisor *supervisor)
{
	siginfo_t ending;

	if (!supervisor)
		return;
	/* It finds no child in a forked copy of the caller, which must leave the supervisor alone.
	 */
	if (supervisor->process >= 0 &&
	    waitid(P_PIDFD, (id_t)supervisor->process, &ending, WEXITED | WNOHANG | WNOWAIT) == 0) {
		shutdown(supervisor->channel, SHUT_WR);
		TEMP_FAILURE_RETRY(waitid(P_PIDFD, (id_t)supervisor->process, &ending, WEXITED));
	}
	fd_close(&supervisor->channel);
	fd_close(&supervisor->process);
	free(supervisor);
}

const char *stint_last_error(void)
{
	return error_message();
}

const char *stint_version(void)
{
	return config_version;
}
