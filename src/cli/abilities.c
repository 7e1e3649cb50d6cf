#include "cli/abilities.h"

#include <signal.h>
#include <stdio.h>
#include <sys/prctl.h>
#include <sys/wait.h>

#include "cgroup/cgroups.h"
#include "model/policy.h"
#include "model/report.h"
#include "model/service.h"
#include "observe/watch.h"
#include "sandbox/sandbox.h"

static const struct {
	const char *key, *title, *without;
} descriptions[ABILITY_COUNT] = {
	[ABILITY_SANDBOX] = {"sandbox", "sandbox", "Only --no-sandbox runs."},
	[ABILITY_SECCOMP] = {"seccomp", "system call filter", "Only --no-sandbox runs."},
	[ABILITY_DENIED] = {"denied", "naming denied calls",
			    "Calls are still denied, but the report cannot name them."},
	[ABILITY_TREE] = {"tree", "CPU time of a tree",
			  "A box gets no cgroup to count its CPU time."},
	[ABILITY_MEMORY] = {"memory", "memory limit",
			    "--memory is refused, and memory has no limit."},
	[ABILITY_PIDS] = {"pids", "process limit", "No cgroup counts a box's processes."},
	[ABILITY_CPUS] = {"cpus", "cpuset", "Boxes are pinned by affinity."},
	[ABILITY_BPF] =
		{"bpf", "deadlines in the kernel",
		 "Init enforces time limits, less exactly, and scheduling is not measured."},
	[ABILITY_REALTIME] = {"realtime", "real-time init",
			      "On a busy core, init may end a box some milliseconds late."},
};

/* Takes the result of a probe, whose failure has left its message. */
static void record(struct ability *ability, int result, const char *by)
{
	snprintf(ability->by, sizeof ability->by, "%s", result >= 0 ? by : "");
	snprintf(ability->why_not, sizeof ability->why_not, "%s",
		 result >= 0 ? "" : error_message());
}

static void record_feature(struct ability *ability, const struct cgroups_feature *feature)
{
	error_format("%s", feature->why_not);
	record(ability, feature->by ? 0 : -ENOTSUP, report_enforcer_name(feature->by));
}

static void describe(struct abilities *abilities)
{
	for (size_t i = 0; i < ABILITY_COUNT; i++)
		abilities->all[i] = (struct ability){.key = descriptions[i].key,
						     .title = descriptions[i].title,
						     .without = descriptions[i].without};
}

/* For what cannot be undone. The step gives 0 or a negative errno, and so does this. */
static int try_in_child(int (*step)(const void *argument), const void *argument)
{
	int status;
	pid_t pid = fork();

	if (pid == 0)
		_exit(-step(argument));
	if (pid < 0 || TEMP_FAILURE_RETRY(waitpid(pid, &status, 0)) < 0)
		return -errno;
	return WIFEXITED(status) ? -WEXITSTATUS(status) : -EPERM;
}

static int confine(const void *filter)
{
	int listener, r;

	if (prctl(PR_SET_NO_NEW_PRIVS, 1, 0, 0, 0) < 0)
		return -errno;
	r = filter_install(filter, UINT64_MAX, &listener);
	return r >= 0 && listener < 0 ? -EBUSY : r;
}

static void probe_seccomp(struct ability *seccomp, struct ability *denied)
{
	AUTO_BUFFER struct buffer bytes = {0};
	struct filter filter;
	int r = policy_load(&(struct stint_spec){0}, 0, &bytes);

	if (r >= 0)
		r = filter_parse(bytes.data, bytes.size, &filter);
	if (r >= 0 && (r = try_in_child(confine, &filter)) < 0)
		error_format(
			"the kernel refuses a filter: %s. Use a kernel with CONFIG_SECCOMP_FILTER, "
			"and a container that allows seccomp(2)",
			strerror(-r));
	record(seccomp, r == -EBUSY ? 0 : r, "seccomp");
	if (r == -EBUSY)
		error_format(
			"the kernel refuses a seccomp listener, as it does inside a sandbox that "
			"has one. Run stint outside that sandbox");
	record(denied, r, "seccomp listener");
}

static int become_realtime(const void *parameters)
{
	return sched_setscheduler(0, SCHED_FIFO | SCHED_RESET_ON_FORK, parameters) < 0 ? -errno : 0;
}

static int probe_realtime(void)
{
	if (try_in_child(become_realtime, &(struct sched_param){.sched_priority = 1}) >= 0)
		return 0;
	if (geteuid() != 0)
		return error_set(EPERM,
				 "you may not use SCHED_FIFO. Run as root, or get an rtprio limit "
				 "of 1 in /etc/security/limits.conf (LimitRTPRIO=1 in a service)");
	return error_set(EPERM,
			 "SCHED_FIFO is refused. It needs CAP_SYS_NICE (docker run --cap-add "
			 "SYS_NICE) and, where cgroups ration it, a cpu.rt_runtime_us above 0");
}

static int probe_bpf(const struct cgroups_support *support)
{
	struct watch *watch;
	int r;

	if (support->tree.by != STINT_BY_CGROUP2)
		return error_set(
			ENOTSUP,
			"BPF knows a box by its cgroup2 directory, and you can make none here");
	r = watch_open(&watch);
	if (r >= 0)
		watch_close(watch);
	return r;
}

int abilities_probe(struct abilities *ret)
{
	const struct cgroups_support *support;
	struct ability *all = ret->all;
	struct cgroups *cgroups;
	int r;

	/* Whoever started stint may have ignored it, and then no child could be waited for. */
	signal(SIGCHLD, SIG_DFL);
	r = cgroups_open(&cgroups);
	if (r < 0)
		return r;
	describe(ret);
	support = cgroups_support(cgroups);
	record(&all[ABILITY_SANDBOX], sandbox_probe(),
	       geteuid() == 0 ? "namespaces" : "user namespace");
	probe_seccomp(&all[ABILITY_SECCOMP], &all[ABILITY_DENIED]);
	record_feature(&all[ABILITY_TREE], &support->tree);
	record_feature(&all[ABILITY_MEMORY], &support->memory);
	record_feature(&all[ABILITY_PIDS], &support->pids);
	record_feature(&all[ABILITY_CPUS], &support->cpus);
	record(&all[ABILITY_BPF], probe_bpf(support), "bpf");
	record(&all[ABILITY_REALTIME], probe_realtime(), "SCHED_FIFO");
	cgroups_close(cgroups);
	return 0;
}

void abilities_pack(const struct abilities *abilities, struct buffer *to)
{
	for (size_t i = 0; i < ABILITY_COUNT; i++) {
		buffer_put_string(to, abilities->all[i].by);
		buffer_put_string(to, abilities->all[i].why_not);
	}
}

int abilities_ask(const char *service, struct abilities *ret)
{
	AUTO_MESSAGE struct message answer = {0};
	int r = service_ask(service, SERVICE_ABILITIES, &(struct buffer){0}, &answer);
	struct reader from = reader_of(&answer.body);

	describe(ret);
	for (size_t i = 0; r >= 0 && i < ABILITY_COUNT; i++) {
		const char *by = reader_string(&from) ?: "";

		error_format("%s", reader_string(&from) ?: "");
		record(&ret->all[i], *by ? 0 : -ENOTSUP, by);
	}
	return r < 0 ? r : reader_finish(&from);
}
