/* Loads, attaches and pins the BPF programs, for observe/attach.c. */
#include <bpf/bpf.h>
#include <bpf/btf.h>

#include "base/cpus.h"
#include "base/error.h"
#include "base/io.h"
#include "helper/tasks.h"
#include "observe/pins.h"
#include "slots.h"

#include <watch.skel.h>

/* Where the kernel keeps one of its per-CPU variables, or -1. */
static int64_t per_cpu_offset(const struct btf *kernel, const char *name)
{
	int section = btf__find_by_name_kind(kernel, ".data..percpu", BTF_KIND_DATASEC);
	int variable = btf__find_by_name_kind(kernel, name, BTF_KIND_VAR);
	const struct btf_type *type;

	if (section < 0 || variable < 0)
		return -1;
	type = btf__type_by_id(kernel, (uint32_t)section);
	for (int i = 0; i < btf_vlen(type); i++)
		if (btf_var_secinfos(type)[i].type == (uint32_t)variable)
			return btf_var_secinfos(type)[i].offset;
	return -1;
}

static bool has_function(const struct btf *kernel, const char *name)
{
	return btf__find_by_name_kind(kernel, name, BTF_KIND_FUNC) > 0;
}

/* The next CPU of the same core, in a circle. */
static uint32_t sibling_of(uint32_t cpu)
{
	char path[96], text[CPUS_TEXT_MAX];
	cpu_set_t core;
	int next;

	snprintf(path, sizeof path, "/sys/devices/system/cpu/cpu%u/topology/thread_siblings_list",
		 cpu);
	if (io_read_text_at(AT_FDCWD, path, text, sizeof text) < 0 || cpus_parse(text, &core) < 0)
		return cpu;
	next = cpus_next(&core, (int)cpu + 1);
	return (uint32_t)(next >= 0 ? next : cpus_next(&core, 0));
}

static int fit_to_kernel(struct watch_bpf *programs, bool trace_functions)
{
	struct btf *kernel = btf__load_vmlinux_btf();
	int64_t queue, steal;
	bool timer;

	if (!kernel)
		return error_set(ENOTSUP,
				 "this kernel does not describe its types in /sys/kernel/btf. "
				 "Use one built with CONFIG_DEBUG_INFO_BTF");
	queue = per_cpu_offset(kernel, "runqueues");
	steal = per_cpu_offset(kernel, "steal_time");
	if (queue >= 0 && steal >= 0 && btf__find_by_name(kernel, "kvm_steal_time") > 0)
		programs->rodata->steal_counter_offset = steal - queue;
	programs->rodata->can_disable_preemption = has_function(kernel, "bpf_preempt_disable");
	bpf_program__set_autoload(programs->progs.on_teardown,
				  trace_functions && has_function(kernel, "exit_mm_release"));
	timer = btf__find_by_name(kernel, "btf_trace_local_timer_entry") > 0;
	bpf_program__set_autoload(programs->progs.on_local_timer_entry, timer);
	bpf_program__set_autoload(programs->progs.on_local_timer_exit, timer);
	btf__free(kernel);
	return 0;
}

static int prepare_seats(const struct watch_bpf *programs)
{
	for (uint32_t cpu = 0; cpu < bpf_map__max_entries(programs->maps.seats); cpu++) {
		const struct seat_order order = {cpu, sibling_of(cpu)};
		struct bpf_test_run_opts run = {
			.sz = sizeof run, .ctx_in = &order, .ctx_size_in = sizeof order};
		int r = bpf_prog_test_run_opts(bpf_program__fd(programs->progs.prepare_seat), &run);

		if (r < 0 || (r = (int)run.retval) < 0)
			return error_set(-r, "cannot make a BPF timer: %s", strerror(-r));
	}
	return 0;
}

