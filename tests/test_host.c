/* The host calls, beside what lstopo, the kernel and `stint host` say. */
#include "support/support.h"

#include <inttypes.h>
#include <pthread.h>
#include <sched.h>
#include <sys/mman.h>
#include <sys/stat.h>

#define LSTOPO "/usr/bin/lstopo-no-graphics"

static void *ask_for_cpus(void *answer)
{
	*(int *)answer = stint_host_cpus();
	return NULL;
}

/* `test_host probe` prints the calls' answers, under the keys of `stint host --json`. */
static int probe(void)
{
	uint64_t total = 0, available = 0;
	pthread_t threads[4];
	int cpus[4], node = -1;
	void *memory;

	for (int i = 0; i < 4; i++)
		pthread_create(&threads[i], NULL, ask_for_cpus, &cpus[i]);
	for (int i = 0; i < 4; i++)
		pthread_join(threads[i], NULL);
	if (memcmp(cpus, cpus + 1, 3 * sizeof *cpus) != 0)
		return 1;
	if (stint_host_cpus() < 0 || stint_host_memory(&total, &available) < 0 ||
	    stint_thread_get_node(&node) < 0 || stint_memory_alloc(1, 0, node, &memory) < 0)
		return dprintf(STDOUT_FILENO, "%s\n", stint_last_error()), 1;
	*(volatile char *)memory = 1;
	dprintf(STDOUT_FILENO,
		"cpu_count %d\nschedulable_cpus %d\nthreads_per_core %d\nnode_count %d\n"
		"usable_memory_bytes %" PRIu64 "\navailable_memory_bytes %" PRIu64 "\n"
		"thread_node %d\nmemory_node %d\n",
		cpus[0], stint_host_schedulable_cpus(), stint_host_threads_per_core(),
		stint_host_nodes(), total, available, node, stint_memory_node(memory));
	return 0;
}

#define PROBE "$BUILD/tests/test_host probe"

static int64_t json_figure(const json_t *object, const char *key)
{
	return json_integer_value(json_object_get(object, key));
}

static long lstopo_count(const char *options)
{
	need_program(LSTOPO);
	return atol(shell_ok(LSTOPO " --disallowed %s | wc -l", options));
}

static void restore_cpus(void *set)
{
	stint_thread_set_node(STINT_ANY_NODE);
	sched_setaffinity(0, sizeof(cpu_set_t), set);
}

/* The thread's CPUs, which it gets back when the test ends. */
static const cpu_set_t *borrow_cpus(void)
{
	cpu_set_t *set = keep(malloc(sizeof *set));

	assert_return_code(sched_getaffinity(0, sizeof *set, set), errno);
	defer(restore_cpus, set);
	return set;
}

static void expect_cpus(const cpu_set_t *wanted)
{
	cpu_set_t set;

	assert_return_code(sched_getaffinity(0, sizeof set, &set), errno);
	expect_true(CPU_EQUAL(&set, wanted));
}

TEST(the_counts_agree_with_lstopo)
{
	assert_int_equal(stint_host_cpus(), lstopo_count("--only pu"));
	assert_int_equal(stint_host_nodes(), lstopo_count("--only numanode"));
	assert_int_equal(
		stint_host_threads_per_core(),
		atol(shell_ok(LSTOPO " --disallowed -v | awk '/Core L#/ {n = 0} "
				     "/PU L#/ && ++n > most {most = n} END {print most}'")));
}

