#include "lib/invoke/remote.h"

#include <fcntl.h>
#include <linux/futex.h>
#include <sys/epoll.h>
#include <sys/eventfd.h>
#include <sys/mman.h>
#include <sys/syscall.h>

#include "base/clock.h"
#include "base/error.h"
#include "lib/invoke/shared.h"
#include "lib/worker/call.h"
#include "model/report.h"

#define SILENCE_MS 250
#define LAST_CHANCE_MS 100

static void remote_free(struct remote *remote)
{
	stint_job_free(remote->job);
	if (remote->control)
		munmap(remote->control, sizeof *remote->control);
	if (remote->mailbox)
		munmap(remote->mailbox, MAILBOX_SIZE);
	for (size_t i = 0; i < CALL_FDS; i++)
		fd_close(&remote->fds[i]);
	fd_close(&remote->events);
	free(remote->bindings);
	free(remote);
}

void remote_dismiss(struct remote *remote)
{
	/* One that has expired is dying already, and waking the supervisor would be in the way. */
	if ((uint32_t)remote->control->state != PHASE_EXPIRED)
		stint_cancel(remote->job);
}

void remote_bury(struct remote *remote)
{
	stint_cancel(remote->job);
	connection_await(stint_job_fd(remote->job), STINT_FOREVER);
	remote_free(remote);
}

/* Each write to an eventfd is an edge, so none has to be read. */
static int listen_to(const struct remote *remote, int fd, uint32_t events)
{
	if (epoll_ctl(remote->events, EPOLL_CTL_ADD, fd,
		      &(struct epoll_event){events, {.fd = fd}}) < 0)
		return error_errno("cannot watch a worker");
	return 0;
}

static int make_channels(struct remote *remote, int *ret_their_parcels)
{
	int *fds = remote->fds, r;

	if ((r = fds[CALL_FD_CONTROL] =
		     shared_map(sizeof *remote->control, SHARED_WRITABLE, &remote->control)) < 0 ||
	    (r = fds[CALL_FD_MAILBOX] = shared_map(MAILBOX_SIZE, SHARED_SPARSE, &remote->mailbox)) <
		    0 ||
	    (r = channel_pair(&fds[CALL_FD_PARCELS], ret_their_parcels)) < 0)
		return r;
	if ((fds[CALL_FD_ANSWERED] = eventfd(0, EFD_CLOEXEC)) < 0 ||
	    (fds[CALL_FD_RING] = eventfd(0, EFD_CLOEXEC | EFD_NONBLOCK)) < 0 ||
	    (fds[CALL_FD_NOTICE] = eventfd(0, EFD_CLOEXEC | EFD_NONBLOCK)) < 0 ||
	    (remote->events = epoll_create1(EPOLL_CLOEXEC)) < 0 ||
	    /* A worker that reads no parcel must not make its caller wait. */
	    fcntl(fds[CALL_FD_PARCELS], F_SETFL, O_NONBLOCK) < 0)
		return error_errno("cannot make a worker's descriptors");
	r = listen_to(remote, fds[CALL_FD_ANSWERED], EPOLLIN | EPOLLET);
	return r < 0 ? r : listen_to(remote, fds[CALL_FD_NOTICE], EPOLLIN | EPOLLET);
}

static int submit(struct remote *remote, int supervisor, const struct message *request,
		  struct worker_order order)
{
	AUTO_BUFFER struct buffer body = {0};
	AUTO_CLOSE int their_parcels = -1;
	int fds[REQUEST_REPLY], r = make_channels(remote, &their_parcels);

	buffer_put(&body, request->body.data, request->body.size - sizeof order);
	buffer_put(&body, &order, sizeof order);
	memcpy(fds, request->fds, sizeof fds);
	memcpy(&fds[REQUEST_CALLS], remote->fds, sizeof remote->fds);
	fds[REQUEST_CALLS + CALL_FD_PARCELS] = their_parcels;
	if (r < 0 || (r = buffer_check(&body)) < 0 ||
	    (r = connection_submit(supervisor, &body, fds, &remote->job)) < 0)
		return r;
	fd_close(&remote->fds[CALL_FD_CONTROL]);
	fd_close(&remote->fds[CALL_FD_MAILBOX]);
	return listen_to(remote, stint_job_fd(remote->job), EPOLLIN);
}

