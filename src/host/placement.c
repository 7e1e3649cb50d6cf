#include "host/placement.h"

#include "base/error.h"

/* The parts of a machine that a box is kept within, the closest first. */
enum level {
	LEVEL_L3_AND_NODE,
	LEVEL_NODE,
	LEVEL_L3,
	LEVEL_PACKAGE,
	LEVEL_MACHINE,
	LEVELS
};

static bool share(enum level level, const struct topology_cpu *a, const struct topology_cpu *b)
{
	switch (level) {
	case LEVEL_L3_AND_NODE:
		return a->l3 == b->l3 && a->node == b->node;
	case LEVEL_NODE:
		return a->node == b->node;
	case LEVEL_L3:
		return a->l3 == b->l3;
	case LEVEL_PACKAGE:
		return a->package == b->package;
	default:
		return true;
	}
}

static uint16_t distance(const struct topology_cpu *a, const struct topology_cpu *b)
{
	enum level level = 0;

	if (!b)
		return LEVELS;
	while (!share(level, a, b))
		level++;
	return a->core == b->core ? 0 : (uint16_t)(level + 1);
}

static int limit_to_cpuset(const char *text, struct placement *plan)
{
	char allowed[CPUS_TEXT_MAX];
	cpu_set_t named;
	int r = cpus_parse(text, &named);

	if (r < 0)
		return error_wrap(r, "--cpuset");
	FOR_EACH_CPU (cpu, &named)
		if (!CPU_ISSET(cpu, &plan->cpus))
			return error_set(EINVAL,
					 "--cpuset %s: CPU %d is not available. Choose from %s",
					 text, cpu, cpus_format(&plan->cpus, allowed));
	plan->cpus = named;
	return 0;
}

/* Beside --cpuset it chooses only the memory, which is the way to a node that has no CPUs. */
static int limit_to_node(const struct topology *topology, const struct stint_spec *spec,
			 struct placement *plan)
{
	cpu_set_t named, known, with_memory;
	char text[CPUS_TEXT_MAX];
	int r = cpus_parse(spec->node, &named);

	if (r < 0)
		return error_wrap(r, "--node");
	CPU_ZERO(&known);
	CPU_ZERO(&with_memory);
	for (size_t i = 0; i < topology->node_count; i++) {
		const struct topology_node *node = &topology->nodes[i];

		if (node->memory_bytes == 0 || CPU_ISSET(node->id, &plan->nodes))
			CPU_SET(node->id, &known);
		if (node->memory_bytes > 0 && CPU_ISSET(node->id, &named))
			CPU_SET(node->id, &with_memory);
	}
	FOR_EACH_CPU (node, &named)
		if (!CPU_ISSET(node, &known))
			return error_set(EINVAL,
					 "--node %s: node %d is not available. Choose from %s",
					 spec->node, node, cpus_format(&known, text));
	plan->every_node = CPU_COUNT(&with_memory) > 0;
	if (plan->every_node)
		plan->nodes = with_memory;

	for (size_t i = 0; i < topology->cpu_count && !spec->cpuset; i++)
		if (!CPU_ISSET(topology->cpus[i].node, &named))
			CPU_CLR(topology->cpus[i].id, &plan->cpus);
	if (CPU_COUNT(&plan->cpus) == 0)
		return error_set(EINVAL,
				 "--node %s has no CPU that you may use. To take only its memory, "
				 "add --cpuset",
				 spec->node);
	return 0;
}

static int list_cores(const struct topology *topology, struct placement *plan)
{
	const struct topology_cpu *here = topology_find(topology, plan->current_cpu);
	int previous = -1;

	plan->cores = calloc((size_t)CPU_COUNT(&plan->cpus), sizeof *plan->cores);
	if (!plan->cores)
		return error_no_memory();
	for (size_t i = 0; i < topology->cpu_count; i++) {
		const struct topology_cpu *cpu = &topology->cpus[i];

		if (!CPU_ISSET(cpu->id, &plan->cpus) || cpu->core == previous)
			continue;
		previous = cpu->core;
		plan->cores[plan->core_count++] = (struct placement_core){
			.id = cpu->core,
			.kind = cpu->kind,
			.distance = distance(cpu, here),
			.order = (uint16_t)i,
		};
	}
	return 0;
}

