/* What this host can do, for the tests that depend on it. */
#include "support.h"

#include <sched.h>

bool host_enforces(const char *limit, const char *enforcer)
{
	struct run *run = box("-c 1m /bin/true");
	const char *path = format("enforced_by.%s", limit);

	expect_verdict(run, "ok", 0);
	return !is_null(run, path) && after_prefix(string(run, path), enforcer);
}

void need_cgroup(const char *limit)
{
	skip_unless(host_enforces(limit, "cgroup"), format("needs a cgroup for %s", limit));
}

void need_bpf(void)
{
	skip_unless(host_enforces("time", "bpf"), "needs BPF");
}

int need_cores(int count)
{
	struct run *run = box("--cores all /bin/true");
	int cores = json_array_size(field(run, "placement.cpus"));

	skip_unless(cores >= count, format("needs %d cores", count));
	return cores;
}

void need_program(const char *path)
{
	skip_unless(access(path, X_OK) == 0, format("needs %s", path));
}

int last_cpu(void)
{
	int cpu = CPU_SETSIZE - 1;
	cpu_set_t cpus;

	assert_return_code(sched_getaffinity(0, sizeof cpus, &cpus), errno);
	while (!CPU_ISSET(cpu, &cpus))
		cpu--;
	return cpu;
}

const char *policy_file(const char *rules)
{
	const char *path = format("%s/.policy.json", getenv("PWD"));

	file_write(path,
		   format("{\"defaultAction\": \"SCMP_ACT_ALLOW\", \"syscalls\": [%s]}", rules));
	return path;
}

struct terminal terminal_open(void)
{
	int master = keep_fd(posix_openpt(O_RDWR | O_NOCTTY | O_CLOEXEC));
	struct terminal terminal = {.master = master};

	assert_return_code(unlockpt(master), errno);
	terminal.path = format("%s", ptsname(master));
	terminal.slave = keep_fd(open(terminal.path, O_RDWR | O_NOCTTY | O_NONBLOCK | O_CLOEXEC));
	return terminal;
}

void terminal_type(const struct terminal *terminal, const char *keys)
{
	assert_int_equal(write(terminal->master, keys, strlen(keys)), strlen(keys));
}
