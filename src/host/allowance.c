#include "host/allowance.h"

#include "base/error.h"
#include "base/io.h"
#include "cgroup/inherited.h"
#include "host/caller.h"

int allowance_cpus(void)
{
	const uint64_t quota = inherited_own_cpu_us_per_second();
	cpu_set_t cpus;
	int r = caller_get_cpus(&cpus);

	if (r < 0)
		return r;
	return (int)howmany(MIN(quota, CPU_COUNT(&cpus) * US_PER_SECOND), US_PER_SECOND);
}

static uint64_t bytes_at_most(const char *meminfo, const char *key, uint64_t most)
{
	const int64_t kib = io_keyed_number(meminfo, key);

	return MIN((uint64_t)MAX(kib, 0) * KIB, most);
}

int allowance_memory(struct allowance_memory *ret)
{
	const struct inherited_memory cgroup = inherited_own_memory();
	char meminfo[4 * KIB];
	int r = io_read_text_at(AT_FDCWD, "/proc/meminfo", meminfo, sizeof meminfo);

	if (r < 0)
		return error_wrap(r, "cannot learn the size of the memory");
	ret->total_bytes = bytes_at_most(meminfo, "MemTotal", cgroup.limit);
	ret->available_bytes = bytes_at_most(meminfo, "MemAvailable", cgroup.available);
	return 0;
}
