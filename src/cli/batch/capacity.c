#include "cli/batch/capacity.h"

#include "base/error.h"
#include "host/allowance.h"
#include "host/caller.h"
#include "host/topology.h"
#include "lib/provision.h"
#include "model/defaults.h"
#include "model/service.h"

/* A quota also pays for each box's init and cgroups. */
#define BOX_OVERHEAD (4 * MIB)

/* Fewer jobs run at a time before a default limit goes below these. -j asks for many small ones. */
static const struct portion least_by_default = {128 * MIB, 64}, least_with_j = {16 * MIB, 4};

struct supply {
	uint32_t cores, boxes;
	uint64_t memory_bytes;
	struct portion available;
};

/* Physical cores, as far as a CPU quota lets them all be busy. */
static int count_cores(void)
{
	AUTO_TOPOLOGY struct topology topology = {0};
	cpu_set_t cpus, cores;
	int r;

	if ((r = caller_get_cpus(&cpus)) < 0 || (r = topology_load(&topology)) < 0 ||
	    (r = allowance_cpus()) < 0)
		return r;
	CPU_ZERO(&cores);
	for (size_t i = 0; i < topology.cpu_count; i++)
		if (CPU_ISSET(topology.cpus[i].id, &cpus))
			CPU_SET(topology.cpus[i].core, &cores);
	return MIN(r, CPU_COUNT(&cores));
}

static int ask_host(struct supply *ret)
{
	struct allowance_memory memory;
	const int cores = count_cores(), r = cores < 0 ? cores : allowance_memory(&memory);

	if (r >= 0)
		*ret = (struct supply){(uint32_t)cores, UINT32_MAX, memory.total_bytes,
				       .available = {memory.available_bytes, UINT64_MAX}};
	return r;
}

static int ask_stintd(const char *service, struct supply *ret)
{
	struct provision quota;
	int r = provision_get(service, &quota);

	/* While others have the cores, every job or its checker needs a place in the queue. */
	if (r >= 0)
		*ret = (struct supply){quota.cores, MIN(quota.boxes, quota.queue),
				       quota.memory_bytes,
				       .available = {quota.memory_bytes, quota.pids}};
	return r;
}

int capacity_init(struct capacity *capacity, const char *supervisor, uint32_t parallel,
		  uint32_t job_count)
{
	const struct portion least = parallel ? least_with_j : least_by_default;
	struct stint_spec usual;
	struct supply supply;
	const char *service;
	uint32_t lanes, divisor;
	int r = service_choose(supervisor, &service);

	if (r < 0 || (r = service ? ask_stintd(service, &supply) : ask_host(&supply)) < 0)
		return r;
	lanes = MAX(MIN(MIN(parallel ?: supply.cores, supply.boxes), job_count), 1);
	divisor = (uint32_t)MAX(MIN(lanes, supply.memory_bytes / 2 / least.memory_bytes), 1);
	usual = defaults_apply(
		(struct stint_spec){.parallel = divisor},
		(struct means){supply.memory_bytes,
			       .pids = (uint32_t)MIN(supply.available.pids, UINT32_MAX)});
	*capacity = (struct capacity){
		.service = service,
		.lanes = lanes,
		.memory_divisor = divisor,
		.usual = {usual.memory_bytes + (service ? BOX_OVERHEAD : 0),
			  MIN(MAX(supply.available.pids / lanes, least.pids), usual.pids)},
		.all = supply.available,
	};
	return 0;
}

struct portion capacity_apportion(const struct capacity *capacity, struct stint_spec *spec)
{
	spec->parallel = capacity->memory_divisor;
	/* Or one job's fork bomb would leave the tenant's other jobs no process. */
	if (capacity->service && !spec->pids)
		spec->pids = (uint32_t)capacity->usual.pids;
	return (struct portion){spec->memory_bytes ?: capacity->usual.memory_bytes,
				spec->pids ?: capacity->usual.pids};
}

bool capacity_has_room(const struct capacity *capacity, struct portion portion)
{
	const struct portion promised = capacity->promised, all = capacity->all;

	return promised.pids == 0 ||
	       (promised.memory_bytes + portion.memory_bytes <= all.memory_bytes &&
		promised.pids + portion.pids <= all.pids);
}

void capacity_take(struct capacity *capacity, struct portion portion)
{
	capacity->promised.memory_bytes += portion.memory_bytes;
	capacity->promised.pids += portion.pids;
}

void capacity_give_back(struct capacity *capacity, struct portion portion)
{
	capacity->promised.memory_bytes -= portion.memory_bytes;
	capacity->promised.pids -= portion.pids;
}

bool capacity_is_lost(const struct capacity *capacity, int error)
{
	AUTO_CLOSE int probe = -1;

	if (error == -EPIPE || error == -ECONNRESET || error == -ECONNREFUSED ||
	    error == -ESHUTDOWN || error == -EMFILE)
		return true;
	/* A socket that is gone gives the same code as a job's missing file. */
	probe = capacity->service ? service_connect(capacity->service) : -1;
	return capacity->service && probe < 0;
}
