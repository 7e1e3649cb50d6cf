/* A request, with its spec, from a caller; and a failure from a supervisor. */
#include "fuzz.h"
#include "model/environment.h"
#include "model/request.h"

static void consume(struct buffer body)
{
	struct message message = {.type = WIRE_FAILURE, .body = body, .fd_count = STREAMS};
	struct request *request;

	assert(wire_failure(&message) < 0);
	message.type = WIRE_REQUEST;
	for (int i = 0; i < STREAMS; i++)
		message.fds[i] = dup(STDERR_FILENO);
	if (request_unpack(&message, &request) == 0) {
		assert(request->command[0] && spec_check(&request->spec) == 0);
		environment_get(request->environment, "PATH");
		request_free(request);
	}
}

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
	static const char *const words[] = {"/usr", "/opt:/mnt", NULL};
	static const struct stint_spec spec = STINT_INIT(stint_spec, .time_ns = STINT_SEC,
							 .pids = 8, .cpuset = "0-1", .ro = words);
	static struct message valid;

	if (valid.body.size == 0)
		assert(request_pack(words, &spec, &valid) == 0);
	consume(fuzz_bytes(data, size));
	consume(fuzz_edited(&valid.body, data, size));
	return 0;
}
