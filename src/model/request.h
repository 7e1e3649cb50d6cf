/* One job as a supervisor gets it: a command, a spec, and what only the caller can know or open. */
#pragma once

#include "base/channel.h"
#include "host/caller.h"
#include "model/calls.h"
#include "model/spec.h"

#define STREAMS 3
/* The descriptors of a request message, after the streams. */
enum request_fd {
	REQUEST_DIRECTORY = STREAMS,
	REQUEST_ANSWER,
	REQUEST_TRACE,
	REQUEST_PROFILE,
	REQUEST_TENANCY, /* a socket; a worker's seat keeps its cores until that ends */
	REQUEST_CALLS,   /* a worker's enum call_fd */
	REQUEST_REPLY = REQUEST_CALLS + CALL_FDS,
};

/* What makes a job a worker. It ends the message, so that one message serves many workers. */
struct worker_order {
	uint64_t seat;  /* workers of one seat share one lease; 0 for a job that is no worker */
	uint32_t seats; /* of its invoker, which must all fit at once */
	uint32_t aside; /* another of the seat is taking calls, so this one sets up elsewhere */
};

/* What a checker or an interactor is given, in this order. */
enum paper {
	PAPER_INPUT,
	PAPER_OUTPUT,
	PAPER_ANSWER,
	PAPERS
};
/* The command and its environment together. The kernel's own limit is a quarter of the stack's. */
#define REQUEST_TEXT_MAX (6 * MIB)

/* Between the library and a supervisor. */
enum wire_type {
	WIRE_READY = 1, /* from the supervisor, once */
	WIRE_REQUEST,   /* with a channel for the reply; shutting that down cancels the job */
	WIRE_REPORT,
	WIRE_FAILURE, /* an errno and a message */
};

struct request {
	const char **command;
	const char **environment;
	const char *home, *pwd; /* the caller's variables, or NULL */
	struct stint_spec spec;
	struct caller caller;
	uint64_t named_streams; /* a bit for each that was opened from a path */

	int streams[STREAMS];
	int directory; /* the caller's working directory */
	int answer;    /* of spec.expect */
	int trace, profile;
	struct worker_order worker;
	int tenancy, calls[CALL_FDS]; /* only for a worker */

	struct buffer storage;

	/* What a supervisor adds for judging. It keeps these open, and they never travel. */
	const int *capture;         /* gets a copy of stdout */
	const int *papers;          /* PAPERS files, which the box gets copies of */
	const char *const *secrets; /* real paths to hide, unless one is the program */
	const char *const *tainted; /* real paths of directories to show as empty */
	bool is_judge;              /* its time limit is stint's own choice */
	bool conversing;            /* stdin and stdout are pipes to another box */
	int connection; /* in stintd: the client's, from which init takes the descriptors */
};

/* One with nothing in it, and no descriptor. NULL if memory ran out. */
struct request *request_new(void);

/* In the caller. Opens the streams, and truncates none. */
int request_pack(const char *const *command, const struct stint_spec *spec, struct message *ret);

/* Empties the files that the spec names as outputs, and lets many workers add to them. */
int request_share_outputs(const struct stint_spec *spec, const struct message *message);

/* Takes the message's contents, also on failure. */
int request_unpack(struct message *message, struct request **ret);
/* Steps of that: the command and its environment, and refusing what contradicts itself. */
void request_unpack_words(struct reader *from, struct request *request);
int request_check(const struct request *request);
void request_free(struct request *request);
void request_close_streams(struct request *request);

/* Sends the current error, and makes a received one current. */
int wire_send_failure(int channel, int error);
int wire_failure(const struct message *message);