int remote_start(int supervisor, const struct message *request, struct worker_order order,
		 struct remote **ret)
{
	struct remote *remote = calloc(1, sizeof *remote);
	int r;

	if (!remote)
		return error_no_memory();
	memset(remote->fds, -1, sizeof remote->fds);
	remote->events = -1;
	r = submit(remote, supervisor, request, order);
	if (r < 0)
		remote_free(remote);
	else
		*ret = remote;
	return r;
}

enum news {
	NEWS_SOME,
	NEWS_ENDED,
	NEWS_NONE,
};

/* Sleeps until there may be news, or for so many milliseconds unless that is -1. */
static int doze(const struct remote *remote, int timeout_ms)
{
	struct epoll_event events[3];
	int count = epoll_wait(remote->events, events, LENGTH(events), timeout_ms);

	if (count <= 0)
		return count == 0       ? NEWS_NONE
		       : errno == EINTR ? NEWS_SOME
					: error_errno("cannot wait for a worker");
	while (count > 0)
		if (events[--count].data.fd == stint_job_fd(remote->job))
			return NEWS_ENDED;
	return NEWS_SOME;
}

char *remote_text(const struct remote *remote)
{
	char text[CALL_TEXT_MAX];

	/* A copy first, since the worker could move the end while the string is read. */
	memcpy(text, remote->mailbox->text, sizeof text);
	atomic_signal_fence(memory_order_seq_cst);
	return strndup(text, sizeof text - 1);
}

static int explain_early_end(const struct remote *remote)
{
	CLEANUP(report_release) struct stint_report report = STINT_INIT(stint_report);
	int r = stint_wait(remote->job, STINT_FOREVER, &report);

	if (r < 0)
		return r;
	return error_set(report.verdict == STINT_CANCELLED ? ECANCELED : report.verdict == STINT_TIME ? ETIMEDOUT : ECHILD,
			 "the worker ended before it was ready: %s%s%s", report.message,
			 report.hint || report.verdict == STINT_OK ? "; " : "",
			 report.verdict == STINT_OK ? "it must call stint_worker_main" : report.hint ?: "");
}

int remote_await_ready(struct remote *remote)
{
	AUTO_FREE char *cause = NULL;
	int r = 0;

	while (r == 0 && !remote->control->ready)
		r = doze(remote, -1);
	if (r != 0)
		return r < 0 ? r : explain_early_end(remote);
	if (!remote->mailbox->answer.error)
		return 0;
	cause = remote_text(remote);
	return error_set(ECHILD, "the worker's set-up failed: %s", cause ?: "");
}

void remote_put_input(struct remote *remote, const void *input, size_t size)
{
	char *room = (char *)remote->mailbox + MAILBOX_INPUT;

	if (size > remote->input_used)
		pages_prepare(room, size);
	memcpy(room, input, size);
}

int remote_send_parcel(struct remote *remote, int fd)
{
	return connection_send(remote->fds[CALL_FD_PARCELS], 0, &(struct buffer){0}, &fd, 1);
}

static int ring(const struct remote *remote)
{
	return eventfd_write(remote->fds[CALL_FD_RING], 1) < 0
		       ? error_errno("cannot wake a worker's init")
		       : 0;
}

static bool spin_for_answer(const struct mailbox *mailbox, uint32_t number, uint64_t give_up)
{
	for (unsigned turns = 1; mailbox->answered != number; turns++) {
		if (turns % 64 == 0 && clock_now() >= give_up)
			return false;
		spin_pause();
	}
	return true;
}

static void wake(struct mailbox *mailbox)
{
	syscall(SYS_futex, &mailbox->asked, FUTEX_WAKE, 1);
}

/* A worker may have spoilt the flags by which the two wake each other, or its descriptor. */
static int look_after_silence(struct remote *remote)
{
	struct mailbox *mailbox = remote->mailbox;
	int news = NEWS_SOME;

	if (mailbox->answered == remote->number) {
		news = doze(remote, LAST_CHANCE_MS);
		remote->spent |= news == NEWS_NONE;
	} else {
		mailbox->caller_sleeps = true;
		mailbox->asked = remote->number;
		wake(mailbox);
	}
	return news == NEWS_NONE ? NEWS_SOME : news;
}

