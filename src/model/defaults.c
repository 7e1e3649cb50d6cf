#include "model/defaults.h"

#include "model/spec.h"

struct stint_spec defaults_apply(struct stint_spec spec, struct means means)
{
	const uint64_t time_ns = spec_wall_limit(&spec) ?: means.time_ns;
	/* Below the quota, so that one box that forks without end leaves room for the next. */
	const uint32_t pids = means.pids ? MAX(means.pids / 2, 1) : DEFAULT_PIDS;

	spec.time_ns = MIN(time_ns, means.time_ns ?: time_ns);
	spec.memory_bytes = spec.memory_bytes ?: means.memory_bytes / 2 / MAX(spec.parallel, 1);
	spec.disk_bytes = spec.disk_bytes ?: spec.memory_bytes;
	spec.pids = spec.pids ?: MIN(pids, DEFAULT_PIDS);
	return spec;
}
