/*
 * A planned run on its way to stintd, and its report on the way back. The client has resolved
 * every path. After the order it sends a BOX_LAUNCH with its descriptors, and later any BOX_SIGNAL:
 * the box's init reads those. A scratch space that it asked for comes from init too, in a BOX_DONE.
 */
#pragma once

#include "supervisor/plan.h"

/* A program's judges must not wait behind a queue, or be refused when the program has run. */
struct order_company {
	uint64_t accompanies; /* for an interactor, the number of its program's job; else 0 */
	uint64_t expects;     /* 1 for a program with an interactor */
	uint64_t followed;    /* 1 for a program with a checker */
};

void order_pack(const struct request *request, const struct plan *plan,
		struct order_company company, struct buffer *to);

/*
 * Takes over the bytes, which are hostile, from this offset on. Opens nothing. The request has no
 * descriptor. Free the plan after a failure too.
 */
int order_unpack(struct buffer *bytes, size_t offset, struct request **ret_request,
		 struct plan *plan, struct order_company *ret_company);

/* What init saw that only the client can make a hint of. */
struct clues {
	int32_t exec_errno;
	uint32_t may_want_to_write;
};
