#include "host/discover.h"

#include "base/error.h"
#include "host/topology.h"

/* ACPI's distances within a node and between two, for firmware that gives none. */
#define DISTANCE_LOCAL 10
#define DISTANCE_REMOTE 20

#define FOR_EACH_OBJECT(object, machine, type)                                                     \
	for (hwloc_obj_t object = hwloc_get_obj_by_type(machine, type, 0); (object);               \
	     (object) = (object)->next_cousin)

static uint16_t lowest_cpu(hwloc_obj_t object)
{
	return (uint16_t)hwloc_bitmap_first(object->cpuset);
}

/* The narrowest node wins: memory without CPUs of its own hangs higher in the tree, or later. */
static uint16_t node_of(hwloc_obj_t cpu)
{
	hwloc_obj_t object = cpu;

	while (!object->memory_first_child && object->parent)
		object = object->parent;
	while (object->memory_first_child)
		object = object->memory_first_child;
	return object->type == HWLOC_OBJ_NUMANODE ? (uint16_t)object->os_index : 0;
}

/* Where hwloc cannot rank the kinds, it lists them in no particular order. */
static long speed_of(hwloc_topology_t machine, int kind)
{
	struct hwloc_info_s *facts = NULL;
	unsigned count = 0;
	int rank = -1;

	hwloc_cpukinds_get_info(machine, (unsigned)kind, NULL, &rank, &count, &facts, 0);
	for (unsigned i = 0; rank < 0 && i < count; i++)
		if (streq(facts[i].name, "FrequencyMaxMHz"))
			return strtol(facts[i].value, NULL, 10);
	return rank;
}

/* How many kinds are faster. A CPU of no kind comes after all of them. */
static uint16_t kind_of(hwloc_topology_t machine, hwloc_obj_t cpu)
{
	const int own = hwloc_cpukinds_get_by_cpuset(machine, cpu->cpuset, 0);
	const long speed = own < 0 ? -1 : speed_of(machine, own);
	uint16_t faster = 0;

	for (int kind = 0; kind < hwloc_cpukinds_get_nr(machine, 0); kind++)
		faster += kind > own ? speed_of(machine, kind) >= speed
				     : speed_of(machine, kind) > speed;
	return faster;
}

static void put_cpu(hwloc_topology_t machine, hwloc_obj_t cpu, struct buffer *to)
{
	hwloc_obj_t core = hwloc_get_ancestor_obj_by_type(machine, HWLOC_OBJ_CORE, cpu);
	hwloc_obj_t l3 = hwloc_get_ancestor_obj_by_type(machine, HWLOC_OBJ_L3CACHE, cpu);
	hwloc_obj_t package = hwloc_get_ancestor_obj_by_type(machine, HWLOC_OBJ_PACKAGE, cpu);
	struct topology_cpu row = {
		.id = (uint16_t)cpu->os_index,
		.core = lowest_cpu(core ? core : cpu),
		.package = lowest_cpu(package ? package : hwloc_get_root_obj(machine)),
		.node = node_of(cpu),
		.kind = kind_of(machine, cpu),
		.l3_kib = l3 ? (uint32_t)(l3->attr->cache.size / KIB) : 0,
	};

	row.l3 = l3 ? lowest_cpu(l3) : row.package;
	buffer_put(to, &row, sizeof row);
}

static uint16_t distance(struct hwloc_distances_s *matrix, hwloc_obj_t from, hwloc_obj_t to)
{
	hwloc_uint64_t there, back;

	if (matrix && hwloc_distances_obj_pair_values(matrix, from, to, &there, &back) == 0)
		return (uint16_t)MIN(there, UINT16_MAX);
	return from == to ? DISTANCE_LOCAL : DISTANCE_REMOTE;
}

static void put_distances(hwloc_topology_t machine, struct buffer *to)
{
	struct hwloc_distances_s *matrix = NULL;
	unsigned count = 1;

	hwloc_distances_get_by_type(machine, HWLOC_OBJ_NUMANODE, &count, &matrix,
				    HWLOC_DISTANCES_KIND_MEANS_LATENCY, 0);
	FOR_EACH_OBJECT (a, machine, HWLOC_OBJ_NUMANODE)
		FOR_EACH_OBJECT (b, machine, HWLOC_OBJ_NUMANODE)
			buffer_put(to, &(uint16_t){distance(matrix, a, b)}, sizeof(uint16_t));
	if (matrix)
		hwloc_distances_release(machine, matrix);
}

static const char *model_of(hwloc_topology_t machine)
{
	hwloc_obj_t package = hwloc_get_obj_by_type(machine, HWLOC_OBJ_PACKAGE, 0);
	const char *model = package ? hwloc_obj_get_info_by_name(package, "CPUModel") : NULL;

	return model ? model : "";
}

int discover_load(hwloc_topology_t machine)
{
	/* The result is cached for all of a user's processes, so it must not depend on this one. */
	const unsigned long flags =
		HWLOC_TOPOLOGY_FLAG_INCLUDE_DISALLOWED | HWLOC_TOPOLOGY_FLAG_DONT_CHANGE_BINDING;

	if (hwloc_topology_set_flags(machine, flags) < 0 || hwloc_topology_load(machine) < 0)
		return error_errno("hwloc failed");
	if (hwloc_bitmap_last(hwloc_topology_get_topology_cpuset(machine)) >= CPU_SETSIZE ||
	    hwloc_bitmap_last(hwloc_topology_get_topology_nodeset(machine)) >= CPU_SETSIZE)
		return error_set(ERANGE, "stint handles at most %d CPUs and nodes", CPU_SETSIZE);
	return 0;
}

int discover_pack(hwloc_topology_t machine, struct buffer *to)
{
	buffer_put_u64(to, (uint64_t)hwloc_get_nbobjs_by_type(machine, HWLOC_OBJ_PU));
	buffer_put_u64(to, (uint64_t)hwloc_get_nbobjs_by_type(machine, HWLOC_OBJ_NUMANODE));
	FOR_EACH_OBJECT (node, machine, HWLOC_OBJ_NUMANODE) {
		struct topology_node row = {node->os_index, node->attr->numanode.local_memory};

		buffer_put(to, &row, sizeof row);
	}
	FOR_EACH_OBJECT (cpu, machine, HWLOC_OBJ_PU)
		put_cpu(machine, cpu, to);
	put_distances(machine, to);
	buffer_put_string(to, model_of(machine));
	return buffer_check(to);
}

int discover_machine(struct buffer *to)
{
	hwloc_topology_t machine;
	int r;

	if (hwloc_topology_init(&machine) < 0)
		return error_errno("hwloc failed");
	r = discover_load(machine);
	if (r >= 0 && !hwloc_topology_is_thissystem(machine))
		r = error_set(
			ENOTSUP,
			"the environment points hwloc at another machine. Unset HWLOC_XMLFILE, "
			"HWLOC_SYNTHETIC and HWLOC_FSROOT, or set HWLOC_THISSYSTEM=1");
	if (r >= 0)
		r = discover_pack(machine, to);
	hwloc_topology_destroy(machine);
	return r;
}
