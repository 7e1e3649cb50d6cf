/* What a tenant notices of another who takes all that its quota gives. */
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
	stint_supervisor *supervisor = supervisor_open(NULL);

	for (unsigned i = (unsigned)getpid();; i++) {
		struct stint_report report = STINT_INIT(stint_report);

		must(stint_run(supervisor, WORDS("/bin/sh", "-c", scripts[i % 2]), &spec, &report));
		stint_report_release(&report);
	}
}

/* Where its jobs have a CPU its clients keep to it too, as login sessions keep off the job cores.
 */
static void flood_start(pid_t clients[FLOOD_CLIENTS], uid_t tenant, int cpu)
{
	for (int i = 0; i < FLOOD_CLIENTS; i++) {
		if ((clients[i] = fork_as(tenant)) > 0)
			continue;
		if (cpu < 0)
			flood(NULL);
		keep_to_cpu(cpu);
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
	const struct stint_spec spec = STINT_INIT(stint_spec, .cores = cpu < 0,
						  .cpuset = cpu < 0 ? NULL : text_of("%d", cpu));
	const pid_t pid = fork_as(VICTIM);
	stint_supervisor *supervisor;

	if (pid > 0) {
		await_tenant(pid);
		return;
	}
	supervisor = supervisor_open(NULL);
	for (int i = 0; i < count; i++) {
		struct stint_report report = STINT_INIT(stint_report);

		/* Out of step with the flood, which gets its cores back meanwhile. */
		sleep_for(waits ? (20 + i * 7 % 50) * MS : 0);
		must(stint_run(supervisor, WORDS(work_path, steps), &spec, &report));
		samples_add(waits ?: walls, (double)(waits ? report.queued_ns : report.wall_ns));
		stint_report_release(&report);
	}
	stint_close(supervisor);
	_exit(0);
}

SECTION(neighbour)
{
	struct samples *samples = shared_zeros(3 * sizeof *samples);
	struct samples *quiet = samples, *flooded = samples + 1, *waits = samples + 2;
	pid_t daemon, clients[FLOOD_CLIENTS];
	int first = -1, last = -1;
	cpu_set_t cpus;

	if (sched_getaffinity(0, sizeof cpus, &cpus) < 0)
		err(1, "sched_getaffinity");
	for (int cpu = 0; cpu < CPU_SETSIZE; cpu++)
		if (CPU_ISSET(cpu, &cpus)) {
			first = first < 0 ? cpu : first;
			last = cpu;
		}
	if (first == last) {
		table_skip("a neighbour", "it needs two cores");
		return;
	}
	daemon = daemon_start(text_of("[user %d]\ncores = 1\nmemory = 64M\npids = 64", CONFINED));
	if (!daemon)
		return;
	for (int round = 0; round < 8; round++) {
		run_victim(5, "100000000", last, quiet, NULL);
		flood_start(clients, CONFINED, first);
		run_victim(5, "100000000", last, flooded, NULL);
		flood_stop(clients);
	}
	table_add((struct row){"a compute loop, while another tenant floods", STINTD,
			       figure_of(flooded), "quiet", figure_of(quiet),
			       .target.slower = 1.02});
	flood_start(clients, UNCONFINED, -1);
	run_victim(60, "0", -1, NULL, waits);
	flood_stop(clients);
	table_add((struct row){"the wait for a core, among its jobs of 50 ms", STINTD,
			       figure_of(waits), .target.p99 = FLOOD_JOB});
	daemon_stop(daemon);
}
