/* Init's side of model/recording.h. */
#include <poll.h>
#include <stdio.h>
#include <sys/pidfd.h>

#include "base/strv.h"
#include "base/words.h"
#include "box/init.h"

static void put_title(struct recording_order *order, char **argv)
{
	AUTO_BUFFER struct buffer line = {0};

	snprintf(order->title, sizeof order->title, "%s", words_join(strv_const(argv), &line));
}

/* Whatever the supervisor says meanwhile stays for the patrol. Only its going ends the wait. */
static int hear_recorder(struct init *init, enum recording_message type, struct message *ret)
{
	struct pollfd events[] = {{init->recorder, POLLIN, 0}, {init->channel, 0, 0}};
	int r;

	if (init->channel < 0 || TEMP_FAILURE_RETRY(poll(events, LENGTH(events), -1)) < 0 ||
	    !events[0].revents)
		return error_set(ECANCELED, "the recording was given up");
	r = channel_receive(init->recorder, ret);
	if (r < 0)
		return r == -EPIPE ? error_set(ECHILD, "the recorder has died") : r;
	return ret->type == type ? 0 : wire_failure(ret);
}

/* A recorder that has failed has gone, and its last message says why. */
static int ask_recorder(struct init *init, enum recording_message type, const void *body,
			size_t size, const int *fds, struct message *ret)
{
	int r = channel_send(init->recorder, type, body, size, fds, fds ? RECORDING_FDS : 0);

	if (r >= 0 || r == -EPIPE)
		r = hear_recorder(init, type + 1, ret);
	return r < 0 ? error_wrap(r, "cannot record the run") : 0;
}

int recording_begin(struct init *init, int fds[LAUNCH_FDS])
{
	const struct blueprint *blueprint = &init->blueprint;
	const struct launch *launch = &init->page->launch;
	const bool sandboxed = blueprint->view.sandboxed;
	AUTO_MESSAGE struct message answer = {0};
	AUTO_CLOSE int program = -1;
	AUTO_CLOSE int root = -1;
	struct recording_order order = {
		.cgroup_id = init->group.id,
		.cpus = launch->cpus,
		.trace_as_picture = launch->trace_as_picture,
		.profile_as_picture = launch->profile_as_picture,
		.uid = sandboxed ? blueprint->identity.uid : geteuid(),
		.gid = sandboxed ? blueprint->identity.gid : getegid(),
	};

	init->recorder = fd_take(&fds[LAUNCH_RECORDER]);
	if (init->recorder < 0)
		return 0;
	program = pidfd_open(init->program, 0);
	if (program < 0 || (root = open("/", O_PATH | O_CLOEXEC)) < 0)
		return error_errno("cannot show the recorder the program");
	put_title(&order, launch->argv);
	watch_record(init->page->slot, fds[LAUNCH_TRACE] >= 0, fds[LAUNCH_PROFILE] >= 0,
		     blueprint_has_pids(blueprint));
	return ask_recorder(
		init, RECORDING_BEGIN, &order, sizeof order,
		(int[RECORDING_FDS]){fds[LAUNCH_TRACE], fds[LAUNCH_PROFILE], program, root},
		&answer);
}

int recording_finish(struct init *init)
{
	static const char *const causes[] = {
		[ENDING_TIME] = "time limit",        [ENDING_CPU_TIME] = "CPU time limit",
		[ENDING_MEMORY] = "memory limit",    [ENDING_OUTPUT] = "output limit",
		[ENDING_SYSCALL] = "forbidden call", [ENDING_CANCELLED] = "cancelled",
		[ENDING_FAILED] = "failure",
	};
	struct outcome *outcome = &init->page->outcome;
	AUTO_MESSAGE struct message answer = {0};
	struct recording_end end = {0};
	struct watch_result watched;
	struct reader from;
	int r;

	if (init->recorder < 0)
		return 0;
	watch_read(init->page->slot, &watched);
	end.started_ns = watch_started_ns(init->page->slot);
	end.ended_ns = end.started_ns ? outcome->ended_ns : 0;
	end.lost_events = watched.lost_events;
	end.lost_samples = watched.lost_samples;
	snprintf(end.killed_for, sizeof end.killed_for, "%s",
		 causes[outcome->oom == GROUP_OOM_NONE ? outcome->ending : ENDING_MEMORY] ?: "");
	r = ask_recorder(init, RECORDING_END, &end, sizeof end, NULL, &answer);
	if (r < 0)
		return r;
	from = reader_of(&answer.body);
	reader_copy(&from, &outcome->recording, sizeof outcome->recording);
	outcome->recorded = !from.failed;
	return reader_finish(&from);
}
