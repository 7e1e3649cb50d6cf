/* What stintd parses, as root, of a tenant's bytes. */
#include "../daemon/order.h"
#include "fuzz.h"

static void consume(struct buffer bytes)
{
	struct order_company company;
	struct plan plan = {0};
	const struct view *view = &plan.blueprint.view;
	struct request *request;

	if (order_unpack(&bytes, 0, &request, &plan, &company) == 0) {
		assert(request->command[0] && spec_check(&request->spec) == 0);
		assert(view->start[0] == '/' && view->sandboxed == !request->spec.no_sandbox);
		assert(view->net == request->spec.net && !plan.blueprint.share_session);
		for (size_t i = 0; i < view->count; i++)
			assert(view->shares[i].kind <= SHARE_COVER && view->shares[i].source &&
			       view->shares[i].place[0] == '/');
		for (int i = 0; i < STREAMS; i++)
			assert(request->streams[i] < 0);
		request_free(request);
	}
	plan_free(&plan);
}

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
	static const char *const words[] = {"/bin/true", "/usr:/mnt", NULL};
	static const struct stint_spec spec = STINT_INIT(
		stint_spec, .time_ns = STINT_SEC, .pids = 8, .policy = "strict", .ro = words);
	static struct buffer valid;
	static struct draft draft;

	if (valid.size == 0) {
		assert(draft_make(words, &spec, &draft) == 0);
		order_pack(draft.request, &draft.plan, draft.company, &valid);
	}
	consume(fuzz_bytes(data, size));
	consume(fuzz_edited(&valid, data, size));
	return 0;
}
