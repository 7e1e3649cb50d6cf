/* Whole messages, with descriptors, over a SOCK_SEQPACKET pair. */
#pragma once

#include <sys/socket.h>

#include "base/buffer.h"

#define CHANNEL_FDS 20
#define CHANNEL_BODY_MAX (64 * MIB)

struct message {
	uint32_t type;
	struct buffer body;
	int fds[CHANNEL_FDS]; /* each at the place where it was sent; -1 elsewhere */
	size_t fd_count;
};

void message_free(struct message *message);
#define AUTO_MESSAGE CLEANUP(message_free)

int channel_pair(int *one, int *other);

/* Negative entries of `fds` arrive as -1. Both give -EPIPE once the other end has closed. */
int channel_send(int channel, uint32_t type, const void *body, size_t size, const int *fds,
		 size_t fd_count);
int channel_receive(int channel, struct message *ret);

/* The arguments of sendmsg and recvmsg, for a process that must make those calls itself. */
struct envelope {
	struct msghdr header;
	struct iovec parts[2];
	_Alignas(struct cmsghdr) char control[CMSG_SPACE((CHANNEL_FDS + 1) * sizeof(int))];
};

void envelope_to_send(struct envelope *envelope, const void *data, size_t size, const int *fds,
		      size_t fd_count);
void envelope_to_receive(struct envelope *envelope, void *data, size_t size);
/* Gives how many arrived. */
size_t envelope_fds(const struct envelope *envelope, int fds[CHANNEL_FDS + 1]);
