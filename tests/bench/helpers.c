#include <stdarg.h>
#include <sys/mman.h>
#include <sys/prctl.h>

#include "bench.h"

const char *text_of(const char *format, ...)
{
	va_list arguments;
	char *text;

	va_start(arguments, format);
	if (vasprintf(&text, format, arguments) < 0)
		errx(1, "out of memory");
	va_end(arguments);
	return text;
}

void *shared_zeros(size_t size)
{
	void *memory = mmap(NULL, size, PROT_READ | PROT_WRITE, MAP_SHARED | MAP_ANONYMOUS, -1, 0);

	if (memory == MAP_FAILED)
		err(1, "cannot map %zu bytes", size);
	return memory;
}

double since(uint64_t start_ns)
{
	return (double)(clock_now() - start_ns);
}

void sleep_for(double ns)
{
	struct timespec time = clock_timespec((uint64_t)ns);

	nanosleep(&time, NULL);
}

void keep_to_cpu(int cpu)
{
	cpu_set_t set;

	CPU_ZERO(&set);
	CPU_SET(cpu, &set);
	if (sched_setaffinity(0, sizeof set, &set) < 0)
		err(1, "cannot move to CPU %d", cpu);
}

pid_t fork_tied(int signal_number)
{
	const pid_t parent = getpid(), pid = fork();

	if (pid < 0)
		err(1, "fork");
	if (pid == 0 && (prctl(PR_SET_PDEATHSIG, signal_number) < 0 || getppid() != parent))
		_exit(1);
	return pid;
}

pid_t fork_on(int cpu)
{
	const pid_t pid = fork_tied(SIGKILL);

	if (pid == 0)
		keep_to_cpu(cpu);
	return pid;
}

int must(int result)
{
	if (result < 0)
		errx(1, "%s", stint_last_error());
	return result;
}

bool memory_allows(uint64_t bytes, const char *what)
{
	uint64_t available;

	must(stint_host_memory(NULL, &available));
	if (available < bytes + GIB)
		table_skip(what, "too little memory is free");
	return available >= bytes + GIB;
}

stint_supervisor *supervisor_open(const char *name)
{
	const struct stint_options options = STINT_INIT(stint_options, .supervisor = name);
	stint_supervisor *supervisor;

	must(stint_open(&options, &supervisor));
	return supervisor;
}

double time_run(stint_supervisor *supervisor, const char *const *command,
		const struct stint_spec *spec)
{
	CLEANUP(stint_report_release) struct stint_report report = STINT_INIT(stint_report);
	const uint64_t start = clock_now();

	must(stint_run(supervisor, command, spec, &report));
	if (report.verdict != STINT_OK)
		errx(1, "%s: %s", command[0], report.message);
	return since(start);
}
