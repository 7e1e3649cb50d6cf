/* stint-supervisor BUILD [SOCKET]: runs the jobs of one libstint caller, whose channel is standard
 * input. */
#include <fcntl.h>
#include <signal.h>
#include <stdio.h>
#include <sys/pidfd.h>
#include <sys/stat.h>

#include "base/config.h"
#include "base/error.h"
#include "base/loop.h"
#include "base/rundir.h"
#include "model/report.h"
#include "model/service.h"
#include "supervisor/supervisor.h"

const char private_dir_from_program[] = ".";

struct service {
	struct supervisor *supervisor;
	struct source requests, caller_exit;
	int nowhere; /* the working directory between requests */
	bool over;
};

struct order {
	struct job_owner owner; /* first, so that it stands for the order */
	int loop;
	struct source channel;
};

static void answer(struct job_owner *owner, int result, struct stint_report *report)
{
	struct order *order = (struct order *)owner;
	AUTO_BUFFER struct buffer body = {0};

	if (result >= 0) {
		report_pack(report, &body);
		result = buffer_check(&body);
	}
	if (result < 0 || (result = channel_send(order->channel.fd, WIRE_REPORT, body.data,
						 body.size, NULL, 0)) < 0)
		wire_send_failure(order->channel.fd, result);
	loop_remove(order->loop, &order->channel);
	/* A new init may hold the channel for a moment, and the caller polls for its end. */
	shutdown(order->channel.fd, SHUT_WR);
	close(order->channel.fd);
	free(order);
}

static void on_cancel(void *data)
{
	struct order *order = data;

	loop_remove(order->loop, &order->channel);
	job_cancel(order->owner.job, SIGTERM);
}

static void start(struct service *service, struct order *order, struct message *message)
{
	struct request *request = NULL;
	int r = request_unpack(message, &request);

	if (r >= 0 && request->directory >= 0 && fchdir(request->directory) < 0)
		r = error_errno("cannot enter the working directory");
	if (r >= 0)
		r = loop_add(order->loop, &order->channel, EPOLLIN);
	if (r >= 0) {
		job_start(service->supervisor, request, &order->owner);
	} else {
		request_free(request);
		answer(&order->owner, r, NULL);
	}
	service->over |= fchdir(service->nowhere) < 0;
}

static void on_request(void *data)
{
	struct service *service = data;
	AUTO_MESSAGE struct message message = {0};
	int r = channel_receive(service->requests.fd, &message);
	struct order *order;

	/* A request that is dropped closes its channel, and so fails in the caller. */
	service->over |= r < 0 && r != -EMFILE && r != -ENOMEM;
	if (r < 0 || message.type != WIRE_REQUEST || !(order = malloc(sizeof *order)))
		return;
	*order = (struct order){
		.owner.done = answer,
		.loop = supervisor_loop(service->supervisor),
		.channel = {fd_take(&message.fds[REQUEST_REPLY]), on_cancel, order},
	};
	start(service, order, &message);
}

static void on_caller_exit(void *data)
{
	((struct service *)data)->over = true;
}

/* A directory that has been removed: it holds nothing in use, and no relative path leads from it.
 */
static int go_nowhere(struct service *service)
{
	char path[PATH_MAX];

	snprintf(path, sizeof path, "%s/nowhere-XXXXXX", rundir_path());
	if (!mkdtemp(path) || (service->nowhere = open(path, O_PATH | O_CLOEXEC)) < 0 ||
	    rmdir(path) < 0 || fchdir(service->nowhere) < 0)
		return error_errno("cannot use %s", path);
	return 0;
}

/* The channel alone would not tell, since the caller's forked children hold it too. */
static int watch_caller(struct service *service)
{
	struct ucred caller;
	socklen_t size = sizeof caller;

	if (getsockopt(STDIN_FILENO, SOL_SOCKET, SO_PEERCRED, &caller, &size) < 0 ||
	    (service->caller_exit.fd = pidfd_open(caller.pid, 0)) < 0)
		return error_errno("cannot watch the caller");
	if (getppid() != caller.pid)
		return error_set(ESRCH, "the caller has gone");
	return loop_add(supervisor_loop(service->supervisor), &service->caller_exit, EPOLLIN);
}

/* A caller learns at once that stintd is not there. Its path must hold from any directory. */
static int find_daemon(const char *given, char path[PATH_MAX])
{
	AUTO_CLOSE int probe = service_connect(given);

	return probe < 0 ? probe : realpath(given, path) ? 0 : error_errno("%s", given);
}

static int open_service(struct service *service, const char *daemon)
{
	static char path[PATH_MAX];
	int r = daemon ? find_daemon(daemon, path) : 0;

	if (r >= 0)
		r = supervisor_new(SUPERVISOR_SERVICE, daemon ? path : NULL, &service->supervisor);
	if (r < 0 || (r = go_nowhere(service)) < 0 || (r = watch_caller(service)) < 0 ||
	    (r = loop_add(supervisor_loop(service->supervisor), &service->requests, EPOLLIN)) < 0)
		return r;
	return channel_send(STDIN_FILENO, WIRE_READY, NULL, 0, NULL, 0);
}

int main(int argc, char **argv)
{
	struct service service = {
		.requests = {STDIN_FILENO, on_request, &service},
		.caller_exit = {-1, on_caller_exit, &service},
	};
	int r = argc >= 2 && streq(argv[1], config_source_hash)
			? open_service(&service, argv[2])
			: error_set(EPROTO,
				    "stint-supervisor is from another build than this libstint");

	if (r < 0)
		wire_send_failure(STDIN_FILENO, r);
	while (r >= 0 && !service.over)
		r = supervisor_step(service.supervisor);
	if (service.supervisor) {
		loop_remove(supervisor_loop(service.supervisor), &service.requests);
		loop_remove(supervisor_loop(service.supervisor), &service.caller_exit);
	}
	supervisor_free(service.supervisor);
	return r < 0;
}
