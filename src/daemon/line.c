/* Clients' connections. Nothing here waits for a client, or touches a descriptor of its. */
#include <linux/sockios.h>
#include <poll.h>
#include <sys/ioctl.h>
#include <sys/resource.h>

#include "base/clock.h"
#include "daemon/daemon.h"

#define SILENCE_MAX (10 * STINT_SEC)
/* For questions about the jobs, and for answers that are still being read. */
#define SPARE_LINES 64
/* Of all the questions and waiting jobs of one tenant. */
#define QUESTION_BYTES_MAX (2 * SERVICE_QUESTION_MAX)
/* Until they are read, answers are in the daemon's memory. Past this, no status is added. */
#define ANSWER_BYTES_MAX (8 * MIB)

/* Each account may take a fifth of the daemon's time, after a burst. */
#define DEBT_FACTOR 5
#define DEBT_ALLOWED STINT_SEC
#define LONGEST_REFUSAL STINT_SEC

static void forget_question(struct line *line)
{
	line->tenant->question_bytes -= line->question.size;
	buffer_free(&line->question);
}

static void line_close(void *data)
{
	struct line *line = data;
	struct daemon *daemon = line->tenant->daemon;

	loop_remove(daemon->yard.loop, &line->source);
	undertaker_hang_up(daemon, line->source.fd);
	forget_question(line);
	LIST_REMOVE(line, link);
	line->tenant->line_count--;
	line->tenant->answer_bytes -= line->answer_bytes;
	free(line->credentials.groups);
	free(line);
}

/* Unlike adding a descriptor, this needs no memory, and so cannot fail. */
static void listen_for(struct line *line, uint32_t events, void (*ready)(void *))
{
	line->source.ready = ready;
	epoll_ctl(
		line->tenant->daemon->yard.loop, EPOLL_CTL_MOD, line->source.fd,
		&(struct epoll_event){.events = events | EPOLLONESHOT, .data.ptr = &line->source});
}

/* Until the client has gone, an answer that it does not read counts against it. */
static void await_departure(struct line *line)
{
	line->booking = NULL;
	line->hang_up_ns = 0;
	forget_question(line);
	shutdown(line->source.fd, SHUT_RD);
	listen_for(line, 0, line_close);
}

void line_refuse(struct line *line, int error)
{
	wire_send_failure(line->source.fd, error);
	await_departure(line);
}

void line_answer(struct line *line, enum service_message type, const struct buffer *body)
{
	int r = buffer_check(body);

	if (r < 0 ||
	    (r = channel_send(line->source.fd, type, body->data, body->size, NULL, 0)) < 0) {
		line_refuse(line, r);
		return;
	}
	line->answer_bytes = body->size;
	line->tenant->answer_bytes += body->size;
	await_departure(line);
}

bool line_tell(const struct line *line, enum service_message type, uint64_t value,
	       bool unless_unread)
{
	int unread = 0;

	if (unless_unread && (ioctl(line->source.fd, SIOCOUTQ, &unread) < 0 || unread > 0))
		return false;
	return channel_send(line->source.fd, type, &value, sizeof value, NULL, 0) >= 0;
}

static void on_cancel(void *data)
{
	booking_cancel(((struct line *)data)->booking);
}

static int check_version(struct reader *question)
{
	const uint64_t version = reader_u64(question);

	if (version == SERVICE_VERSION)
		return 0;
	return error_set(
		EPROTONOSUPPORT,
		"this stint speaks version %ju of the protocol, and stintd version %d. Use the stint that came with stintd, or restart stintd after an upgrade",
		(uintmax_t)version, SERVICE_VERSION);
}

static void take_order(struct line *line, size_t offset)
{
	listen_for(line, EPOLLRDHUP, on_cancel);
	booking_open(line, offset);
}

static int take_question(struct line *line, enum service_message type)
{
	const struct grant *grant = LIST_FIRST(&line->tenant->grants);
	struct reader question = reader_of(&line->question);
	const int r = check_version(&question);

	if (r < 0)
		return r;
	if (type == SERVICE_STATUS && line->tenant->answer_bytes > ANSWER_BYTES_MAX)
		return error_set(
			EUSERS,
			"over %d MiB of stintd's answers to you have not been read. End the clients that asked for them",
			(int)(ANSWER_BYTES_MAX / MIB));
	if (grant)
		grants_keep_off(line->tenant->daemon, &grant->site.cpus);
	line->hang_up_ns = 0;
	if (type == SERVICE_RUN)
		take_order(line, line->question.size - question.left);
	else if (type == SERVICE_STATUS)
		status_answer(line);
	else if (type == SERVICE_CANCEL)
		status_cancel(line, &question);
	else if (type == SERVICE_ABILITIES)
		line_answer(line, type, &line->tenant->daemon->abilities);
	else
		return error_set(EPROTO, "stintd has no question of type %u", type);
	return 0;
}

