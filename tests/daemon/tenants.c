#include "tenants.h"

#include <libgen.h>
#include <sys/stat.h>
#include <sys/wait.h>

static char stage[] = "/tmp/stint-tenants.XXXXXX";

/* The build folder may lie in a home directory that only its owner can enter. */
static void use_staged_build(void)
{
	static bool staged;

	if (!staged)
		shell_ok("cd $BUILD && cp -a bin lib libexec include %s && mkdir %s/tests && "
			 "cp tests/payload %s/tests && chmod -R a+rX %s",
			 stage, stage, stage, stage);
	staged = true;
	setenv("STINT", format("%s/bin/stint", stage), 1);
	setenv("PAYLOAD", format("%s/tests/payload", stage), 1);
	setenv("STAGE", stage, 1);
}

int tenants_main(int (*tests)(void))
{
	char removal[sizeof stage + 64];
	int status;

	if (!mkdtemp(stage) || chmod(stage, 0755) < 0 || setenv("TMPDIR", stage, 1) < 0)
		return 1;
	umask(022);
	status = tests();
	snprintf(removal, sizeof removal, "rm -rf --one-file-system %s", stage);
	return system(removal) != 0 || status; /* NOLINT(cert-env33-c) */
}

/* Its clients have been killed by now, so it has nothing to wait for. */
static void stop_daemon(void *data)
{
	struct run *daemon = data;

	if (daemon->out_fd >= 0)
		expect_status(terminate(daemon), 0);
}

static bool answers(const struct run *daemon)
{
	if (has_ended(daemon))
		fail_with("stintd has ended: %s", fd_text(daemon->err_fd));
	return file_exists(DAEMON_SOCKET) &&
	       shell("$STINT status --supervisor ./" DAEMON_SOCKET)->status == 0;
}

struct run *daemon_start_from(const char *program, const char *config)
{
	struct run *daemon;

	skip_unless(geteuid() == 0, "needs root");
	use_staged_build();
	assert_return_code(chmod(".", 0777), errno);
	file_write(DAEMON_CONFIG, config);
	daemon = shell_start("exec %s --foreground --socket $PWD/" DAEMON_SOCKET
			     " --config $PWD/" DAEMON_CONFIG,
			     program);
	defer(stop_daemon, daemon);
	WAIT_UNTIL(answers(daemon));
	assert_return_code(chmod(DAEMON_SOCKET, 0666), errno);
	return daemon;
}

struct run *daemon_start(const char *config)
{
	return daemon_start_from("$BUILD/bin/stintd", config);
}

struct run *daemon_start_on_one_core(const char *config)
{
	return daemon_start(format("[stintd]\ncores = %d\n%s", last_cpu(), config));
}

json_t *daemon_audit(const struct run *daemon)
{
	char *rest = keep(strdup(daemon->err ?: fd_text(daemon->err_fd))), *line;
	const char *lines = "";

	while ((line = strsep(&rest, "\n")))
		if (*line == '{')
			lines = format("%s%s%s", lines, *lines ? "," : "", line);
	file_write(".audit", format("[%s]", lines));
	return json_file(".audit");
}

const char *as(uid_t tenant)
{
	const char *here = getenv("PWD");
	const char *supervisor = format("STINT_SUPERVISOR=%s/" DAEMON_SOCKET, here);

	if (tenant == 0)
		return format("env %s", supervisor);
	return format("setpriv --reuid=%u --regid=%u %s env %s STINT_RUNTIME_DIR=%s/.runtime-%u",
		      tenant, tenant,
		      tenant == CLEO ? format("--groups=%d", STAFF) : "--clear-groups", supervisor,
		      here, tenant);
}

struct run *box_start_as(uid_t tenant, const char *arguments)
{
	static unsigned serial;
	const char *report = format("%s/.tenant-report-%u", getenv("PWD"), serial++);
	struct run *run =
		shell_start("exec %s $STINT run --report %s %s", as(tenant), report, arguments);

	run->report_path = report;
	return run;
}

struct run *box_as(uid_t tenant, const char *arguments)
{
	return finish(box_start_as(tenant, arguments));
}

const char *box_ok_as(uid_t tenant, const char *arguments)
{
	struct run *run = box_as(tenant, arguments);

	expect_verdict(run, "ok", 0);
	return run->out;
}

struct run *holder_as(uid_t tenant, const char *options)
{
	struct run *run = box_start_as(tenant, format("%s $PAYLOAD wait", options));

	await_output(run, "ready");
	return run;
}

struct run *waiter_as(uid_t tenant, const char *arguments)
{
	const size_t before = job_count(tenant);
	struct run *run = box_start_as(tenant, arguments);
	json_t *jobs;

	WAIT_UNTIL(has_ended(run) || job_count(tenant) > before);
	jobs = field(status_as(tenant), "jobs");
	expect_equal(json_string_value(json_object_get(json_array_get(jobs, before), "state"))
			     ?: "",
		     "queued");
	return run;
}

struct run *client_start_as(uid_t tenant, const char *arguments)
{
	shell_ok("cp -u $BUILD/tests/client $STAGE/tests");
	return shell_start("exec %s $STAGE/tests/client %s", as(tenant), arguments);
}

struct run *status_as(uid_t tenant)
{
	struct run *run = shell("%s $STINT status --json", as(tenant));

	expect_status(run, 0);
	file_write(".status", run->out);
	run->report = json_file(".status");
	return run;
}

size_t job_count(uid_t tenant)
{
	return json_array_size(field(status_as(tenant), "jobs"));
}

void expect_refused_as(uid_t tenant, const char *options, const char *text)
{
	struct run *run = box_as(tenant, format("%s echo ran", options));

	expect_status(run, 125);
	expect_equal(run->out, "");
	expect_contains(run->err, text);
}

const char *text_at(json_t *array, size_t index, const char *key)
{
	return json_string_value(json_object_get(json_array_get(array, index), key)) ?: "";
}

const char *first_job(uid_t tenant)
{
	return text_at(field(status_as(tenant), "jobs"), 0, "id");
}

pid_t init_of(const struct run *daemon)
{
	pid_t init;

	for (int i = 0; (init = child_of(daemon->pid, i)); i++)
		if (child_of(init, 0))
			return init;
	fail_with("no box runs");
}
