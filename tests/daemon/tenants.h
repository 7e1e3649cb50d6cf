/* A daemon of the test's own, and tenants who have uids and no accounts. */
#pragma once

#include "../support/support.h"

enum {
	ADA = 61001,
	BEN,
	CLEO,
	STAFF = 62001, /* a group of CLEO's */
};

#define DAEMON_SOCKET "stintd.sock"
#define DAEMON_CONFIG "stintd.conf"

/* Takes tests_main. $STINT and the tests' directories are then where every user can reach them. */
int tenants_main(int (*tests)(void));

/* Skips unless this is root. Gives a daemon that anyone may use, and stops it when the test ends.
 */
struct run *daemon_start(const char *config);
/* The same, from another build of it. */
struct run *daemon_start_from(const char *program, const char *config);
/* The same, with one core for jobs. */
struct run *daemon_start_on_one_core(const char *config);
/* Of the one box that runs. */
pid_t init_of(const struct run *daemon);
/* The lines of its stderr that are JSON, as an array. */
json_t *daemon_audit(const struct run *daemon);

/* The start of a line of sh that runs the rest as that tenant, with the test's daemon. */
const char *as(uid_t tenant);
/* As box, box_start and box_ok. */
struct run *box_as(uid_t tenant, const char *arguments);
struct run *box_start_as(uid_t tenant, const char *arguments);
const char *box_ok_as(uid_t tenant, const char *arguments);
/* A box with these options that has started, and runs until it is ended. */
struct run *holder_as(uid_t tenant, const char *options);
/* A box that the daemon has queued. */
struct run *waiter_as(uid_t tenant, const char *arguments);

/* tests/daemon/client.c */
struct run *client_start_as(uid_t tenant, const char *arguments);

/* `stint status --json`, as the report of a run. */
struct run *status_as(uid_t tenant);
size_t job_count(uid_t tenant);
/* Its id. */
const char *first_job(uid_t tenant);
/* A member of an object in an array, or "". */
const char *text_at(json_t *array, size_t index, const char *key);

/* With these options nothing runs, and the message has that text. */
void expect_refused_as(uid_t tenant, const char *options, const char *text);