static int take_part(struct line *line, uint32_t *ret_type)
{
	AUTO_MESSAGE struct message part = {0};
	struct envelope peek;
	int r;

	envelope_to_receive(&peek, NULL, 0);
	peek.header.msg_controllen = 0;
	if (recvmsg(line->source.fd, &peek.header, MSG_PEEK) < 0)
		return errno == ECONNRESET ? -EPIPE : error_errno("cannot read the question");
	if (peek.header.msg_flags & MSG_CTRUNC)
		return error_set(EPROTO, "a question to stintd may carry no descriptor");
	r = channel_receive(line->source.fd, &part);
	if (r < 0)
		return r;
	/* A question is charged at its end, so its size must bound the number of its parts. */
	if (part.type == SERVICE_PART && part.body.size < SERVICE_PART_MAX)
		return error_set(EPROTO,
				 "a question may have only its last part shorter than %d bytes",
				 (int)SERVICE_PART_MAX);
	if (line->question.size + part.body.size > SERVICE_QUESTION_MAX ||
	    line->tenant->question_bytes + part.body.size > QUESTION_BYTES_MAX)
		return error_set(
			E2BIG, "a job may take %d MiB to describe, and all of a tenant's %d MiB",
			(int)(SERVICE_QUESTION_MAX / MIB), (int)(QUESTION_BYTES_MAX / MIB));
	buffer_put(&line->question, part.body.data, part.body.size);
	if (!line->question.failed)
		line->tenant->question_bytes += part.body.size;
	*ret_type = part.type;
	return buffer_check(&line->question);
}

static uint64_t own_cpu_ns(void)
{
	return clock_read(CLOCK_THREAD_CPUTIME_ID);
}

static bool has_left(const struct line *line)
{
	return poll(&(struct pollfd){.fd = line->source.fd}, 1, 0) > 0;
}

static void charge(const struct line *line, enum account account, uint64_t now)
{
	uint64_t *until_ns = &line->tenant->in_debt_until_ns[account];

	*until_ns = MIN(MAX(*until_ns, now) + DEBT_FACTOR * line->cost_ns,
			now + DEBT_ALLOWED + LONGEST_REFUSAL);
}

static void on_part(void *data)
{
	struct line *line = data;
	const uint64_t began_ns = own_cpu_ns(), now = clock_now();
	uint32_t type = SERVICE_PART;
	int r = has_left(line) ? -EPIPE : take_part(line, &type);
	const enum account account = type == SERVICE_STATUS ? ACCOUNT_STATUS : ACCOUNT_OTHER;

	if (r == -EAGAIN)
		return;
	/* That adds no debt, or a client that tries again would never be served. */
	if (r >= 0 && line->tenant->in_debt_until_ns[account] > now + DEBT_ALLOWED) {
		line_refuse(
			line,
			error_set(
				EUSERS,
				"you ask stintd too much that starts no job. Try again in a second"));
		return;
	}
	if (r >= 0 && type != SERVICE_PART)
		r = take_question(line, type);
	if (line->booking)
		return;
	line->cost_ns += own_cpu_ns() - began_ns;
	if (r < 0 || type != SERVICE_PART)
		charge(line, account, now);
	if (r == -EPIPE)
		line_close(line);
	else if (r < 0)
		line_refuse(line, r);
}

/* No tenant may use up the descriptors of all. */
static size_t lines_allowed(const struct quota *quota)
{
	struct rlimit files = {0};

	getrlimit(RLIMIT_NOFILE, &files);
	return MIN((size_t)quota->queue + quota->boxes + SPARE_LINES, files.rlim_cur / 8);
}

static int find_tenant(struct daemon *daemon, uid_t uid, struct tenant **ret)
{
	int r;

	if ((*ret = tenant_find(daemon, uid)))
		return 0;
	r = peer_check_uid(uid);
	return r < 0 || (*ret = tenant_new(daemon, uid)) ? r : error_no_memory();
}

static int admit(struct daemon *daemon, struct line *line)
{
	int r = peer_identify(line->source.fd, &line->credentials);

	if (r < 0 || (r = find_tenant(daemon, line->credentials.peer.uid, &line->tenant)) < 0)
		return r;
	line->quota = tenant_quota(daemon, &line->credentials);
	if (line->tenant->line_count >= lines_allowed(&line->quota))
		return error_set(
			EUSERS,
			"you have %zu connections to stintd, which is all that your quota of boxes and of queue allows",
			line->tenant->line_count);
	r = loop_add(daemon->yard.loop, &line->source, EPOLLIN);
	if (r < 0)
		return r;
	LIST_INSERT_HEAD(&line->tenant->lines, line, link);
	line->tenant->line_count++;
	return 0;
}

void lines_accept(void *data)
{
	struct daemon *daemon = data;
	const int connection =
		accept4(daemon->listener.fd, NULL, NULL, SOCK_CLOEXEC | SOCK_NONBLOCK);
	struct line *line;
	int r;

	if (connection < 0) {
		daemon->deaf = errno != EAGAIN && errno != ECONNABORTED;
		if (daemon->deaf)
			loop_remove(daemon->yard.loop, &daemon->listener);
		return;
	}
	line = calloc(1, sizeof *line);
	if (line)
		*line = (struct line){.source = {connection, on_part, line},
				      .hang_up_ns = clock_now() + SILENCE_MAX};
	r = line ? admit(daemon, line) : error_no_memory();
	if (r >= 0) {
		on_part(line);
		return;
	}
	wire_send_failure(connection, r);
	undertaker_hang_up(daemon, connection);
	if (line)
		free(line->credentials.groups);
	free(line);
}

void lines_tidy(struct tenant *tenant, bool all)
{
	struct line *next = LIST_FIRST(&tenant->lines), *line;
	const uint64_t now = clock_now();

	while ((line = next)) {
		next = LIST_NEXT(line, link);
		if (line->booking || !(all || (line->hang_up_ns && now > line->hang_up_ns)))
			continue;
		if (line->hang_up_ns) {
			charge(line, ACCOUNT_OTHER, now);
			wire_send_failure(line->source.fd,
					  all ? error_set(ESHUTDOWN, "stintd is stopping")
					      : error_set(ETIMEDOUT,
							  "stintd waited %d s for a question",
							  (int)(SILENCE_MAX / STINT_SEC)));
		}
		line_close(line);
	}
}