/* Until the worker has answered, or init has decided. Gives NEWS_ENDED if the job ended first. */
static int sleep_for_answer(struct remote *remote, uint64_t running)
{
	struct mailbox *mailbox = remote->mailbox;
	int r = NEWS_SOME;

	while (mailbox->answered != remote->number && remote->control->state == running &&
	       r == NEWS_SOME)
		if ((r = doze(remote, SILENCE_MS)) == NEWS_NONE)
			r = look_after_silence(remote);
	mailbox->caller_sleeps = false;
	remote->spent |= r == NEWS_ENDED;
	return r == NEWS_ENDED && mailbox->answered == remote->number ? NEWS_SOME : r;
}

int remote_ask(struct remote *remote, const struct question *question, uint64_t limit_ns,
	       struct answer *ret_answer, int64_t *ret_wall_ns)
{
	struct control *control = remote->control;
	struct mailbox *mailbox = remote->mailbox;
	const uint32_t number = ++remote->number;
	const uint64_t start = clock_now();
	const uint64_t deadline = limit_ns && limit_ns < NEVER / 2 ? start + limit_ns : NEVER;
	uint64_t state = call_state(number, PHASE_RUNNING);
	int r = 0;

	atomic_store_explicit(&control->deadline, deadline, memory_order_relaxed);
	atomic_store_explicit(&control->asking_ns, start, memory_order_relaxed);
	atomic_store_explicit(&control->awaits_empty, question->output.buffer != 0,
			      memory_order_relaxed);
	control->state = state;
	if (deadline < control->armed && (r = ring(remote)) < 0)
		return r;
	if (!question->spin)
		mailbox->caller_sleeps = true;
	mailbox->question = *question;
	mailbox->asked = number;
	if (mailbox->worker_sleeps)
		wake(mailbox);
	atomic_store_explicit(&control->asked_ns, clock_now(), memory_order_relaxed);
	if (!question->spin ||
	    !spin_for_answer(mailbox, number, MIN(start + CALL_SPIN_NS, deadline))) {
		mailbox->caller_sleeps = true;
		r = sleep_for_answer(remote, state);
	}
	*ret_wall_ns = (int64_t)(clock_now() - start);
	if (!atomic_compare_exchange_strong(&control->state, &state,
					    call_state(number, PHASE_IDLE)) &&
	    state == call_state(number, PHASE_EXPIRED))
		return REPLY_EXPIRED;
	if (r != 0)
		return r < 0 ? r : REPLY_ENDED;
	*ret_answer = *(volatile struct answer *)&mailbox->answer;
	return REPLY_ANSWERED;
}

bool remote_sample(struct remote *remote)
{
	const uint32_t wanted = ++remote->control->samples_wanted;
	int r = ring(remote);

	while (r == 0 && remote->control->samples_taken != wanted)
		r = doze(remote, -1);
	return r == 0;
}

int remote_await_empty(struct remote *remote)
{
	CLEANUP(report_release) struct stint_report report = STINT_INIT(stint_report);
	int r = NEWS_SOME;

	remote_dismiss(remote);
	while (r == NEWS_SOME && !remote->control->emptied)
		if ((r = doze(remote, SILENCE_MS)) == NEWS_NONE)
			r = stint_cancel(remote->job);
	if (r == NEWS_ENDED)
		r = stint_wait(remote->job, STINT_FOREVER, &report);
	return r;
}

/* The output's pages count against the worker's memory, so no later call may find many of them. */
void remote_trim(struct remote *remote, size_t input_size, size_t output_size)
{
	char *mailbox = (char *)remote->mailbox;

	if (remote->input_used > MAILBOX_KEPT && input_size < remote->input_used / 2) {
		madvise(mailbox + MAILBOX_INPUT, STINT_DATA_MAX, MADV_REMOVE);
		remote->input_used = input_size = 0;
	}
	remote->input_used = MAX(remote->input_used, input_size);
	if (output_size > MAILBOX_KEPT)
		madvise(mailbox + MAILBOX_OUTPUT, STINT_DATA_MAX, MADV_REMOVE);
}
