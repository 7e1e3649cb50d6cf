#include "base/error.h"
#include "base/strv.h"
#include "daemon/config.h"
#include "fuzz.h"

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
	struct config *config;
	struct quota quota;

	if (config_parse("input", (const char *)data, size, &config) < 0) {
		assert(after_prefix(error_message(), "input"));
		return 0;
	}
	/* Nothing parses to "no limit". */
	quota = config_quota(config, 61001, (const gid_t[]){0, 62001}, 2);
	assert(quota.cores && quota.pids && quota.boxes && quota.queue && quota.time_ns);
	FOR_EACH_STRING (device, quota.devices)
		assert(**device == '/');
	config_free(config);
	return 0;
}
