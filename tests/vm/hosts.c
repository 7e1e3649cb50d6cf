#include "hosts.h"

int hosts_main(void)
{
	if (access("/stint/command", F_OK) < 0) {
		fputs("These tests run only in a guest. Use \"make check-vm\".\n", stderr);
		return 2;
	}
	/* Each user gets the runtime directory that they would by default. */
	unsetenv("STINT_RUNTIME_DIR");
	unsetenv("TMPDIR");
	return tests_main();
}

static struct run *start_on(const char *host, const char *command)
{
	return shell_start("PATH=$PATH:/stint/tests/vm; %s %s", host, command);
}

struct run *box_start_on(const char *host, const char *arguments)
{
	struct run *run;

	unlink("report");
	run = start_on(host, format("$STINT run --report report %s", arguments));
	run->report_path = "report";
	return run;
}

struct run *box_on(const char *host, const char *arguments)
{
	return finish(box_start_on(host, arguments));
}

json_t *feature_on(const char *host, const char *feature)
{
	struct run *run = finish(start_on(host, "$STINT host --json"));

	expect_status(run, 0);
	file_write("host.json", run->out);
	return json_object_get(json_object_get(json_file("host.json"), "features"), feature);
}

const char *box_cgroup_on(const char *host)
{
	struct run *run = box_start_on(host, "$PAYLOAD wait");
	const char *cgroup;
	pid_t pid;

	await_output(run, "ready");
	pid = atoi(shell_ok("pgrep -x payload"));
	cgroup = shell_ok("sed -n 's/^0:://p' /proc/%d/cgroup | tr -d '\\n'", pid);
	kill(pid, SIGKILL);
	expect_verdict(finish(run), "signal", 128 + SIGKILL);
	return cgroup;
}

void expect_limits_work(const char *host)
{
	struct run *run = box_on(host, "-t 200ms -m 64M $PAYLOAD spin");

	expect_verdict(run, "time", 124);
	expect_equal(string(run, "enforced_by.memory"), "cgroup2");
	expect_verdict(box_on(host, "-m 16M $PAYLOAD hog 32 0"), "memory", 137);
	expect_verdict(box_on(host, "--pids 5 $PAYLOAD threads 20"), "pids", 3);
	expect_true(json_is_true(json_object_get(feature_on(host, "memory"), "available")));
}

void expect_memory_stays_within_host(const char *host)
{
	struct run *run = box_on(host, "-m 1G $PAYLOAD hog 256 0");

	expect_verdict(run, "error", 125);
	expect_between(number(run, "memory.peak_bytes"), 32 * MIB, 96 * MIB);
}

const char *expect_refusal(const char *host, const char *options, const char *feature,
			   const char *fix)
{
	struct run *run = box_on(host, format("%s echo ran", options));
	json_t *shown;

	expect_verdict(run, "error", 125);
	expect_equal(run->out, "");
	expect_contains(run->err, fix);
	shown = feature_on(host, feature);
	expect_true(json_is_false(json_object_get(shown, "available")));
	expect_contains(json_string_value(json_object_get(shown, "why_not")), fix);
	return string(run, "message");
}

const char *expect_only_time_limits(const char *host, const char *fix)
{
	struct run *run = box_on(host, "-t 200ms $PAYLOAD spin");

	expect_verdict(run, "time", 124);
	expect_true(is_null(run, "enforced_by.memory"));
	expect_contains(run->err, "memory");
	return expect_refusal(host, "-m 64M", "memory", fix);
}