TEST(the_command_prints_what_the_calls_give)
{
	const char *answers = shell_ok(PROBE), *table = shell_ok("$STINT host");
	char name[STINT_HOST_NAME_SIZE];
	uint64_t hz = 0;
	json_t *host;

	shell_ok("taskset -c %d $STINT host --json >pinned.json; $STINT host --json >host.json",
		 last_cpu());
	host = json_file("host.json");
	FOR_EACH_STRING (key, WORDS("cpu_count", "schedulable_cpus", "threads_per_core",
				    "node_count", "usable_memory_bytes"))
		assert_int_equal(json_figure(host, *key), keyed_number(answers, *key));
	expect_between(json_figure(host, "available_memory_bytes"), 1,
		       json_figure(host, "usable_memory_bytes"));
	assert_int_equal(json_figure(json_file("pinned.json"), "current_cpu"), last_cpu());
	assert_int_equal(json_figure(json_file("pinned.json"), "schedulable_cpus"), 1);

	expect_success(stint_host_name(name, sizeof name));
	expect_equal(format("%s\n", name), shell_ok("uname -n"));
	expect_equal(json_string_value(json_object_get(host, "host_name")), name);
	expect_contains(table, format("Host       %s\n", name));
	expect_contains(table, format("(%d schedulable)", stint_host_schedulable_cpus()));
	assert_int_equal(stint_host_name(name, strlen(name)), -ERANGE);

	if (stint_host_frequency(&hz) == -ENODATA) {
		expect_true(json_is_null(json_object_get(host, "nominal_hz")));
		return;
	}
	expect_between(hz, 100000000, 10000000000);
	expect_between(json_figure(host, "nominal_hz"), 100000000, 10000000000);
}

TEST(the_program_does_not_load_hwloc)
{
	expect_lacks(shell_ok("ldd $STINT"), "hwloc");
}

TEST(hwloc_neither_prints_nor_describes_another_machine)
{
	struct run *run = shell("HWLOC_COMPONENTS=unheard-of HWLOC_COMPONENTS_VERBOSE=1 " PROBE);

	expect_status(run, 0);
	expect_equal(run->err, "");
	run = shell("HWLOC_SYNTHETIC='core:3 pu:5' " PROBE);
	expect_status(run, 1);
	expect_contains(run->out, "Unset HWLOC_XMLFILE");
}

static void remove_cgroup(void *path)
{
	rmdir(path);
}

static const char *cgroup_new(const char *path)
{
	assert_return_code(mkdir(path, 0755), errno);
	defer(remove_cgroup, (void *)path);
	return path;
}

/* This process's cgroup, if one made in it would have the controller; else "". */
static const char *own_cgroup(const char *controller)
{
	return shell("c=%s; own=$(awk -F: \"\\$2 ~ /(^|,)$c(,|\\$)/ {print \\$3}\" /proc/self/cgroup)\n"
		     "if [ $own ]; then own=$(findmnt -nf -t cgroup -O $c -o TARGET)$own; else\n"
		     "own=$(findmnt -nf -t cgroup2 -o TARGET)$(sed -n s/^0:://p /proc/self/cgroup)\n"
		     "grep -qw $c $own/cgroup.subtree_control || exit; fi\n"
		     "[ -w $own ] && printf %%s $own",
		     controller)
		->out;
}

static void set_quota(const char *cgroup, int percent)
{
	if (file_exists(format("%s/cpu.max", cgroup)))
		shell_ok("echo %d 100000 >'%s/cpu.max'", percent * 1000, cgroup);
	else
		shell_ok("echo %d >'%s/cpu.cfs_quota_us'", percent * 1000, cgroup);
}

TEST(limits_on_a_cgroup_above_the_callers_are_counted)
{
	const char *memory = own_cgroup("memory"), *cpu = own_cgroup("cpu"), *enter, *answers;
	int unlimited = stint_host_schedulable_cpus();
	bool together = streq(cpu, memory);

	skip_unless(*memory && *cpu, "needs a writable cgroup v1 for memory");
	memory = cgroup_new(format("%s/host-%d", memory, getpid()));
	cpu = together ? memory : cgroup_new(format("%s/host-%d", cpu, getpid()));
	shell_ok("cd '%s'; echo 256M >$(ls memory.max memory.limit_in_bytes 2>/dev/null)", memory);
	enter = format("echo $$ >'%s/cgroup.procs'; ", cgroup_new(format("%s/in", memory)));
	if (!together)
		enter = format("%s echo $$ >'%s/cgroup.procs'; ", enter,
			       cgroup_new(format("%s/in", cpu)));

	set_quota(cpu, 110);
	answers = shell_ok("%s" PROBE, enter);
	assert_int_equal(keyed_number(answers, "schedulable_cpus"), MIN(unlimited, 2));
	assert_int_equal(keyed_number(answers, "usable_memory_bytes"), 256 * MIB);
	expect_between(keyed_number(answers, "available_memory_bytes"), 200 * MIB, 256 * MIB);

	/* What a neighbour under the same limit holds is not available. */
	set_quota(cpu, 90);
	answers = shell_ok(
		"%s dd if=/dev/zero bs=64M count=1 status=none | { head -c1 >/dev/null; " PROBE
		"; }",
		enter);
	assert_int_equal(keyed_number(answers, "schedulable_cpus"), 1);
	expect_between(keyed_number(answers, "available_memory_bytes"), 128 * MIB, 192 * MIB);
}

