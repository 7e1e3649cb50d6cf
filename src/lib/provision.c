#include "lib/provision.h"

#include <jansson.h>

#include "base/error.h"
#include "host/allowance.h"
#include "model/service.h"

static int ask_stintd(const char *socket, struct provision *ret)
{
	AUTO_BUFFER struct buffer answer = {0};
	json_auto_t *status = NULL;
	json_int_t cores, pids, boxes, queue, memory_bytes, time_ns;
	const char *cpus;
	int r = service_status(socket, &answer);

	if (r < 0)
		return r;
	status = json_loadb((const char *)answer.data, answer.size, 0, NULL);
	if (json_unpack(status, "{s:s, s:{s:I, s:I, s:I, s:I, s:I, s:I}}", "cpus", &cpus, "quota",
			"cores", &cores, "pids", &pids, "boxes", &boxes, "queue", &queue,
			"memory_bytes", &memory_bytes, "time_ns", &time_ns) < 0)
		return error_set(EPROTO, "stintd's answer has no quota");
	*ret = (struct provision){.shared = true,
				  .cores = (uint32_t)cores,
				  .pids = (uint32_t)pids,
				  .boxes = (uint32_t)boxes,
				  .queue = (uint32_t)queue,
				  .memory_bytes = (uint64_t)memory_bytes,
				  .time_ns = (uint64_t)time_ns};
	return cpus_parse(cpus, &ret->cpus);
}

int provision_get(const char *supervisor, struct provision *ret)
{
	struct allowance_memory memory;
	const char *socket;
	int r = service_choose(supervisor, &socket);

	if (r < 0 || socket)
		return r < 0 ? r : ask_stintd(socket, ret);
	if ((r = allowance_memory(&memory)) < 0)
		return r;
	*ret = (struct provision){
		.cores = STINT_CORES_ALL, .pids = UINT32_MAX, .memory_bytes = memory.total_bytes};
	return 0;
}
