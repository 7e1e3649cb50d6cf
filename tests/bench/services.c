/* The calls of the library that start no box. */
#include "series.h"

static void no_hook(void *object)
{
	(void)object;
}

static double time_hooks(uint64_t count)
{
	static char objects[10000];
	const uint64_t start = clock_now();
	pid_t pid;

	for (uint64_t i = 0; i < count; i++)
		must(stint_fork_register(&objects[i], no_hook, no_hook, no_hook));
	pid = fork();
	if (pid == 0)
		_exit(0);
	command_finish(pid);
	for (uint64_t i = 0; i < count; i++)
		must(stint_fork_unregister(&objects[i]));
	return since(start);
}

static double time_open(uint64_t unused)
{
	const uint64_t start = clock_now();

	(void)unused;
	stint_close(supervisor_open(NULL));
	return since(start);
}

static double time_exec(uint64_t unused)
{
	(void)unused;
	return run_or_die(WORDS("/bin/true"));
}

static double time_questions(uint64_t unused)
{
	const uint64_t start = clock_now();
	uint64_t available;

	(void)unused;
	must(stint_host_cpus());
	must(stint_host_schedulable_cpus());
	must(stint_host_threads_per_core());
	must(stint_host_nodes());
	must(stint_host_memory(NULL, &available));
	return since(start);
}

static double time_sysconf(uint64_t unused)
{
	const uint64_t start = clock_now();

	(void)unused;
	sysconf(_SC_NPROCESSORS_ONLN);
	sysconf(_SC_AVPHYS_PAGES);
	return since(start);
}

static double time_placed_memory(uint64_t size)
{
	const uint64_t start = clock_now();
	void *memory;

	must(stint_memory_alloc(size, 0, 0, &memory));
	stint_memory_free(memset(memory, 1, size));
	return since(start);
}

static double time_malloc(uint64_t size)
{
	const uint64_t start = clock_now();
	void *memory = malloc(size);

	if (!memory)
		errx(1, "out of memory");
	explicit_bzero(memory, size);
	free(memory);
	return since(start);
}

SECTION(services)
{
	table_add((struct row){"stint_open and close", C_API, repeat(time_open, 0),
			       "a spawn of /bin/true", .theirs = repeat(time_exec, 0)});
	table_add((struct row){"five stint_host calls, on CPUs and memory", C_API,
			       repeat(time_questions, 0), "sysconf, twice",
			       .theirs = repeat(time_sysconf, 0)});
	series_measure(
		(struct series){"stint_fork_register, fork, unregister", "objects", .via = C_API},
		(uint64_t[]){1, 1000, 10000}, time_hooks, NULL);
	series_measure((struct series){"stint_memory_alloc on a node, fill, free", .via = C_API,
				       .peer = "malloc"},
		       (uint64_t[]){64, 50 * MIB, 500 * MIB}, time_placed_memory, time_malloc);
}