TEST(the_calls_work_inside_a_box)
{
	struct run *run;

	need_cgroup("memory");
	run = box("-m 256M --cpuset %d --ro $BUILD " PROBE, last_cpu());
	expect_verdict(run, "ok", 0);
	/* Without a cpuset, the calls that place memory are denied by design. */
	if (host_enforces("cpus", "cgroup"))
		assert_int_equal(json_object_size(field(run, "denied")), 0);
	assert_int_equal(keyed_number(run->out, "cpu_count"), stint_host_cpus());
	assert_int_equal(keyed_number(run->out, "schedulable_cpus"), 1);
	assert_int_equal(keyed_number(run->out, "usable_memory_bytes"), 256 * MIB);
	FOR_EACH_STRING (key, WORDS("thread_node", "memory_node"))
		assert_int_equal(
			keyed_number(run->out, *key),
			json_integer_value(json_array_get(field(run, "placement.nodes"), 0)));
}

TEST(a_thread_name_is_cut_between_characters)
{
	char name[STINT_THREAD_NAME_SIZE], first[STINT_THREAD_NAME_SIZE];

	expect_success(stint_thread_get_name(first, sizeof first));
	expect_success(stint_thread_set_name("fourteen-bytes\xc3\xa9"));
	expect_equal(file_text("/proc/thread-self/comm"), "fourteen-bytes\n");
	expect_success(stint_thread_set_name("exactly-fifteen"));
	expect_success(stint_thread_get_name(name, sizeof name));
	expect_equal(name, "exactly-fifteen");
	assert_int_equal(stint_thread_get_name(name, 15), -ERANGE);
	expect_success(stint_thread_set_name(first));
}

TEST(a_thread_gets_exactly_the_cpus_that_it_asks_for_or_keeps_its_own)
{
	const cpu_set_t *all = borrow_cpus();
	int cpu = last_cpu(), got[2] = {-1, -1};

	assert_int_equal(stint_thread_get_cpus(NULL, 0), CPU_COUNT(all));
	assert_int_equal(stint_thread_set_cpus((int[]){cpu, CPU_SETSIZE - 1}, 2), -EINVAL);
	expect_contains(stint_last_error(), format("only %d are", cpu));
	assert_int_equal(stint_thread_set_cpus((int[]){-1}, 1), -EINVAL);
	assert_int_equal(stint_thread_set_cpus(NULL, 0), -EINVAL);
	assert_int_equal(stint_thread_set_node(999), -EINVAL);
	expect_cpus(all);

	expect_success(stint_thread_set_cpus(&cpu, 1));
	assert_int_equal(stint_thread_get_cpus(got, 2), 1);
	assert_memory_equal(got, ((int[]){cpu, -1}), sizeof got);
	assert_int_equal(stint_host_current_cpu(), cpu);
	assert_int_equal(stint_host_schedulable_cpus(), 1);
	expect_success(stint_thread_set_node(STINT_ANY_NODE));
	expect_cpus(all);
}

static char *allocate(size_t size, size_t alignment, int node)
{
	void *memory;

	expect_success(stint_memory_alloc(size, alignment, node, &memory));
	defer(stint_memory_free, memory);
	return memory;
}

static int current_node(void)
{
	unsigned node;

	assert_return_code(getcpu(NULL, &node), errno);
	return (int)node;
}

