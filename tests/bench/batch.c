/* The rate of stint batch on two cores, and how it scales. */
#include <sys/resource.h>
#include <sys/wait.h>

#include "bench.h"

#define JOBS 10000
#define MANY_JOBS 100000
/* The peer's rate is steady, and its whole run would be most of the section's. */
#define PEER_JOBS 2000

struct cost {
	struct figure job, peak;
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

/* The memory is that of stint batch or of its supervisor, whichever has more. */
static struct cost run_batch(int count)
{
	const struct command command =
		command_of(WORDS(stint_path, "batch", "-t", "1h", "-m", "256M", "--results",
				 "results", "--overwrite", "jobs"));
	struct rusage usage;
	uint64_t start;
	int status;

	write_lines("jobs", count, "{\"id\": \"job-", "\", \"command\": [\"/bin/true\"]}");
	start = clock_now();
	if (wait4(command_start(&command), &status, 0, &usage) < 0 || status != 0)
		command_explain(&command);
	return (struct cost){figure_once(since(start) / count, (size_t)count),
			     figure_once((double)usage.ru_maxrss * KIB, 1)};
}

static struct figure run_xargs(void)
{
	const struct command bubblewrap = bubblewrap_true();
	struct command command = command_of(WORDS("xargs", "-P2", "-n1", "-a", "arguments"));

	if (bubblewrap.count == 0)
		return (struct figure){0};
	write_lines("arguments", PEER_JOBS, "", "");
	command_add(&command, bubblewrap.words);
	return figure_once(command_time(&command) / PEER_JOBS, PEER_JOBS);
}

SECTION(batch)
{
	struct cost ours;

	use_two_cpus();
	ours = run_batch(JOBS);
	table_add((struct row){"a job of /bin/true, on two CPUs", CLI, ours.job, "xargs -P2 bwrap",
			       run_xargs(), .target.faster = 3});
}

NAMED_SECTION(batch_scale, "time and memory for 100,000 jobs")
{
	struct cost few, many;

	use_two_cpus();
	few = run_batch(JOBS);
	many = run_batch(MANY_JOBS);
	table_add((struct row){"a job of 100,000", CLI, many.job, "of 10,000", few.job,
			       .target.slower = 1.1});
	table_add((struct row){"peak memory for 100,000 jobs", CLI, many.peak, "for 10,000",
			       few.peak, .target.median = 200 * MB, .unit = BYTES});
}