static int load(struct watch_bpf *programs, bool trace_functions)
{
	int cpus = libbpf_num_possible_cpus(), r;

	if (cpus < 0)
		return error_set(-cpus, "cannot count the CPUs: %s", strerror(-cpus));
	bpf_map__set_max_entries(programs->maps.seats, (uint32_t)cpus);
	bpf_map__set_max_entries(programs->maps.rings, (uint32_t)cpus * SLOT_COUNT);
	programs->rodata->possible_cpus = (uint32_t)cpus;
	for (uint32_t cpu = 0; cpu < (uint32_t)cpus; cpu++)
		programs->rodata->has_smt |= sibling_of(cpu) != cpu;
	r = fit_to_kernel(programs, trace_functions);
	if (r < 0)
		return r;
	if (watch_bpf__load(programs) < 0)
		return error_errno("cannot load the BPF programs");
	return prepare_seats(programs);
}

static int pin(int fd, const char *name)
{
	char path[PATH_MAX];

	return bpf_obj_pin(fd, pins_path(name, path)) < 0 ? error_errno("cannot pin %s", path) : 0;
}

static int attach(const struct bpf_program *program)
{
	struct bpf_link *link = bpf_program__attach(program);
	int r;

	if (!link)
		return error_errno("cannot attach the BPF program %s", bpf_program__name(program));
	r = pin(bpf_link__fd(link), bpf_program__name(program));
	bpf_link__destroy(link);
	return r;
}

static int publish(const struct watch_bpf *programs)
{
	struct bpf_program *program;
	int r;

	bpf_object__for_each_program(program, programs->obj)
	{
		if (program == programs->progs.prepare_seat || !bpf_program__autoload(program))
			continue;
		r = program == programs->progs.on_sample
			    ? pin(bpf_program__fd(program), "on_sample")
			    : attach(program);
		if (r < 0)
			return r;
	}
	/* The kernel frees a map's timers when user space no longer holds it. */
	if ((r = pin(bpf_map__fd(programs->maps.seats), "seats")) < 0 ||
	    (r = pin(bpf_map__fd(programs->maps.rings), "rings")) < 0 ||
	    (r = pin(bpf_map__fd(programs->maps.ledger), PIN_LEDGER)) < 0)
		return r;
	return pin(bpf_map__fd(programs->maps.bss), PIN_TABLE);
}

static int install_variant(bool trace_functions)
{
	struct watch_bpf *programs = watch_bpf__open();
	int r;

	if (!programs)
		return error_errno("cannot open the BPF programs");
	r = load(programs, trace_functions);
	if (r >= 0)
		r = publish(programs);
	watch_bpf__destroy(programs);
	return r;
}

static int install(int lock)
{
	char path[PATH_MAX];
	int r = pins_prepare(lock);

	if (r < 0 || access(pins_path(PIN_TABLE, path), F_OK) == 0)
		return r;
	r = pins_clear(lock);
	if (r < 0)
		return r;
	/* Some hosts allow tracepoints alone, and there on_teardown is left out. */
	for (int trace_functions = 1; trace_functions >= 0; trace_functions--) {
		r = install_variant(trace_functions);
		if (r >= 0)
			break;
		pins_clear(lock);
	}
	return r;
}

static bool may_pass(int code)
{
	return code == ENOMEM || code == EMFILE || code == ENFILE || code == ENOSPC ||
	       code == EAGAIN || code == EINTR || code == EBUSY;
}

/* The input only tells callers apart in the cache. The output is a lasting refusal, or empty. */
int task_bpf(const struct buffer *input, struct buffer *output)
{
	AUTO_CLOSE int lock = pins_open_lock();
	int r;

	(void)input;
	if (lock < 0)
		return lock;
	r = install(lock);
	if (r >= 0 || may_pass(-r))
		return r;
	buffer_printf(output, "%s", error_message());
	if (r == -EPERM || r == -EACCES)
		buffer_printf(output,
			      ". Run stint outside a user namespace, with CAP_SYS_ADMIN, on a "
			      "kernel that is not locked down for confidentiality");
	else if (r != -ENOTSUP)
		buffer_printf(output, ". Use Linux 6.1 or later, built with CONFIG_BPF_EVENTS");
	return 0;
}