TEST(memory_is_aligned_as_asked)
{
	void *memory = NULL;

	for (size_t alignment = 1; alignment <= 2 * MIB; alignment *= 8) {
		char *loose = memset(allocate(5000, alignment, STINT_ANY_NODE), 1, 5000);
		char *bound = memset(allocate(5000, alignment, current_node()), 1, 5000);

		assert_int_equal(((uintptr_t)loose | (uintptr_t)bound) % alignment, 0);
	}
	assert_int_equal((uintptr_t)allocate(0, 0, STINT_ANY_NODE) % 64, 0);
	assert_int_equal(stint_memory_alloc(1, 48, STINT_ANY_NODE, &memory), -EINVAL);
	assert_int_equal(stint_memory_alloc(SIZE_MAX - 8, 0, STINT_ANY_NODE, &memory), -ENOMEM);
	assert_int_equal(stint_memory_alloc(1, 0, 999, &memory), -EINVAL);
	assert_int_equal(stint_memory_alloc(1, 0, -2, &memory), -EINVAL);
	assert_null(memory);
	stint_memory_free(NULL);
}

/* The node of a page that this thread is the first to touch. */
static int node_of_new_page(void)
{
	char *page = mmap(NULL, 1, PROT_READ | PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
	int node;

	assert_int_equal(stint_memory_node(page), -ENOENT);
	*page = 1;
	node = stint_memory_node(page + 1);
	munmap(page, 1);
	assert_int_equal(stint_memory_node(page), -EFAULT);
	return node;
}

TEST(a_bound_thread_takes_pages_from_its_node)
{
	int wanted = current_node(), node;

	borrow_cpus();
	expect_success(stint_thread_set_node(wanted));
	expect_success(stint_thread_get_node(&node));
	assert_int_equal(node, wanted);
	assert_int_equal(node_of_new_page(), wanted);
	expect_contains(shell_ok("cat /proc/self/numa_maps"), format(" bind:%d ", wanted));
}

TEST(threads_and_memory_go_to_either_of_two_nodes)
{
	int node;

	skip_unless(stint_host_nodes() >= 2, "needs two NUMA nodes");
	need_program(LSTOPO);
	borrow_cpus();
	for (int here = 0; here < 2; here++) {
		char *far = allocate(MIB, 0, !here);

		expect_success(stint_thread_set_node(here));
		expect_success(stint_thread_get_node(&node));
		assert_int_equal(node, here);
		assert_int_equal(current_node(), here);
		assert_int_equal(stint_thread_get_cpus(NULL, 0),
				 atol(shell_ok("hwloc-calc --physical-input -N pu numa:%d", here)));
		assert_int_equal(node_of_new_page(), here);
		memset(far, 1, MIB);
		assert_int_equal(stint_memory_node(far + MIB - 1), !here);
	}
	expect_success(stint_thread_set_node(STINT_ANY_NODE));
	expect_success(stint_thread_get_node(&node));
	assert_int_equal(node, STINT_ANY_NODE);
	expect_lacks(shell_ok("cat /proc/self/numa_maps"), " bind:");
}

TEST(colour_follows_the_terminal_and_the_environment)
{
	static const struct {
		const char *name, *value;
		bool terminal, file;
	} cases[] = {
		{"TERM", "xterm", true, false},    {"TERM", "dumb", false, false},
		{"TERM", "", false, false},        {"NO_COLOR", "1", false, false},
		{"NO_COLOR", "", true, false},     {"FORCE_COLOR", "1", true, true},
		{"FORCE_COLOR", "0", true, false}, {"CLICOLOR_FORCE", "1", true, true},
	};
	int terminal = terminal_open().slave, file = keep_fd(capture_open());

	FOR_EACH_STRING (name, WORDS("NO_COLOR", "FORCE_COLOR", "CLICOLOR_FORCE"))
		unsetenv(*name);
	for (size_t i = 0; i < LENGTH(cases); i++) {
		setenv("TERM", "xterm", 1);
		setenv(cases[i].name, cases[i].value, 1);
		assert_int_equal(stint_host_colour(terminal), cases[i].terminal);
		assert_int_equal(stint_host_colour(file), cases[i].file);
		unsetenv(cases[i].name);
	}
	expect_contains(shell_ok("FORCE_COLOR=1 $STINT host --json"), "\"colour\": true");
	expect_contains(shell_ok("$STINT host"), "takes no colour");
}

int main(int argc, char **argv)
{
	/* Without the leak check at exit, which a box would deny its ptrace. */
	if (argc == 2 && streq(argv[1], "probe"))
		_exit(probe());
	return tests_main();
}
