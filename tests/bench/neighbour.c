/* What a tenant notices of another who takes all that its quota gives. */
#include <libgen.h>
#include <sys/mman.h>

#include "tenants.h"

#define FLOOD_CLIENTS 16
#define FLOOD_JOB (50 * STINT_MSEC)
#define VICTIM FIRST_TENANT
#define CONFINED (FIRST_TENANT + 1)
#define UNCONFINED (FIRST_TENANT + 2)

static _Noreturn void flood(const char *cpu)
{
	static const char *const scripts[] = {"f() { while :; do f & done; }; f & exec sleep 9",
					      "exec tail /dev/zero"};
	const struct stint_spec spec =
		STINT_INIT(stint_spec, .time_ns = FLOOD_JOB, .cores = cpu ? 0 : 1, .cpuset = cpu,
			   .memory_bytes = 64 * MIB, .pids = 64, .stderr_path = "/dev/null");
	stint_supervisor *supervisor = open_or_die(NULL);

	for (unsigned i = (unsigned)getpid();; i++) {
		struct stint_report report = STINT_INIT(stint_report);

		if (stint_run(supervisor, WORDS("/bin/sh", "-c", scripts[i % 2]), &spec, &report) <
		    0)
			errx(1, "%s", stint_last_error());
		stint_report_release(&report);
	}
}

/* Where its jobs have a CPU its clients keep to it too, as login sessions keep off the job cores.
 */
static void flood_start(pid_t clients[FLOOD_CLIENTS], uid_t tenant, int cpu)
{
	for (int i = 0; i < FLOOD_CLIENTS; i++) {
		cpu_set_t one = {0};

		if ((clients[i] = fork_as(tenant)) > 0)
			continue;
		if (cpu < 0)
			flood(NULL);
		CPU_SET(cpu, &one);
		sched_setaffinity(0, sizeof one, &one);
		flood(text_of("%d", cpu));
	}
	sleep_for(200 * MS);
}

static void flood_stop(const pid_t clients[FLOOD_CLIENTS])
{
	for (int i = 0; i < FLOOD_CLIENTS; i++)
		kill(clients[i], SIGKILL);
	for (int i = 0; i < FLOOD_CLIENTS; i++)
		if (command_finish(clients[i]).status != SIGKILL)
			errx(1, "the flood ended early");
	sleep_for(200 * MS);
}

/* The child adds to samples that it shares with this process. */
static void run_victim(int count, const char *steps, int cpu, struct samples *walls,
		       struct samples *waits)
{
	const char *work = text_of("%s/work", dirname(strdupa(spinner_path)));
	const struct stint_spec spec = STINT_INIT(stint_spec, .cores = cpu < 0,
						  .cpuset = cpu < 0 ? NULL : text_of("%d", cpu));
	const pid_t pid = fork_as(VICTIM);
	stint_supervisor *supervisor;

	if (pid > 0) {
		await_tenant(pid);
		return;
	}
	supervisor = open_or_die(NULL);
	for (int i = 0; i < count; i++) {
		struct stint_report report = STINT_INIT(stint_report);

		/* Out of step with the flood, which gets its cores back meanwhile. */
		sleep_for(waits ? (20 + i * 7 % 50) * MS : 0);
		if (stint_run(supervisor, WORDS(work, steps), &spec, &report) < 0)
			errx(1, "%s", stint_last_error());
		samples_add(waits ?: walls, (double)(waits ? report.queued_ns : report.wall_ns));
		stint_report_release(&report);
	}
	stint_close(supervisor);
	_exit(0);
}

SECTION(neighbour)
{
	struct samples *samples = mmap(NULL, 3 * sizeof *samples, PROT_READ | PROT_WRITE,
				       MAP_SHARED | MAP_ANONYMOUS, -1, 0);
	struct samples *quiet = samples, *flooded = samples + 1, *waits = samples + 2;
	pid_t daemon, clients[FLOOD_CLIENTS];
	int first = -1, last = -1;
	cpu_set_t cpus;

	if (samples == MAP_FAILED || sched_getaffinity(0, sizeof cpus, &cpus) < 0)
		err(1, "cannot prepare");
	for (int cpu = 0; cpu < CPU_SETSIZE; cpu++)
		if (CPU_ISSET(cpu, &cpus)) {
			first = first < 0 ? cpu : first;
			last = cpu;
		}
	if (first == last) {
		puts("\nA neighbour is not measured: that needs two cores.");
		return;
	}
	daemon = daemon_start(text_of("[user %d]\ncores = 1\nmemory = 64M\npids = 64", CONFINED));
	if (!daemon)
		return;
	print_heading(
		"neighbour: a tenant's compute loop, while another floods the queue of stintd",
		"16 clients send jobs of 50 ms that fork and allocate up to their limits.");
	for (int round = 0; round < 8; round++) {
		run_victim(5, "100000000", last, quiet, NULL);
		flood_start(clients, CONFINED, first);
		run_victim(5, "100000000", last, flooded, NULL);
		flood_stop(clients);
	}
	print_row(&(struct row){"median time, on its own core", flooded->count, median(flooded),
				"quiet", median(quiet), "within 2%",
				median(flooded) <= 1.02 * median(quiet)});
	flood_start(clients, UNCONFINED, -1);
	run_victim(60, "0", -1, NULL, waits);
	flood_stop(clients);
	print_row(&(struct row){"longest wait, all cores flooded", waits->count,
				percentile(waits, 100), "one job", FLOOD_JOB, "ratio >= 1",
				percentile(waits, 100) <= FLOOD_JOB});
	daemon_stop(daemon);
}
