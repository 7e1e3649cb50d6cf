/* Whether stintd keeps its accounts under many clients. */
#include <jansson.h>
#include <sys/wait.h>

#include "tenants.h"

#define TENANTS 8
#define CLIENTS 200
#define JOBS 20000
#define BOXES 3

static const struct kind {
	const char *script; /* NULL for /bin/true */
	struct stint_spec spec;
	enum stint_verdict verdict;
} kinds[] = {
	{NULL, {0}, STINT_OK},
	{NULL, {.cores = 1}, STINT_OK},
	{NULL, {.policy = "strict", .memory_bytes = 16 * MIB}, STINT_OK},
	{NULL, {.cores = STINT_CORES_ALL}, STINT_OK},
	{NULL, {.cores = 1, .memory_bytes = 128 * MIB, .net = true}, STINT_OK},
	{"exit $0", {0}, STINT_EXIT},
	{"exit $0", {.cores = 1}, STINT_EXIT},
	{"exec sleep 9", {.time_ns = 2 * STINT_MSEC}, STINT_TIME},
	{"exec head -c 9M /dev/zero >/tmp/a",
	 {.memory_bytes = 2 * MIB, .disk_bytes = 16 * MIB},
	 STINT_MEMORY},
	{NULL, {.memory_bytes = GIB}, STINT_ERROR},
};

static struct answer {
	int count, tenant, cpu;
	bool right;
	int64_t started_ns, ended_ns;
} * answers;

static void run_job(stint_supervisor *supervisor, int job, int tenant)
{
	const struct kind *kind = &kinds[(job + job / CLIENTS) % LENGTH(kinds)];
	struct stint_report report = STINT_INIT(stint_report);
	struct stint_spec spec = kind->spec;
	struct answer *answer = &answers[job];
	const int code = 1 + job % 100;
	const char *const *command =
		kind->script ? WORDS("/bin/sh", "-c", kind->script, text_of("%d", code))
			     : WORDS("/bin/true");

	spec.size = sizeof spec;
	answer->tenant = tenant;
	if (stint_run(supervisor, command, &spec, &report) < 0) {
		answer->right = kind->verdict == STINT_ERROR && strstr(stint_last_error(), "quota");
	} else {
		/* No quota here has room for a second core. */
		answer->right = report.verdict == kind->verdict &&
				report.placement.cpu_count == 1 &&
				(report.verdict != STINT_EXIT || report.exit_code == code);
		answer->cpu = report.placement.cpus[0];
		answer->started_ns = report.started_ns;
		answer->ended_ns = report.started_ns + report.wall_ns;
	}
	if (!answer->right)
		warnx("job %d: %s", job, report.message ?: stint_last_error());
	answer->count++;
	stint_report_release(&report);
}

static pid_t start_client(int client)
{
	const pid_t pid = fork_as(FIRST_TENANT + client % TENANTS);
	stint_supervisor *supervisor;

	if (pid > 0)
		return pid;
	supervisor = supervisor_open(NULL);
	for (int job = client; job < JOBS; job += CLIENTS)
		run_job(supervisor, job, client % TENANTS);
	stint_close(supervisor);
	_exit(0);
}

/* At each start: too many boxes of its tenant, one on another core, or a stranger on its own. */
static int count_breaches(void)
{
	int breaches = 0;

	for (const struct answer *job = answers; job < answers + JOBS; job++) {
		int boxes = 0;

		for (const struct answer *other = answers; other < answers + JOBS; other++)
			if (other->started_ns <= job->started_ns &&
			    job->started_ns < other->ended_ns) {
				boxes += other->tenant == job->tenant;
				breaches +=
					(other->tenant == job->tenant) != (other->cpu == job->cpu);
			}
		breaches += boxes > BOXES;
	}
	return breaches;
}

/* Gives how many lines there are, or -1 if two have the same id. */
static long count_audit_lines(void)
{
	FILE *file = fopen(AUDIT_FILE, "re");
	json_auto_t *ids = json_object();
	AUTO_FREE char *line = NULL;
	size_t room = 0, count = 0;

	while (file && getline(&line, &room, file) > 0) {
		json_auto_t *record = json_loads(line, 0, NULL);

		count += !!record;
		json_object_set_new(ids, json_string_value(json_object_get(record, "id")),
				    json_true());
	}
	if (file)
		fclose(file);
	return json_object_size(ids) == count ? (long)count : -1;
}

static double resident_bytes(pid_t pid)
{
	FILE *file = fopen(text_of("/proc/%d/statm", pid), "re");
	char line[128], *second;

	if (!file || !fgets(line, sizeof line, file) || !(second = strchr(line, ' ')))
		errx(1, "stintd has gone");
	fclose(file);
	return strtod(second, NULL) * (double)sysconf(_SC_PAGESIZE);
}

static int count_answered(void)
{
	int count = 0;

	for (int job = 0; job < JOBS; job++)
		count += answers[job].count == 1 && answers[job].right;
	return count;
}

SECTION(crowd)
{
	const pid_t daemon =
		daemon_start(text_of("[default]\ncores = 1\nboxes = %d\nmemory = 256M", BOXES));
	double early = 0, peak = 0;
	pid_t clients[CLIENTS];
	int breaches, answered;

	if (!daemon)
		return;
	answers = shared_zeros(JOBS * sizeof *answers);
	for (int i = 0; i < CLIENTS; i++)
		clients[i] = start_client(i);
	for (int i = 0; i < CLIENTS; i++) {
		for (siginfo_t ended = {0};
		     waitid(P_PID, clients[i], &ended, WEXITED | WNOHANG | WNOWAIT) == 0 &&
		     !ended.si_pid;
		     sleep_for(100 * MS)) {
			peak = fmax(peak, resident_bytes(daemon));
			early = count_answered() < JOBS / 4 ? peak : early;
		}
		await_tenant(clients[i]);
	}
	daemon_stop(daemon);
	answered = count_answered();
	breaches = count_breaches();
	table_add(
		(struct row){"mixed jobs answered rightly: 200 clients, 8 tenants", STINTD,
			     figure_once(answered, JOBS),
			     .target = {.condition = "each once, and audited",
					.broken = answered != JOBS || count_audit_lines() != JOBS},
			     .unit = NUMBER});
	table_add((struct row){
		"jobs beyond a quota, or on a stranger's core", STINTD, figure_once(breaches, JOBS),
		.target = {.condition = "none", .broken = breaches > 0}, .unit = NUMBER});
	table_add((struct row){"the daemon's peak memory",
			       STINTD,
			       figure_once(peak, 1),
			       "after a quarter",
			       figure_once(early, 1),
			       {.slower = 1.1, .median = 64 * MB},
			       BYTES});
}
