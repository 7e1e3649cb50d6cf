/*
 * Talking to stintd. A connection carries one question, in parts with no descriptors: closing a
 * stranger's descriptor can block, and so only a box's own init ever takes any.
 */
#pragma once

#include <sys/un.h>

#include "base/channel.h"

#define SERVICE_SOCKET "/run/stintd.sock"
/* Changes with the layout of any message, the packed spec, view, filter and report included. */
#define SERVICE_VERSION 2
#define SERVICE_PART_MAX (16 * KIB)
#define SERVICE_QUESTION_MAX (8 * MIB)

/* Any question may be answered with WIRE_FAILURE. */
enum service_message {
	SERVICE_PART = 32, /* more of the question follows */
	/* The last part of each question. The first starts with SERVICE_VERSION. */
	SERVICE_STATUS, /* answered with the same type, and JSON */
	SERVICE_CANCEL, /* a uid and a job's number; answered with the same type */
	SERVICE_RUN,    /* see supervisor/order.h; shutting the connection down cancels it */

	/* About a run. */
	SERVICE_QUEUED, /* its place */
	SERVICE_PLACED, /* its number; only after SERVICE_QUEUED, or for a run with a companion */
	SERVICE_SUSPENDED, /* as a job_owner's */
	SERVICE_REPORT,

	SERVICE_ABILITIES, /* a question too, answered with the same type; see cli/abilities.h */
};

/*
 * Takes --supervisor, or NULL for $STINT_SUPERVISOR and then the default. Gives the path of a
 * socket, or NULL for a private supervisor.
 */
int service_choose(const char *name, const char **ret);

int service_address(const char *path, struct sockaddr_un *ret);
/* A failure says why, and the fix. */
int service_connect(const char *path);
int service_send(int connection, enum service_message type, const struct buffer *question);
/* As channel_receive, and turns WIRE_FAILURE and the daemon's death into errors. */
int service_receive(int connection, struct message *ret);

/* For `stint status` and `stint cancel`. A NULL name is $STINT_SUPERVISOR, or else the system's. */

/*
 * {"cpus": "2-15", "reserved": false,
 *  "quota": {"cores", "memory_bytes", "pids", "boxes", "queue", "time_ns", "net", "policies",
 * "devices"}, "jobs": [{"id": "UID-NUMBER", "uid", "state": "running" or "queued", "place", "cpus",
 * "age_ns", "command"}]}
 */
int service_status(const char *name, struct buffer *ret_json);
int service_cancel(const char *name, uid_t tenant, uint64_t job);

/* Any question, to the daemon at this path. */
int service_ask(const char *path, enum service_message type, const struct buffer *question,
		struct message *ret);
