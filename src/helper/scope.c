/* Asks systemd to put the helper's parent in a delegated scope, with the limits that it had. */
#include <inttypes.h>
#include <stdio.h>
#include <sys/socket.h>
#include <systemd/sd-bus.h>

#include "base/clock.h"
#include "base/error.h"
#include "cgroup/inherited.h"
#include "helper/tasks.h"

#define SERVICE "org.freedesktop.systemd1"
#define OBJECT "/org/freedesktop/systemd1"
#define MANAGER "org.freedesktop.systemd1.Manager"
#define PATIENCE (25 * STINT_SEC)

struct job {
	char unit[64];
	char result[32]; /* empty until the job has ended */
};

static int bus_error(int r, const char *doing)
{
	errno = -r;
	return error_errno("%s", doing);
}

/* The manager's own socket needs no bus daemon, which many servers do not run for users. */
static int connect_manager(sd_bus **bus)
{
	char address[64] = "unix:path=/run/systemd/private";
	socklen_t size = sizeof(struct ucred);
	struct ucred peer;
	int r;

	if (geteuid() != 0)
		snprintf(address, sizeof address, "unix:path=/run/user/%u/systemd/private",
			 geteuid());
	if ((r = sd_bus_new(bus)) < 0 || (r = sd_bus_set_address(*bus, address)) < 0 ||
	    (r = sd_bus_start(*bus)) < 0)
		return bus_error(r, strchr(address, '/'));
	/* To a manager outside this pid namespace, the parent's pid would name another process. */
	if (getsockopt(sd_bus_get_fd(*bus), SOL_SOCKET, SO_PEERCRED, &peer, &size) < 0 ||
	    peer.pid == 0)
		return error_set(EPERM, "it runs in another pid namespace");
	return 0;
}

static int append_set(sd_bus_message *call, const char *property, const cpu_set_t *set)
{
	uint8_t bits[CPU_SETSIZE / 8] = {0};
	int r;

	if (CPU_COUNT(set) == 0)
		return 0;
	FOR_EACH_CPU (cpu, set)
		bits[cpu / 8] |= 1U << cpu % 8;
	if ((r = sd_bus_message_open_container(call, 'r', "sv")) < 0 ||
	    (r = sd_bus_message_append(call, "s", property)) < 0 ||
	    (r = sd_bus_message_open_container(call, 'v', "ay")) < 0 ||
	    (r = sd_bus_message_append_array(call, 'y', bits, sizeof bits)) < 0 ||
	    (r = sd_bus_message_close_container(call)) < 0)
		return r;
	return sd_bus_message_close_container(call);
}

/* To systemd too, UINT64_MAX means no limit. */
static int append_limits(sd_bus_message *call, const struct inherited *limits)
{
	int r = sd_bus_message_append(
		call, "(sv)(sv)(sv)(sv)(sv)", "MemoryMax", "t", limits->memory_max, "MemoryHigh",
		"t", limits->memory_high, "MemorySwapMax", "t", limits->swap_max, "TasksMax", "t",
		limits->pids, "CPUQuotaPerSecUSec", "t", limits->cpu_us_per_second);

	if (r >= 0)
		r = append_set(call, "AllowedCPUs", &limits->cpus);
	return r < 0 ? r : append_set(call, "AllowedMemoryNodes", &limits->nodes);
}

static int append_properties(sd_bus_message *call, pid_t pid, const char *slice,
			     const struct inherited *limits)
{
	int r = sd_bus_message_open_container(call, 'a', "(sv)");

	if (r >= 0)
		r = sd_bus_message_append(call, "(sv)(sv)(sv)(sv)", "Description", "s",
					  "stint's boxes", "PIDs", "au", 1, (uint32_t)pid,
					  "Delegate", "b", 1, "CollectMode", "s",
					  "inactive-or-failed");
	if (r >= 0 && *slice)
		r = sd_bus_message_append(call, "(sv)", "Slice", "s", slice);
	if (r >= 0)
		r = append_limits(call, limits);
	return r < 0 ? r : sd_bus_message_close_container(call);
}

static int start_scope(sd_bus *bus, const char *unit, pid_t pid, const char *slice,
		       const struct inherited *limits)
{
	CLEANUP(sd_bus_message_unrefp) sd_bus_message *call = NULL;
	CLEANUP(sd_bus_error_free) sd_bus_error error = SD_BUS_ERROR_NULL;
	int r;

	if ((r = sd_bus_message_new_method_call(bus, &call, SERVICE, OBJECT, MANAGER,
						"StartTransientUnit")) < 0 ||
	    (r = sd_bus_message_append(call, "ss", unit, "fail")) < 0 ||
	    (r = append_properties(call, pid, slice, limits)) < 0 ||
	    (r = sd_bus_message_append(call, "a(sa(sv))", 0)) < 0)
		return bus_error(r, "cannot build the request");
	r = sd_bus_call(bus, call, PATIENCE / 1000, &error, NULL);
	return r < 0 ? error_set(-r, "%s", error.message ? error.message : strerror(-r)) : 0;
}

static int on_job_removed(sd_bus_message *signal, void *data, sd_bus_error *error)
{
	const char *unit, *result;
	struct job *job = data;

	(void)error;
	if (sd_bus_message_read(signal, "uoss", NULL, NULL, &unit, &result) > 0 &&
	    streq(unit, job->unit))
		snprintf(job->result, sizeof job->result, "%s", result);
	return 0;
}

static int wait_for_job(sd_bus *bus, const struct job *job)
{
	uint64_t deadline = clock_now() + PATIENCE;

	while (!job->result[0]) {
		uint64_t now = clock_now();
		int r = now < deadline ? sd_bus_process(bus, NULL) : -ETIMEDOUT;

		if (r == 0)
			r = sd_bus_wait(bus, (deadline - now) / 1000);
		if (r < 0)
			return bus_error(r, "no answer");
	}
	if (!streq(job->result, "done"))
		return error_set(EIO, "starting %s ended as \"%s\"", job->unit, job->result);
	return 0;
}

int task_scope(const struct buffer *input, struct buffer *output)
{
	CLEANUP(sd_bus_close_unrefp) sd_bus *bus = NULL;
	struct reader reader = reader_of(input);
	struct inherited limits;
	struct job job = {0};
	const char *slice;
	pid_t pid;
	int r;

	(void)output;
	pid = (pid_t)reader_u64(&reader);
	reader_copy(&reader, &limits, sizeof limits);
	slice = reader_string(&reader);
	if ((r = reader_finish(&reader)) < 0 || (r = connect_manager(&bus)) < 0)
		return r;
	if (!slice || pid != getppid())
		return error_set(ESRCH, "the process that asked has ended");

	snprintf(job.unit, sizeof job.unit, "stint-%d-%" PRIu64 ".scope", pid, clock_now());
	r = sd_bus_match_signal(bus, NULL, NULL, OBJECT, MANAGER, "JobRemoved", on_job_removed,
				&job);
	if (r < 0)
		return bus_error(r, "cannot watch its jobs");
	r = start_scope(bus, job.unit, pid, slice, &limits);
	return r < 0 ? r : wait_for_job(bus, &job);
}
