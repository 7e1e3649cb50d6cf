/* What stintd costs a tenant. */
#include "tenants.h"

#include <fcntl.h>
#include <grp.h>
#include <sys/prctl.h>
#include <sys/stat.h>
#include <sys/wait.h>

#define SOCKET_FILE "./stintd.sock"

static void die_with_parent(pid_t parent, int signal_number)
{
	if (prctl(PR_SET_PDEATHSIG, signal_number) < 0 || getppid() != parent)
		_exit(1);
}

pid_t fork_as(uid_t tenant)
{
	const pid_t parent = getpid(), pid = fork();

	if (pid < 0)
		err(1, "fork");
	if (pid > 0)
		return pid;
	if (setgroups(0, NULL) < 0 || setgid(tenant) < 0 || setuid(tenant) < 0 ||
	    prctl(PR_SET_DUMPABLE, 1) < 0)
		err(1, "cannot become uid %u", tenant);
	die_with_parent(parent, SIGKILL);
	/* BPF is mounted below the scratch folder, which a tenant's box therefore cannot show. */
	if (chdir("share") < 0)
		err(1, "share");
	setenv("STINT_SUPERVISOR", text_of("%s/" SOCKET_FILE, scratch_path), 1);
	setenv("STINT_RUNTIME_DIR", text_of("%s/tenants/%u", scratch_path, tenant), 1);
	return 0;
}

void await_tenant(pid_t pid)
{
	if (command_finish(pid).status != 0)
		errx(1, "a tenant failed");
}

stint_supervisor *open_or_die(const char *name)
{
	stint_supervisor *supervisor;

	if (stint_open(&(struct stint_options)STINT_INIT(stint_options, .supervisor = name),
		       &supervisor) < 0)
		errx(1, "%s", stint_last_error());
	return supervisor;
}

static bool tenants_can_run(void)
{
	const pid_t pid = geteuid() == 0 ? fork_as(FIRST_TENANT) : -1;

	if (pid == 0)
		_exit(access(stint_path, X_OK) < 0);
	return command_finish(pid).status == 0;
}

pid_t daemon_start(const char *config)
{
	const pid_t parent = getpid();
	struct command probe = {0};
	FILE *file;
	pid_t pid;

	if (!tenants_can_run()) {
		puts("\nstintd is not measured: that needs root, and a build folder that all can read.");
		return 0;
	}
	file = fopen("stintd.conf", "we");
	if (!file || fputs(config, file) < 0 || fclose(file) != 0 || (pid = fork()) < 0)
		err(1, "cannot start stintd");
	if (pid == 0) {
		die_with_parent(parent, SIGTERM);
		dup2(open(AUDIT_FILE, O_WRONLY | O_CREAT | O_TRUNC | O_CLOEXEC, 0644),
		     STDERR_FILENO);
		execl(text_of("%sd", stint_path), "stintd", "--foreground", "--socket", SOCKET_FILE,
		      "--config", "stintd.conf", NULL);
		_exit(127);
	}
	command_add(&probe, WORDS(stint_path, "status", "--supervisor", SOCKET_FILE));
	for (int tries = 0; !command_succeeds(&probe); tries++) {
		if (tries == 500)
			command_explain(&probe);
		sleep_for(10 * MS);
	}
	run_or_die(WORDS("install", "-d", "-m", "1777", "tenants"));
	run_or_die(WORDS("chmod", "666", SOCKET_FILE));
	return pid;
}

void daemon_stop(pid_t daemon)
{
	kill(daemon, SIGTERM);
	if (command_finish(daemon).status != 0)
		errx(1, "stintd did not end well");
}

static void measure_launch(const char *name, int rounds, int burst)
{
	static struct samples times[2];
	struct command commands[2] = {0};

	command_add(&commands[0], WORDS(stint_path, "run", "--", "/bin/true"));
	if (!bubblewrap_true(&commands[1]))
		return;
	times[0].count = times[1].count = 0;
	for (int i = 0; i < 2 * rounds * burst; i++) {
		const int who = i / burst % 2;
		uint64_t start;

		sleep_for(i % burst == 0 ? 50 * MS : 0);
		start = clock_now();
		if (!command_succeeds(&commands[who]))
			command_explain(&commands[who]);
		samples_add(&times[who], (double)(clock_now() - start));
	}
	print_row(&(struct row){name, times[0].count, median(&times[0]), "bubblewrap",
				median(&times[1]), "ratio >= 3",
				median(&times[1]) >= 3 * median(&times[0])});
}

static void time_calls(const char *supervisor_name, struct samples *samples)
{
	stint_supervisor *supervisor = open_or_die(supervisor_name);
	struct stint_result result = STINT_INIT(stint_result);
	const int burst = 5000;
	stint_invoker *invoker;

	if (stint_invoker_new(supervisor, NULL, &invoker) < 0)
		errx(1, "%s", stint_last_error());
	for (int round = 0; round < 10; round++) {
		const uint64_t start = clock_now();

		for (int i = 0; i < burst; i++) {
			if (stint_invoke(invoker, "nothing", NULL, 0, STINT_SEC, &result) < 0 ||
			    result.verdict != STINT_OK)
				errx(1, "a call failed: %s", result.message ?: stint_last_error());
			stint_result_release(&result);
		}
		samples_add(samples, (double)(clock_now() - start) / burst);
	}
	stint_invoker_free(invoker);
	stint_close(supervisor);
}

static void measure_calls(void)
{
	static struct samples shared, private;

	for (int i = 0; i < 10; i++) {
		time_calls(NULL, &shared);
		time_calls("private", &private);
	}
	print_row(&(struct row){"warm call, bursts of 5,000", shared.count, median(&shared),
				"private", median(&private), "within 10%",
				median(&shared) <= 1.1 * median(&private)});
}

SECTION(tenant)
{
	const pid_t daemon = daemon_start("");
	pid_t tenant;

	if (!daemon)
		return;
	print_heading(
		"tenant: the median time of `stint run -- /bin/true` and of a call, by stintd",
		"The peers run under the same uid, which has no rights.");
	tenant = fork_as(FIRST_TENANT);
	if (tenant == 0) {
		measure_launch("back to back", 12, 25);
		measure_launch("50 ms apart", 80, 1);
		measure_calls();
		_exit(0);
	}
	await_tenant(tenant);
	daemon_stop(daemon);
}
