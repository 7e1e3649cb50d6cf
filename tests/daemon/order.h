/* An order as the real client would make it, for the tests and the fuzzer to change. */
#pragma once

#include "supervisor/order.h"

struct draft {
	struct request *request;
	struct plan plan;
	struct order_company company;
};

static inline int draft_make(const char *const *command, const struct stint_spec *spec,
			     struct draft *draft)
{
	struct message message;
	int r = request_pack(command, spec, &message);

	if (r < 0)
		return r;
	message.type = WIRE_REQUEST;
	r = request_unpack(&message, &draft->request);
	return r < 0 ? r : plan_box(draft->request, false, &draft->plan);
}
