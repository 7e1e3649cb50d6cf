/* A stintd of the benchmark's own, and its tenants. */
#include "tenants.h"

#include <fcntl.h>
#include <grp.h>
#include <sys/prctl.h>

#define SOCKET_FILE "./stintd.sock"

pid_t fork_as(uid_t tenant)
{
	const pid_t pid = fork_tied(SIGKILL);

	if (pid > 0)
		return pid;
	/* A change of uid clears the signal that ties it to its parent. */
	if (setgroups(0, NULL) < 0 || setgid(tenant) < 0 || setuid(tenant) < 0 ||
	    prctl(PR_SET_DUMPABLE, 1) < 0 || prctl(PR_SET_PDEATHSIG, SIGKILL) < 0)
		err(1, "cannot become uid %u", tenant);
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

static bool tenants_can_run(void)
{
	const pid_t pid = geteuid() == 0 ? fork_as(FIRST_TENANT) : -1;

	if (pid == 0)
		_exit(access(stint_path, X_OK) < 0);
	return command_finish(pid).status == 0;
}

pid_t daemon_start(const char *config)
{
	const struct command probe =
		command_of(WORDS(stint_path, "status", "--supervisor", SOCKET_FILE));
	FILE *file;
	pid_t pid;

	if (!tenants_can_run()) {
		table_skip("stintd", "it needs root, and a build folder that all can read");
		return 0;
	}
	file = fopen("stintd.conf", "we");
	if (!file || fputs(config, file) < 0 || fclose(file) != 0)
		err(1, "cannot write stintd.conf");
	pid = fork_tied(SIGTERM);
	if (pid == 0) {
		dup2(open(AUDIT_FILE, O_WRONLY | O_CREAT | O_TRUNC | O_CLOEXEC, 0644),
		     STDERR_FILENO);
		execl(text_of("%sd", stint_path), "stintd", "--foreground", "--socket", SOCKET_FILE,
		      "--config", "stintd.conf", NULL);
		_exit(127);
	}
	for (int tries = 0; isnan(command_try(&probe, 0)); tries++) {
		if (tries == 500)
			command_explain(&probe);
		sleep_for(10 * MS);
	}
	run_or_die(WORDS("chmod", "666", SOCKET_FILE));
	return pid;
}

void daemon_stop(pid_t daemon)
{
	kill(daemon, SIGTERM);
	if (command_finish(daemon).status != 0)
		errx(1, "stintd did not end well");
}

void as_tenant(const char *config, void (*measure)(void))
{
	const pid_t daemon = daemon_start(config);
	pid_t tenant;

	if (!daemon)
		return;
	tenant = fork_as(FIRST_TENANT);
	if (tenant == 0) {
		measure();
		_exit(0);
	}
	await_tenant(tenant);
	daemon_stop(daemon);
}
