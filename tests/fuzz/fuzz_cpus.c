#include "base/cpus.h"
#include "fuzz.h"

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
	AUTO_FREE char *text = fuzz_text(data, size);
	char shown[CPUS_TEXT_MAX];
	cpu_set_t set, back;

	if (cpus_parse(text, &set) == 0) {
		assert(cpus_parse(cpus_format(&set, shown), &back) == 0);
		assert(CPU_EQUAL(&set, &back));
	}
	return 0;
}
