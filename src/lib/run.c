/* stint/run.h */
#include <poll.h>
#include <pthread.h>
#include <stint/run.h>

#include "base/clock.h"
#include "base/error.h"
#include "lib/connection.h"
#include "model/report.h"
#include "model/request.h"

struct stint_job {
	int channel;
	pid_t starter;
	pthread_mutex_t lock;
	struct message answer; /* of no type until it has come */
};

static int check_report(const struct stint_report *report)
{
	if (!report || report->size < sizeof *report)
		return error_set(EINVAL, "initialise the report with STINT_INIT(stint_report)");
	return 0;
}

static int submit(const stint_supervisor *supervisor, const char *const *command,
		  const struct stint_spec *theirs, int *ret_channel)
{
	AUTO_MESSAGE struct message request = {0};
	struct stint_spec spec;
	int r = supervisor ? spec_import(theirs, &spec)
			   : error_set(EINVAL, "the supervisor is NULL");

	if (r < 0 || (r = request_pack(command, &spec, &request)) < 0 ||
	    (r = channel_pair(ret_channel, &request.fds[REQUEST_REPLY])) < 0)
		return r;
	request.fd_count = REQUEST_REPLY + 1;
	return connection_failure(channel_send(supervisor->channel, request.type, request.body.data,
					       request.body.size, request.fds, request.fd_count));
}

static int read_answer(const struct message *answer, struct stint_report *ret)
{
	struct reader from = reader_of(&answer->body);

	return answer->type == WIRE_REPORT ? report_unpack(&from, ret) : wire_failure(answer);
}

int stint_run(stint_supervisor *supervisor, const char *const command[],
	      const struct stint_spec *spec, struct stint_report *report)
{
	stint_job *job;
	int r = check_report(report);

	if (r < 0 || (r = stint_start(supervisor, command, spec, &job)) < 0)
		return r;
	r = stint_wait(job, STINT_FOREVER, report);
	stint_job_free(job);
	return r;
}

int stint_start(stint_supervisor *supervisor, const char *const command[],
		const struct stint_spec *spec, stint_job **ret)
{
	stint_job *job = malloc(sizeof *job);
	int r;

	if (!job)
		return error_no_memory();
	*job = (stint_job){.channel = -1, .starter = getpid(), .lock = PTHREAD_MUTEX_INITIALIZER};
	r = submit(supervisor, command, spec, &job->channel);
	if (r < 0)
		stint_job_free(job);
	else
		*ret = job;
	return r;
}

int stint_job_fd(const stint_job *job)
{
	return job->channel;
}

static int await_end(const stint_job *job, uint64_t timeout_ns)
{
	struct pollfd event = {.fd = job->channel, .events = POLLIN};
	uint64_t now = clock_now(), deadline = timeout_ns < NEVER - now ? now + timeout_ns : NEVER;
	struct timespec storage;
	int count = TEMP_FAILURE_RETRY(ppoll(&event, 1, clock_timeout(deadline, &storage), NULL));

	if (count < 0)
		return error_errno("cannot wait for the job");
	return count > 0 ? 0 : error_set(EAGAIN, "the job has not ended");
}

int stint_wait(stint_job *job, uint64_t timeout_ns, struct stint_report *report)
{
	int r = check_report(report);

	if (r < 0)
		return r;
	pthread_mutex_lock(&job->lock);
	if (!job->answer.type) {
		pthread_mutex_unlock(&job->lock);
		r = await_end(job, timeout_ns);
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
