/* stint-recorder BUILD: makes one run's trace and profile. See model/recording.h. */
#include <signal.h>
#include <stdio.h>

#include "base/channel.h"
#include "base/config.h"
#include "base/io.h"
#include "base/limits.h"
#include "base/rundir.h"
#include "model/request.h"
#include "recorder/flame.h"
#include "recorder/rights.h"
#include "recorder/timeline.h"

#define CHANNEL STDIN_FILENO

struct recorder {
	struct recording_order order;
	struct recording_end end;
	struct recording_result result;
	int fds[RECORDING_FDS];
	int proc; /* the host's, which the program's mount namespace lacks */
	cpu_set_t own_cpus;
	struct rings *rings;
	struct timeline *timeline; /* this and the next are NULL unless they were asked for */
	struct sampler *sampler;
};

static int expect(enum recording_message type, void *body, size_t size, int *fds, size_t fd_count)
{
	AUTO_MESSAGE struct message message = {0};
	int r = channel_receive(CHANNEL, &message);

	if (r < 0)
		return r;
	if (message.type != type || message.body.size != size)
		return error_set(EPROTO, "stint-recorder got a malformed message");
	memcpy(body, message.body.data, size);
	for (size_t i = 0; i < fd_count; i++)
		fds[i] = fd_take(&message.fds[i]);
	return 0;
}

/* It is no failure if there is nowhere else to go. */
static void leave_box_cpus(struct recorder *recorder)
{
	cpu_set_t others;

	sched_getaffinity(0, sizeof recorder->own_cpus, &recorder->own_cpus);
	others = recorder->own_cpus;
	FOR_EACH_CPU (cpu, &recorder->order.cpus)
		CPU_CLR(cpu, &others);
	sched_setaffinity(0, sizeof others, &others);
}

/* All that needs root. */
static int attach(struct recorder *recorder)
{
	AUTO_CLOSE int program = fd_take(&recorder->fds[RECORDING_FD_PROGRAM]);
	AUTO_CLOSE int root = fd_take(&recorder->fds[RECORDING_FD_ROOT]);
	int r = limits_raise_files();

	recorder->proc = open("/proc", O_PATH | O_CLOEXEC);
	if (recorder->proc < 0)
		return error_errno("cannot open /proc");
	if (r >= 0)
		r = rings_open(&recorder->order, recorder->fds[RECORDING_FD_TRACE] >= 0,
			       &recorder->rings);
	if (r >= 0 && recorder->fds[RECORDING_FD_PROFILE] >= 0)
		r = rings_start_sampling(recorder->rings, recorder->proc, program);
	/* It would lead out of the box's view, and nothing needs it again. */
	close(rundir_fd());
	/* For a caller in a chroot, the namespace's own root is the one outside. */
	if (r >= 0 && (setns(program, CLONE_NEWNS) < 0 || fchdir(root) < 0 || chroot(".") < 0))
		return error_errno("cannot enter the program's mount namespace");
	return r;
}

static int prepare(struct recorder *recorder)
{
	struct recording_order *order = &recorder->order;
	int r = expect(RECORDING_BEGIN, order, sizeof *order, recorder->fds, RECORDING_FDS);

	if (r < 0 || (r = attach(recorder)) < 0 || (r = rights_lower(order->uid, order->gid)) < 0)
		return r;
	order->title[sizeof order->title - 1] = '\0';
	if (recorder->fds[RECORDING_FD_TRACE] >= 0 &&
	    !(recorder->timeline = calloc(1, sizeof *recorder->timeline)))
		return error_no_memory();
	if (recorder->fds[RECORDING_FD_PROFILE] >= 0)
		r = sampler_new(recorder->proc, &recorder->sampler);
	leave_box_cpus(recorder);
	return r;
}

static void on_event(void *data, const struct event *event, int cpu)
{
	struct recorder *recorder = data;

	if (event->kind == EVENT_SAMPLE && recorder->sampler)
		sampler_add(recorder->sampler, (const struct event_sample *)event);
	else if (event->kind != EVENT_SAMPLE && recorder->timeline)
		timeline_add(recorder->timeline, event, cpu);
}

static void on_change(void *data, const struct space_change *change)
{
	spaces_change(&((struct recorder *)data)->sampler->spaces, change);
}

