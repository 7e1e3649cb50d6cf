#include "cli/machine.h"

#include <inttypes.h>
#include <stdio.h>

#include "base/error.h"
#include "base/json.h"
#include "base/text.h"
#include "base/units.h"
#include "host/colour.h"
#include "host/frequency.h"

int machine_load(struct machine *machine)
{
	int r;

	if ((r = caller_get(&machine->caller)) < 0 ||
	    (r = allowance_memory(&machine->memory)) < 0 ||
	    (r = topology_load(&machine->topology)) < 0 || (r = allowance_cpus()) < 0)
		return r;
	machine->schedulable_cpus = r;
	machine->nominal_hz = frequency_nominal(&machine->topology);
	machine->colour = colour_wanted(STDOUT_FILENO);
	if (uname(&machine->system) < 0)
		return error_errno("cannot name the kernel");
	return 0;
}

void machine_free(struct machine *machine)
{
	topology_free(&machine->topology);
}

static bool alike(const struct topology_cpu *a, const struct topology_cpu *b)
{
	return a->package == b->package && a->node == b->node && a->l3 == b->l3 &&
	       a->kind == b->kind;
}

/* Prints a row for the CPUs that are like this one, and adds them to those shown. */
static void print_group(const struct topology *topology, const struct topology_cpu *first,
			cpu_set_t *shown)
{
	char l3[UNITS_TEXT_MAX], list[CPUS_TEXT_MAX];
	cpu_set_t cpus, cores;

	CPU_ZERO(&cpus);
	CPU_ZERO(&cores);
	for (size_t i = 0; i < topology->cpu_count; i++)
		if (alike(&topology->cpus[i], first)) {
			CPU_SET(topology->cpus[i].id, &cpus);
			CPU_SET(topology->cpus[i].core, &cores);
		}
	CPU_OR(shown, shown, &cpus);
	printf("  %4u  %9s  %4u  %5d  %s\n", first->node,
	       first->l3_kib ? units_format_size(first->l3_kib * KIB, l3) : "none", first->kind,
	       CPU_COUNT(&cores), cpus_format(&cpus, list));
}

static void print_groups(const struct topology *topology)
{
	cpu_set_t shown;

	CPU_ZERO(&shown);
	printf("\n  node   L3 cache  kind  cores  CPUs\n");
	for (size_t i = 0; i < topology->cpu_count; i++)
		if (!CPU_ISSET(topology->cpus[i].id, &shown))
			print_group(topology, &topology->cpus[i], &shown);
}

static void print_name(const char *title, const char *name)
{
	AUTO_BUFFER struct buffer escaped = {0};

	text_put_escaped(&escaped, *name ? name : "unknown");
	printf("%-10s %.*s\n", title, (int)escaped.size, (const char *)escaped.data);
}

static void print_cpus(const struct machine *machine)
{
	int threads = topology_threads_per_core(&machine->topology);

	printf("CPUs       %zu online, %d thread%s a core", machine->topology.cpu_count, threads,
	       threads == 1 ? "" : "s");
	if (machine->nominal_hz)
		printf(", nominally %.2f GHz", (double)machine->nominal_hz / 1e9);
	putchar('\n');
}

static void print_callers_part(const struct machine *machine)
{
	char size[UNITS_TEXT_MAX], cpus[CPUS_TEXT_MAX], nodes[CPUS_TEXT_MAX];

	printf("Yours      CPUs %s (%d schedulable), nodes %s, %s\n",
	       cpus_format(&machine->caller.cpus, cpus), machine->schedulable_cpus,
	       cpus_format(&machine->caller.nodes, nodes),
	       units_format_size(machine->memory.total_bytes, size));
	printf("Now        on CPU %d, %s available, output takes %s\n", machine->caller.current_cpu,
	       units_format_size(machine->memory.available_bytes, size),
	       machine->colour ? "colour" : "no colour");
}

void machine_print(const struct machine *machine)
{
	const struct topology *topology = &machine->topology;
	char size[UNITS_TEXT_MAX];

	print_name("Host", machine->system.nodename);
	printf("Kernel     %s %s %s\n", machine->system.sysname, machine->system.release,
	       machine->system.machine);
	print_name("Processor", topology->model);
	print_cpus(machine);
	for (size_t i = 0; i < topology->node_count; i++)
		printf("%-10s %s on node %" PRIu64 "\n", i == 0 ? "Memory" : "",
		       units_format_size(topology->nodes[i].memory_bytes, size),
		       topology->nodes[i].id);
	print_callers_part(machine);
	print_groups(topology);
}

static void put_cpu(struct buffer *to, const struct topology_cpu *cpu, bool usable)
{
	json_begin(to, NULL, '{');
	json_put_figure(to, "id", cpu->id);
	json_put_figure(to, "core", cpu->core);
	json_put_figure(to, "l3", cpu->l3_kib ? cpu->l3 : -1);
	json_put_figure(to, "l3_bytes", cpu->l3_kib ? (int64_t)(cpu->l3_kib * KIB) : -1);
	json_put_figure(to, "package", cpu->package);
	json_put_figure(to, "node", cpu->node);
	json_put_figure(to, "kind", cpu->kind);
	json_put_bool(to, "usable", usable);
	json_end(to, '}');
}

static void put_node(struct buffer *to, const struct topology_node *node, bool usable)
{
	json_begin(to, NULL, '{');
	json_put_figure(to, "id", (int64_t)node->id);
	json_put_figure(to, "memory_bytes", (int64_t)node->memory_bytes);
	json_put_bool(to, "usable", usable);
	json_end(to, '}');
}

void machine_put_json(struct buffer *to, const struct machine *machine)
{
	const struct topology *topology = &machine->topology;
	const struct caller *caller = &machine->caller;

	json_put_text(to, "host_name", machine->system.nodename);
	json_put_text(to, "kernel", machine->system.release);
	json_put_text(to, "model", *topology->model ? topology->model : NULL);
	json_put_figure(to, "nominal_hz", machine->nominal_hz ? (int64_t)machine->nominal_hz : -1);
	json_put_figure(to, "cpu_count", (int64_t)topology->cpu_count);
	json_put_figure(to, "schedulable_cpus", machine->schedulable_cpus);
	json_put_figure(to, "current_cpu", caller->current_cpu);
	json_put_figure(to, "threads_per_core", topology_threads_per_core(topology));
	json_put_figure(to, "node_count", (int64_t)topology->node_count);
	json_put_figure(to, "usable_memory_bytes", (int64_t)machine->memory.total_bytes);
	json_put_figure(to, "available_memory_bytes", (int64_t)machine->memory.available_bytes);
	json_put_bool(to, "colour", machine->colour);
	json_begin(to, "cpus", '[');
	for (size_t i = 0; i < topology->cpu_count; i++)
		put_cpu(to, &topology->cpus[i], CPU_ISSET(topology->cpus[i].id, &caller->cpus));
	json_end(to, ']');
	json_begin(to, "nodes", '[');
	for (size_t i = 0; i < topology->node_count; i++)
		put_node(to, &topology->nodes[i], CPU_ISSET(topology->nodes[i].id, &caller->nodes));
	json_end(to, ']');
}
