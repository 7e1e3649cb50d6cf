/* Deciding, in the supervisor, how a program gets its standard streams. */
#pragma once

#include "model/request.h"
#include "sandbox/identity.h"

#define OUTPUTS (1U << STDOUT_FILENO | 1U << STDERR_FILENO)

/* Each mask has a bit for each stream. */
struct stream_plan {
	unsigned relayed;   /* the program gets a pipe, which init copies from */
	unsigned counted;   /* of those, against the limit */
	unsigned truncated; /* at the launch */
	unsigned terminal;  /* the supervisor's controlling one, and not relayed */
	unsigned pipes;
	bool one_file; /* both outputs are relayed to it */
	bool joined;   /* stderr goes through stdout's pipe, to keep their order */
	uint64_t limit;
};

int streams_plan(const struct request *request, struct stream_plan *ret);
size_t streams_relay_count(const struct stream_plan *plan);

/*
 * Makes the streams safe to hand to a sandbox, and possible to reopen there as /dev/stdin and so
 * on. Where it replaces stdin, *ret_original is the caller's; else -1.
 */
int streams_adapt(struct request *request, const struct stream_plan *plan,
		  const struct identity *identity, bool share_session, int *ret_original);

/* Moves the caller's stdin on by what the program read from its stand-in. */
void streams_carry_position(int stand_in, int original);
