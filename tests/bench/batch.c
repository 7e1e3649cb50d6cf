/* The rate of stint batch on two cores, and how it scales. */
#include <sys/resource.h>
#include <sys/wait.h>

#include "bench.h"

#define JOBS 10000
#define MANY_JOBS 100000
/* The peer's rate is steady, and its whole run would be most of the section's. */
#define PEER_JOBS 2000
#define MEMORY_MAX_MB 200

struct cost {
	double job_ns;
	double own_cpu_ns; /* for each job, of the batch's process alone */
	double peak_mb;
};

static void use_two_cpus(void)
{
	cpu_set_t cpus;

	if (sched_getaffinity(0, sizeof cpus, &cpus) < 0)
		err(1, "sched_getaffinity");
	for (int cpu = CPU_SETSIZE - 1; CPU_COUNT(&cpus) > 2; cpu--)
		CPU_CLR(cpu, &cpus);
	if (sched_setaffinity(0, sizeof cpus, &cpus) < 0)
		err(1, "sched_setaffinity");
}

static void write_lines(const char *path, int count, const char *before, const char *after)
{
	FILE *file = fopen(path, "we");

	for (int i = 0; file && i < count; i++)
		fprintf(file, "%s%d%s\n", before, i, after);
	if (!file || fclose(file) != 0)
		err(1, "cannot write %s", path);
}

/* Read while it is a zombie, since wait4 would add its children's. */
static double own_cpu_ns(pid_t pid)
{
	struct timespec used;
	siginfo_t ended;
	clockid_t clock;

	if (waitid(P_PID, (id_t)pid, &ended, WEXITED | WNOWAIT) < 0 ||
	    clock_getcpuclockid(pid, &clock) != 0 || clock_gettime(clock, &used) < 0)
		return NAN;
	return (double)used.tv_sec * STINT_SEC + (double)used.tv_nsec;
}

static struct cost run_batch(int count)
{
	struct command command = {0};
	struct rusage usage;
	uint64_t start;
	double cpu_ns;
	int status;
	pid_t pid;

	write_lines("jobs", count, "{\"id\": \"job-", "\", \"command\": [\"/bin/true\"]}");
	command_add(&command, WORDS(stint_path, "batch", "-t", "10s", "-m", "256M", "--results",
				    "results", "--overwrite", "jobs"));
	start = clock_now();
	pid = command_start(&command);
	cpu_ns = own_cpu_ns(pid);
	if (wait4(pid, &status, 0, &usage) < 0 || status != 0)
		command_explain(&command);
	return (struct cost){(double)(clock_now() - start) / count, cpu_ns / count,
			     (double)usage.ru_maxrss * KIB / 1e6};
}

static double run_xargs(void)
{
	struct command bubblewrap = {0}, command = {0};
	uint64_t start;

	if (!bubblewrap_true(&bubblewrap))
		return NAN;
	write_lines("arguments", PEER_JOBS, "", "");
	command_add(&command, WORDS("xargs", "-P2", "-n1", "-a", "arguments"));
	command_add(&command, bubblewrap.words);
	start = clock_now();
	if (!command_succeeds(&command))
		command_explain(&command);
	return (double)(clock_now() - start) / PEER_JOBS;
}

SECTION(batch)
{
	struct cost ours;
	double theirs;

	print_heading("batch: the time for each job of /bin/true, on two CPUs",
		      "The peer is `xargs -P2` over bubblewrap, with no cgroup, filter or report.");
	use_two_cpus();
	ours = run_batch(JOBS);
	theirs = run_xargs();
	print_row(&(struct row){"a job", JOBS, ours.job_ns, "bubblewrap", theirs,
				isnan(theirs) ? NULL : "ratio >= 3", theirs >= 3 * ours.job_ns});
	print_row(&(struct row){"CPU time of stint batch itself", JOBS, ours.own_cpu_ns, "",
				.theirs = NAN});
}

static void measure_scale(void)
{
	struct cost few, many;

	print_heading(
		"batch_scale: the time for each job, as the batch grows",
		"The memory is the peak of stint batch or its supervisor, whichever is larger.");
	use_two_cpus();
	few = run_batch(JOBS);
	many = run_batch(MANY_JOBS);
	print_row(&(struct row){"a job of 100,000", MANY_JOBS, many.job_ns, "of 10,000", few.job_ns,
				"ratio >= 0.9", few.job_ns >= 0.9 * many.job_ns});
	printf("  memory: %.0f MB at 10,000 jobs, and %.0f MB at 100,000; at most %d MB: %s\n",
	       few.peak_mb, many.peak_mb, MEMORY_MAX_MB,
	       many.peak_mb <= MEMORY_MAX_MB ? "met" : "MISSED");
}

/* It takes minutes, so it is there only when sections are named. glibc gives constructors argc. */
__attribute__((constructor)) static void add_batch_scale(int argc)
{
	if (argc > 1)
		section_add((struct section){"batch_scale", measure_scale});
}
