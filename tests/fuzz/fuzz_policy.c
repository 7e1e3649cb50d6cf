#include "fuzz.h"
#include "policy/compile.h"

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
	AUTO_BUFFER struct buffer compiled = {0};
	AUTO_BUFFER struct buffer warnings = {0};
	const char *text = (const char *)data;
	struct filter filter;

	if (policy_compile("input", text, size, size % 2 ? FILTER_FIX_PLACEMENT : 0, &compiled) ==
	    0) {
		assert(filter_parse(compiled.data, compiled.size, &filter) == 0);
		assert(policy_warnings("input", text, size, &warnings) == 0);
	}
	return 0;
}
