/* One worker, from its caller's side. One thread uses it at a time; any may cancel its job. */
#pragma once

#include <sys/queue.h>

#include "lib/connection.h"

/* What this worker calls a function. */
struct binding {
	bool bound;
	uint8_t traits;
	uint32_t function;
};

struct remote {
	stint_job *job;
	struct control *control;
	struct mailbox *mailbox;
	int fds[CALL_FDS];
	int events;
	uint32_t number;
	SLIST_ENTRY(remote) link;
	bool spent; /* it must take no more calls */

	struct binding *bindings; /* by the id of a callee */
	size_t binding_count;
	uint64_t buffers_epoch;
	uint64_t buffer_ids[CALL_BUFFERS_MAX + 1];
	size_t unloads_seen;
	size_t input_used; /* of the mailbox's room, at most */
};

enum reply {
	REPLY_ANSWERED,
	REPLY_EXPIRED,
	REPLY_ENDED, /* the job has its report */
};

/* Does not wait. The message is a packed request, and stays as it is. */
int remote_start(int supervisor, const struct message *request, struct worker_order order,
		 struct remote **ret);
int remote_await_ready(struct remote *remote);
/* Has it end, and does not wait. */
void remote_dismiss(struct remote *remote);
/* The same, and waits until no process is left in its box. */
int remote_await_empty(struct remote *remote);
/* Waits until a worker that was told to end has let go of its core and its output, and frees it. */
void remote_bury(struct remote *remote);

/* Copies it to the mailbox's room. */
void remote_put_input(struct remote *remote, const void *input, size_t size);

/* Before a question that takes one. The caller keeps its descriptor. */
int remote_send_parcel(struct remote *remote, int fd);

/* Gives an enum reply. A limit of 0 is none. With an answer, copies it. */
int remote_ask(struct remote *remote, const struct question *question, uint64_t limit_ns,
	       struct answer *ret_answer, int64_t *ret_wall_ns);

/* Has init fill in the control page's totals. Gives whether it has. */
bool remote_sample(struct remote *remote);

/* The worker's last words, for the caller to free. */
char *remote_text(const struct remote *remote);

/* After a call: gives back the pages of a large one. */
void remote_trim(struct remote *remote, size_t input_size, size_t output_size);
