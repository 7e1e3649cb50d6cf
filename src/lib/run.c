/* stint/run.h */
#include <poll.h>
#include <pthread.h>
#include <stint/run.h>

#include "base/clock.h"
#include "base/error.h"
#include "lib/connection.h"
#include "lib/sized.h"
#include "lib/task/tie.h"
#include "model/report.h"
#include "model/request.h"

#define SEND_PATIENCE (10 * STINT_SEC)
#define SEND_PAUSE STINT_MSEC

struct stint_job {
	int channel;
	pid_t starter;
	pthread_mutex_t lock;
	struct message answer; /* of no type until it has come */
};

/* The kernel counts those of all the user's processes, and has no event for when there is room. */
int connection_send(int channel, uint32_t type, const struct buffer *body, const int *fds,
		    size_t fd_count)
{
	const struct timespec pause = clock_timespec(SEND_PAUSE);
	const uint64_t give_up = clock_now() + SEND_PATIENCE;
	int r;

	while ((r = channel_send(channel, type, body->data, body->size, fds, fd_count)) ==
	       -ETOOMANYREFS) {
		if (clock_now() >= give_up)
			return error_set(
				ETOOMANYREFS,
				"this user's sockets hold more unread descriptors than \"ulimit -n\" allows");
		nanosleep(&pause, NULL);
	}
	return r;
}

int connection_submit(int channel, const struct buffer *body, const int fds[REQUEST_REPLY],
		      stint_job **ret)
{
	stint_job *job = malloc(sizeof *job);
	AUTO_CLOSE int reply = -1;
	int all[REQUEST_REPLY + 1], r;

	if (!job)
		return error_no_memory();
	*job = (stint_job){.channel = -1, .starter = getpid(), .lock = PTHREAD_MUTEX_INITIALIZER};
	r = channel_pair(&job->channel, &reply);
	memcpy(all, fds, REQUEST_REPLY * sizeof *fds);
	all[REQUEST_REPLY] = reply;
	if (r >= 0)
		r = connection_send(channel, WIRE_REQUEST, body, all, LENGTH(all));
	if (r < 0) {
		stint_job_free(job);
		return connection_failure(r);
	}
	*ret = job;
	return 0;
}

static int read_answer(const struct message *answer, struct stint_report *ret)
{
	struct reader from = reader_of(&answer->body);

	return answer->type == WIRE_REPORT ? report_unpack(&from, ret) : wire_failure(answer);
}

int stint_run(stint_supervisor *supervisor, const char *const command[],
	      const struct stint_spec *spec, struct stint_report *report)
{
	stint_job *job = NULL;
	int r = sized_check_output(report, stint_report);

	if (r < 0 || (r = stint_start(supervisor, command, spec, &job)) < 0)
		return r;
	task_tie_job(job);
	r = stint_wait(job, STINT_FOREVER, report);
	task_tie_job(NULL);
	stint_job_free(job);
	return r;
}

int stint_start(stint_supervisor *supervisor, const char *const command[],
		const struct stint_spec *spec, stint_job **ret)
{
	AUTO_MESSAGE struct message request = {0};
	struct stint_spec checked;
	int r = supervisor ? spec_import(spec, &checked)
			   : error_set(EINVAL, "the supervisor is NULL");

	if (r < 0 || (r = request_pack(command, &checked, &request)) < 0)
		return r;
	return connection_submit(supervisor->channel, &request.body, request.fds, ret);
}

int stint_job_fd(const stint_job *job)
{
	return job->channel;
}

int connection_await(int fd, uint64_t timeout_ns)
{
	struct pollfd event = {.fd = fd, .events = POLLIN};
	uint64_t now = clock_now(), deadline = timeout_ns < NEVER - now ? now + timeout_ns : NEVER;
	struct timespec storage;
	int count = TEMP_FAILURE_RETRY(ppoll(&event, 1, clock_timeout(deadline, &storage), NULL));

	if (count < 0)
		return error_errno("cannot wait");
	return count > 0 ? 0 : error_set(EAGAIN, "it has not ended yet");
}

int stint_wait(stint_job *job, uint64_t timeout_ns, struct stint_report *report)
{
	int r = sized_check_output(report, stint_report);

	if (r < 0)
		return r;
	pthread_mutex_lock(&job->lock);
	if (!job->answer.type) {
		pthread_mutex_unlock(&job->lock);
		r = connection_await(job->channel, timeout_ns);
		pthread_mutex_lock(&job->lock);
	}
	if (job->answer.type)
		r = 0;
	else if (r >= 0)
		r = connection_failure(channel_receive(job->channel, &job->answer));
	pthread_mutex_unlock(&job->lock);
	return r < 0 ? r : read_answer(&job->answer, report);
}

int stint_cancel(stint_job *job)
{
	if (job->starter != getpid())
		return error_set(ECHILD,
				 "the job belongs to the process that this one was forked from");
	return shutdown(job->channel, SHUT_WR) < 0 ? error_errno("cannot cancel the job") : 0;
}

void stint_job_free(stint_job *job)
{
	if (!job)
		return;
	/* Closing is not enough while a forked child holds a copy, and that child must not cancel.
	 */
	if (job->channel >= 0 && !job->answer.type && job->starter == getpid())
		stint_cancel(job);
	fd_close(&job->channel);
	message_free(&job->answer);
	free(job);
}
