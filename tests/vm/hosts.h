/* What the tests of hosts share. A host is the start of a line of sh, such as "enter user". */
#pragma once

#include "../support/support.h"

/* Defines a test whose directory every user may write to. */
#define HOST_TEST(name)                                                                            \
	static void name##_body(void);                                                             \
	TEST(name)                                                                                 \
	{                                                                                          \
		shell_ok("chmod 777 .");                                                           \
		name##_body();                                                                     \
	}                                                                                          \
	static void name##_body(void)

/* As tests_main. These tests change the machine, so it refuses to start outside a guest. */
int hosts_main(void);

/* As box and box_start. */
struct run *box_on(const char *host, const char *arguments);
struct run *box_start_on(const char *host, const char *arguments);
/* A member of "features" in `stint host --json`. */
json_t *feature_on(const char *host, const char *feature);
/* The path of the cgroup of a box that is started there, as seen from outside. */
const char *box_cgroup_on(const char *host);

/* Time, memory and process limits each end a box, and `stint host` says that they would. */
void expect_limits_work(const char *host);
/* A box may ask for more memory than the host's 96 MiB, and does not get it. */
void expect_memory_stays_within_host(const char *host);
/*
 * With these options nothing runs. The message has the fix, and so has `stint host` under that
 * feature. Gives the message.
 */
const char *expect_refusal(const char *host, const char *options, const char *feature,
			   const char *fix);
/* --memory is refused so. Without it a box runs to its time limit, and is said to have no other. */
const char *expect_only_time_limits(const char *host, const char *fix);
