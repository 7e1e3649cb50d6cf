/* A compiled policy, as it comes back from the cache. */
#include <seccomp.h>

#include "fuzz.h"
#include "policy/compile.h"

static void consume(struct buffer bytes)
{
	struct seccomp_data call = {.arch = seccomp_arch_native()};
	char name[FILTER_NAME_MAX];
	struct filter filter;

	if (filter_parse(bytes.data, bytes.size, &filter) == 0)
		for (call.nr = -1; call.nr < 512; call.nr += 19) {
			filter_decide(&filter, &call);
			filter_call_name(&filter, call.arch, call.nr, name, sizeof name);
			assert(strlen(name) < sizeof name);
		}
	buffer_free(&bytes);
}

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
	static const char policy[] = "{\"defaultAction\": \"SCMP_ACT_ALLOW\"}";
	static struct buffer valid;

	if (valid.size == 0)
		assert(policy_compile("valid", policy, strlen(policy), 0, &valid) == 0);
	consume(fuzz_bytes(data, size));
	consume(fuzz_edited(&valid, data, size));
	return 0;
}