static int record(struct recorder *recorder)
{
	struct recording_end *end = &recorder->end;
	int r = channel_send(CHANNEL, RECORDING_READY, NULL, 0, NULL, 0);

	if (r >= 0)
		r = rings_follow(recorder->rings, CHANNEL,
				 &(struct ring_reader){on_event, on_change, recorder});
	if (r < 0 || (r = expect(RECORDING_END, end, sizeof *end, NULL, 0)) < 0)
		return r;
	end->killed_for[sizeof end->killed_for - 1] = '\0';
	end->ended_ns = MAX(end->ended_ns, end->started_ns);
	end->lost_samples += rings_throttled_samples(recorder->rings);
	return 0;
}

/* Nothing more will be said on the channel, so SIGIO means that it has closed, and is fatal. */
static int end_with_channel(void)
{
	char byte;

	if (fcntl(CHANNEL, F_SETOWN, getpid()) < 0 || fcntl(CHANNEL, F_SETFL, O_ASYNC) < 0)
		return error_errno("cannot watch the channel");
	if (recv(CHANNEL, &byte, 1, MSG_DONTWAIT) == 0)
		return error_set(EPIPE, "the box has gone");
	return 0;
}

static int retire(struct recorder *recorder)
{
	int r = end_with_channel();

	rings_close(&recorder->rings);
	sched_setaffinity(0, sizeof recorder->own_cpus, &recorder->own_cpus);
	if (r >= 0)
		r = rights_renounce(recorder->proc);
	fd_close(&recorder->proc);
	return r;
}

static void add_to_note(struct recording_result *result, const struct remarks *remarks)
{
	for (size_t i = 0; i < remarks->count; i++) {
		const size_t used = strlen(result->note);

		if (used + strlen(". ") + strlen(remarks->lines[i]) < sizeof result->note)
			snprintf(result->note + used, sizeof result->note - used, "%s%s",
				 used ? ". " : "", remarks->lines[i]);
	}
}

static int write_trace(struct recorder *recorder)
{
	struct timeline *timeline = recorder->timeline;
	struct sink sink;

	timeline_conclude(timeline, &recorder->end);
	recorder->result.events = (int64_t)timeline->events;
	recorder->result.lost_events = (int64_t)recorder->end.lost_events;
	add_to_note(&recorder->result, &timeline->remarks);
	sink_begin(&sink, recorder->fds[RECORDING_FD_TRACE]);
	(recorder->order.trace_as_picture ? timeline_draw : timeline_write_json)(
		timeline, &recorder->order, &recorder->end, &sink);
	return sink_end(&sink);
}

static int write_profile(struct recorder *recorder)
{
	CLEANUP(call_paths_free) struct call_paths paths = {0};
	int r = sampler_conclude(recorder->sampler, recorder->end.lost_samples, &paths);
	struct sink sink;

	if (r < 0)
		return r;
	recorder->result.samples = (int64_t)recorder->sampler->samples;
	recorder->result.lost_samples = (int64_t)recorder->end.lost_samples;
	add_to_note(&recorder->result, &paths.remarks);
	sink_begin(&sink, recorder->fds[RECORDING_FD_PROFILE]);
	if (recorder->order.profile_as_picture)
		flame_draw(&paths, recorder->order.title, &recorder->end, &sink);
	else
		flame_fold(&paths, &sink);
	return sink_end(&sink);
}

/* One file's failure does not cost the other. */
static int write_files(struct recorder *recorder)
{
	struct kept_error failure = {0};
	int r;

	if (recorder->sampler && (r = write_profile(recorder)) < 0)
		error_keep(&failure, error_wrap(r, "cannot write the profile"));
	if (recorder->timeline && (r = write_trace(recorder)) < 0)
		error_keep(&failure, error_wrap(r, "cannot write the trace"));
	return failure.code ? error_recall(&failure) : 0;
}

static int run(int argc, char **argv)
{
	static struct recorder recorder;
	int r;

	if (argc != 2 || !streq(argv[1], config_source_hash))
		return error_set(EPROTO, "stint-recorder is from another build of stint");
	if ((r = prepare(&recorder)) < 0 || (r = record(&recorder)) < 0 ||
	    (r = retire(&recorder)) < 0 || (r = write_files(&recorder)) < 0)
		return r;
	return channel_send(CHANNEL, RECORDING_DONE, &recorder.result, sizeof recorder.result, NULL,
			    0);
}

int main(int argc, char **argv)
{
	int r;

	signal(SIGPIPE, SIG_IGN);
	signal(SIGXFSZ, SIG_IGN);
	/* These must end it and its readers, even if stint's caller ignores them. */
	signal(SIGIO, SIG_DFL);
	signal(SIGALRM, SIG_DFL);
	r = run(argc, argv);
	if (r < 0)
		wire_send_failure(CHANNEL, r);
	/* A sanitizer's handlers could not work under the filter. */
	_exit(r < 0);
}