/* Keeps the fastest kind that has enough cores; where none has, the fewest kinds that do. */
static void keep_kind(struct placement *plan)
{
	uint16_t sizes[CPU_SETSIZE] = {0};
	size_t first = 0, last = 0, kept = 0;

	for (size_t i = 0; i < plan->core_count; i++)
		sizes[plan->cores[i].kind]++;
	while (first < LENGTH(sizes) && sizes[first] < plan->wanted)
		first++;
	if (first < LENGTH(sizes)) {
		last = first;
	} else {
		first = 0;
		for (size_t sum = sizes[0]; sum < plan->wanted; sum += sizes[last])
			last++;
	}
	for (size_t i = 0; i < plan->core_count; i++)
		if (plan->cores[i].kind >= first && plan->cores[i].kind <= last)
			plan->cores[kept++] = plan->cores[i];
	plan->core_count = kept;
}

/* Divides the cores at one level, and keeps the domains that are large enough, if any is. */
static bool keep_domains(const struct topology *topology, enum level level, struct placement *plan)
{
	uint16_t sizes[CPU_SETSIZE] = {0}, domain = 0;
	size_t kept = 0;

	/* In the topology's order, the cores of a domain are adjacent. */
	for (size_t i = 0; i < plan->core_count; i++) {
		struct placement_core *core = &plan->cores[i];

		domain += i > 0 && !share(level, &topology->cpus[core->order],
					  &topology->cpus[core[-1].order]);
		core->domain = domain;
		sizes[domain]++;
	}
	for (size_t i = 0; i < plan->core_count; i++)
		if (sizes[plan->cores[i].domain] >= plan->wanted)
			plan->cores[kept++] = plan->cores[i];
	if (kept > 0)
		plan->core_count = kept;
	return kept > 0;
}

/* The shape depends on what the caller may use, and never on what is free: results must compare. */
static int shape(const struct topology *topology, const struct stint_spec *spec,
		 struct placement *plan)
{
	char text[CPUS_TEXT_MAX];
	bool all = spec->cpuset || spec->cores == STINT_CORES_ALL;

	plan->wanted = all ? plan->core_count : MAX(spec->cores, 1);
	if (plan->wanted > plan->core_count)
		return error_set(EINVAL,
				 "--cores %zu: only %zu physical %s available (CPUs %s). Ask for "
				 "fewer, or for --cores all",
				 plan->wanted, plan->core_count,
				 plan->core_count == 1 ? "core is" : "cores are",
				 cpus_format(&plan->cpus, text));
	if (!plan->exclusive)
		return 0;
	keep_kind(plan);
	for (enum level level = 0; !keep_domains(topology, level, plan);)
		level++;
	return 0;
}

int placement_plan(const struct topology *topology, const struct stint_spec *spec,
		   const cpu_set_t *cpus, const cpu_set_t *nodes, int current_cpu,
		   struct placement *ret)
{
	CLEANUP(placement_free)
	struct placement plan = {
		.exclusive = spec->cores || spec->smt || spec->cpuset || spec->node,
		.every_thread = spec->smt || spec->cpuset,
		.current_cpu = current_cpu,
		.memory_bytes = spec->memory_bytes,
		.nodes = *nodes,
	};
	int r;

	for (size_t i = 0; i < topology->cpu_count; i++)
		if (CPU_ISSET(topology->cpus[i].id, cpus))
			CPU_SET(topology->cpus[i].id, &plan.cpus);
	if (CPU_COUNT(&plan.cpus) == 0)
		return error_set(ENODEV, "none of the caller's CPUs is online");
	if (spec->cpuset && (r = limit_to_cpuset(spec->cpuset, &plan)) < 0)
		return r;
	if (spec->node && (r = limit_to_node(topology, spec, &plan)) < 0)
		return r;
	r = list_cores(topology, &plan);
	if (r < 0 || (r = shape(topology, spec, &plan)) < 0)
		return r;
	*ret = plan;
	plan.cores = NULL;
	return 0;
}

void placement_free(struct placement *placement)
{
	free(pointer_take(&placement->cores));
}
