#include "base/channel.h"

#include <sys/mman.h>

#include "base/error.h"
#include "base/io.h"
#include "base/limits.h"

/* A longer body would not fit a socket's buffer, and travels as a file after the others. */
#define INLINE_MAX (16 * KIB)

struct header {
	uint32_t type;
	uint32_t fd_mask;
	uint32_t body_in_file;
};

void envelope_to_receive(struct envelope *envelope, void *data, size_t size)
{
	*envelope = (struct envelope){
		.parts = {{data, size}},
		.header = {.msg_iov = envelope->parts,
			   .msg_iovlen = LENGTH(envelope->parts),
			   .msg_control = envelope->control,
			   .msg_controllen = sizeof envelope->control},
	};
}

void envelope_to_send(struct envelope *envelope, const void *data, size_t size, const int *fds,
		      size_t fd_count)
{
	struct cmsghdr *rights = (struct cmsghdr *)envelope->control;

	envelope_to_receive(envelope, (void *)data, size);
	envelope->header.msg_controllen = fd_count ? CMSG_SPACE(fd_count * sizeof *fds) : 0;
	rights->cmsg_level = SOL_SOCKET;
	rights->cmsg_type = SCM_RIGHTS;
	rights->cmsg_len = CMSG_LEN(fd_count * sizeof *fds);
	if (fd_count)
		memcpy(CMSG_DATA(rights), fds, fd_count * sizeof *fds);
}

size_t envelope_fds(const struct envelope *envelope, int fds[CHANNEL_FDS + 1])
{
	const struct cmsghdr *rights = CMSG_FIRSTHDR(&envelope->header);
	size_t count;

	if (!rights || rights->cmsg_level != SOL_SOCKET || rights->cmsg_type != SCM_RIGHTS)
		return 0;
	count = MIN((rights->cmsg_len - CMSG_LEN(0)) / sizeof *fds, CHANNEL_FDS + 1);
	memcpy(fds, CMSG_DATA(rights), count * sizeof *fds);
	return count;
}

void message_free(struct message *message)
{
	buffer_free(&message->body);
	while (message->fd_count > 0)
		fd_close(&message->fds[--message->fd_count]);
}

int channel_pair(int *one, int *other)
{
	int pair[2];

	if (socketpair(AF_UNIX, SOCK_SEQPACKET | SOCK_CLOEXEC, 0, pair) < 0)
		return error_errno("cannot make a socket pair");
	*one = pair[0];
	*other = pair[1];
	return 0;
}

static int closed(void)
{
	return error_set(EPIPE, "the other process has gone");
}

int channel_send(int channel, uint32_t type, const void *body, size_t size, const int *fds,
		 size_t fd_count)
{
	struct header header = {.type = type, .body_in_file = size > INLINE_MAX};
	AUTO_CLOSE int file = -1;
	int present[CHANNEL_FDS + 1];
	struct envelope envelope;
	size_t count = 0;

	for (size_t i = 0; i < fd_count; i++)
		if (fds[i] >= 0) {
			header.fd_mask |= 1U << i;
			present[count++] = fds[i];
		}
	if (header.body_in_file) {
		if (limits_check_file_size(size) < 0)
			return error_wrap(-EFBIG, "cannot store a message");
		present[count++] = file = memfd_create("message", MFD_CLOEXEC);
		if (file < 0 || io_write_all(file, body, size) < 0 || lseek(file, 0, SEEK_SET) < 0)
			return error_errno("cannot store a message");
		size = 0;
	}
	envelope_to_send(&envelope, &header, sizeof header, present, count);
	envelope.parts[1] = (struct iovec){(void *)body, size};
	if (TEMP_FAILURE_RETRY(sendmsg(channel, &envelope.header, MSG_NOSIGNAL)) >= 0)
		return 0;
	return errno == EPIPE || errno == ECONNRESET ? closed()
						     : error_errno("cannot send a message");
}

static ssize_t receive(int channel, struct envelope *envelope)
{
	ssize_t got;

	/* ECONNRESET only says that the peer left something unread. What it sent still follows. */
	do
		got = recvmsg(channel, &envelope->header, MSG_CMSG_CLOEXEC);
	while (got < 0 && (errno == EINTR || errno == ECONNRESET));
	return got;
}

static int check(const struct envelope *envelope, const struct header *header, size_t size,
		 size_t fd_count)
{
	if (envelope->header.msg_flags & MSG_CTRUNC)
		return error_set(EMFILE, "cannot receive a message: too many open files");
	if ((envelope->header.msg_flags & MSG_TRUNC) || size < sizeof *header ||
	    header->fd_mask >> CHANNEL_FDS ||
	    fd_count != (size_t)__builtin_popcount(header->fd_mask) + !!header->body_in_file)
		return error_set(EPROTO, "a message is malformed");
	return 0;
}

int channel_receive(int channel, struct message *ret)
{
	struct message message = {.fd_count = CHANNEL_FDS};
	int fds[CHANNEL_FDS + 1], r;
	struct header header = {0};
	struct envelope envelope;
	char body[INLINE_MAX];
	size_t count, used = 0;
	ssize_t got;

	envelope_to_receive(&envelope, &header, sizeof header);
	envelope.parts[1] = (struct iovec){body, sizeof body};
	got = receive(channel, &envelope);
	if (got <= 0)
		return got == 0 ? closed() : error_errno("cannot receive a message");

	count = envelope_fds(&envelope, fds);
	r = check(&envelope, &header, (size_t)got, count);
	for (size_t i = 0; i < CHANNEL_FDS; i++)
		message.fds[i] = used < count && (header.fd_mask >> i & 1) ? fds[used++] : -1;
	if (r >= 0 && used < count)
		r = io_read_all(fds[used], CHANNEL_BODY_MAX, &message.body);
	else if (r >= 0)
		buffer_put(&message.body, body, (size_t)got - sizeof header);
	while (used < count)
		close(fds[used++]);
	if (r < 0 || (r = buffer_check(&message.body)) < 0) {
		message_free(&message);
		return r;
	}
	message.type = header.type;
	*ret = message;
	return 0;
}
