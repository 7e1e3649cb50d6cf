#include "box/init.h"

#include <sys/prctl.h>
#include <sys/signalfd.h>
#include <sys/timerfd.h>

#include "base/io.h"
#include "base/syscalls.h"
#include "box/program.h"
#include "sandbox/mirror.h"
#include "sandbox/sandbox.h"
#include "sandbox/scratch.h"

/* Init holds nothing of the supervisor's, or another job's pipe would never end. */
static int detach(struct init *init, const struct group *lodging)
{
	const struct visit *visit = &init->blueprint.visit;
	int kept[] = {init->channel,
		      init->page->network.namespace,
		      init->page->frame.namespace,
		      visit->mounts,
		      visit->root,
		      visit->network};
	int r = lodging ? group_join(lodging) : 0;
	sigset_t child;

	if (r < 0 || (r = io_close_others(kept, visit->active ? LENGTH(kept) : 3)) < 0)
		return r;
	if (open("/dev/null", O_RDWR) != 0 || dup(0) != 1 || dup(0) != 2)
		return error_errno("cannot open /dev/null");
	init->proc = open("/proc", O_PATH | O_DIRECTORY | O_CLOEXEC);
	if (init->proc < 0)
		return error_errno("cannot open /proc");
	sigemptyset(&child);
	sigaddset(&child, SIGCHLD);
	if ((init->children = signalfd(-1, &child, SFD_CLOEXEC | SFD_NONBLOCK)) < 0 ||
	    (init->timer = timerfd_create(CLOCK_MONOTONIC, TFD_CLOEXEC | TFD_NONBLOCK)) < 0)
		return error_errno("cannot make init's descriptors");
	/* Now, so that it does not show among the box's own sockets. */
	return channel_pair(&init->link, &init->program_link);
}

static int begin_without_sandbox(struct blueprint *blueprint)
{
	int r;

	if (!blueprint->visit.active)
		return prctl(PR_SET_CHILD_SUBREAPER, 1) < 0 ? error_errno("cannot adopt orphans")
							    : 0;
	if ((r = visit_enter(&blueprint->visit, &blueprint->identity)) < 0 ||
	    (r = visit_show_processes()) < 0)
		return r;
	return mounts_enter_start(&blueprint->view);
}

static int begin_sandbox(struct init *init)
{
	struct blueprint *blueprint = &init->blueprint;

	if (!blueprint->view.sandboxed)
		return begin_without_sandbox(blueprint);
	/* It is only for a hint, and a kernel may lack it. */
	if (view_has(&blueprint->view, SHARE_DEFAULT))
		init->own_io = openat(init->proc, "self/io", O_RDONLY | O_CLOEXEC);
	return sandbox_begin(&blueprint->view, &blueprint->identity, &blueprint->visit,
			     init->page->recycles ? &init->page->network : NULL,
			     init->page->framed ? &init->page->frame : NULL, init->proc,
			     &init->mounts);
}

static int finish_view(struct init *init)
{
	const struct blueprint *blueprint = &init->blueprint;

	init->scratch = mounts_finish(&init->mounts, &blueprint->view, &blueprint->identity,
				      init->page->terms.disk_bytes, init->proc);
	init->setup_written = figures_written(init);
	return MIN(init->scratch, 0);
}

static int expect(struct init *init, enum box_message type, struct message *ret)
{
	int r = channel_receive(init->channel, ret);

	if (r == -EPIPE)
		fd_close(&init->channel);
	return r >= 0 && ret->type != type ? error_set(EPROTO, "init got a message out of turn")
					   : r;
}

static int leave_session(void)
{
	return setsid() < 0 ? error_errno("cannot make a session") : 0;
}

static int fork_program(struct init *init, uint64_t flags)
{
	const struct blueprint *blueprint = &init->blueprint;
	const cpu_set_t *cpus = &init->page->first_cpus;
	AUTO_CLOSE int theirs = fd_take(&init->program_link);
	int r = 0;
	pid_t pid;

	if ((!blueprint->share_session && (r = leave_session()) < 0) ||
	    (r = identity_empower(&blueprint->identity, POWER_FORK)) < 0)
		return r;
	pid = fork_with(flags, group_clone_fd(&init->group));
	if (pid == 0)
		program_main(init, theirs);
	if (pid < 0)
		return error_errno("cannot start a process in the box's cgroup");
	init->program = pid;
	/* Or it would wait behind init. */
	if (CPU_COUNT(cpus) > 0)
		sched_setaffinity(pid, sizeof *cpus, cpus);
	if (blueprint->share_session && (r = leave_session()) < 0)
		return r;
	return identity_empower(&blueprint->identity, POWER_BUILD);
}

/*
 * The program's process confines itself meanwhile, and follows init into the new root. In the
 * caller's session it waits for the view, since a Ctrl-C would end it during a long copy.
 */
static int fork_and_finish_view(struct init *init)
{
	int r;

	if (init->blueprint.share_session || mirror_meets_share(&init->blueprint.view))
		return (r = finish_view(init)) < 0 ? r : fork_program(init, 0);
	if ((r = fork_program(init, CLONE_FS)) < 0 || (r = finish_view(init)) < 0)
		return r;
	return unshare(CLONE_FS) < 0 ? error_errno("cannot part from the program's directory") : 0;
}

static int await_confinement(struct init *init)
{
	int fds[CHANNEL_FDS + 1];
	struct envelope envelope;
	ssize_t got;
	char byte;

	envelope_to_receive(&envelope, &byte, 1);
	got = recvmsg(init->link, &envelope.header, MSG_CMSG_CLOEXEC);
	if (got <= 0 || (envelope.header.msg_flags & MSG_CTRUNC))
		return got < 0 ? error_errno("cannot hear from the program's process")
			       : error_set(ECHILD, "the program's process ended during the set-up");
	if (envelope_fds(&envelope, fds) == 1)
		init->listener = fds[0];
	init->page->outcome.denied_count =
		init->listener >= 0 || !init->blueprint.view.sandboxed ? 0 : STINT_UNKNOWN;
	return 0;
}

/* The message stays, since the filter points into it. */
static int populate(struct init *init, struct message *message)
{
	const bool sandboxed = init->blueprint.view.sandboxed;
	int r = expect(init, BOX_POPULATE, message);

	if (r < 0)
		return r;
	init->group = init->page->group;
	memcpy(init->group.fds, message->fds, sizeof init->group.fds);
	if (!sandboxed)
		r = fork_program(init, 0);
	else if ((r = filter_parse(message->body.data, message->body.size, &init->filter)) >= 0)
		r = fork_and_finish_view(init);
	fd_close(&init->proc);
	if (r < 0)
		return r;
	if (init->page->terms.counters)
		counters_open(&init->counters, init->program);
	if (blueprint_has_pids(&init->blueprint) &&
	    (r = identity_retire(&init->blueprint.identity)) < 0)
		return r;
	return await_confinement(init);
}

static int release_program(const struct init *init, const int given[LAUNCH_FDS])
{
	const struct launch *launch = &init->page->launch;
	struct envelope envelope;
	int fds[PROGRAM_FDS];

	memcpy(fds, given, STREAMS * sizeof *fds);
	fds[PROGRAM_DIRECTORY] = launch->enter_directory ? given[LAUNCH_DIRECTORY] : STDIN_FILENO;
	memcpy(&fds[PROGRAM_WORKER], &given[LAUNCH_CALLS], WORKER_FDS * sizeof *fds);
	envelope_to_send(&envelope, "", 1, fds,
			 launch->worker.setup_ns ? PROGRAM_FDS : PROGRAM_WORKER);
	if (sendmsg(init->link, &envelope.header, MSG_NOSIGNAL) < 0)
		return error_errno("cannot hand the program its streams");
	return 0;
}

/* Init has only the tenant's rights by now, and is the first to touch the tenant's descriptors. */
static int take_from_client(struct init *init, int fds[LAUNCH_FDS])
{
	struct pollfd events[] = {{fds[LAUNCH_CLIENT], POLLIN, 0}, {init->channel, 0, 0}};
	AUTO_MESSAGE struct message message = {0};
	int r;

	init->client = fd_take(&fds[LAUNCH_CLIENT]);
	if (init->client < 0)
		return 0;
	if (TEMP_FAILURE_RETRY(poll(events, LENGTH(events), -1)) < 0 || !events[0].revents)
		return error_set(ECANCELED, "the client sent no streams");
	r = channel_receive(init->client, &message);
	if (r < 0 || message.type != BOX_LAUNCH)
		return r < 0 ? r
			     : error_set(EPROTO, "the client sent something else than its streams");
	for (int i = 0; i < LAUNCH_RECORDER; i++)
		fds[i] = fd_take(&message.fds[i]);
	return 0;
}

static int launch(struct init *init)
{
	const struct launch *launch = &init->page->launch;
	AUTO_MESSAGE struct message message = {0};
	int r = expect(init, BOX_LAUNCH, &message);

	if (r < 0 || (r = take_from_client(init, message.fds)) < 0)
		return r;
	init->group.capped = launch->capped;
	if (sched_setaffinity(init->program, sizeof launch->cpus, &launch->cpus) < 0)
		return error_errno("cannot pin the program");
	if ((message.fds[LAUNCH_PAPERS] >= 0 &&
	     (r = scratch_put_papers(init->scratch, &message.fds[LAUNCH_PAPERS])) < 0) ||
	    (r = relays_start(&init->relays, init->page, message.fds)) < 0 ||
	    (launch->worker.setup_ns && (r = referee_open(init, &message.fds[LAUNCH_CALLS])) < 0) ||
	    (r = recording_begin(init, message.fds)) < 0 || (r = patrol_begin(init)) < 0)
		return r;
	return release_program(init, message.fds);
}

static void note(struct init *init, int result)
{
	if (result >= 0)
		return;
	page_fail(init->page, result);
	patrol_end(init, ENDING_FAILED);
}

/* Its last holder frees it, which can take seconds, so a tenant's never passes through stintd. */
static int give_scratch_to_client(const struct init *init)
{
	const int r = init->client >= 0 && init->page->launch.return_scratch
			      ? channel_send(init->client, BOX_DONE, NULL, 0, &init->scratch, 1)
			      : 0;

	return r == -EPIPE ? 0 : r;
}

_Noreturn void init_main(const struct blueprint *blueprint, const struct group *lodging,
			 struct page *page, int channel)
{
	struct init init = {
		.blueprint = *blueprint,
		.page = page,
		.relays.news = -1,
		.referee = {.ring = -1, .answered = -1},
		.channel = channel,
		.client = -1,
		.link = -1,
		.listener = -1,
		.children = -1,
		.timer = -1,
		.scratch = -1,
		.own_io = -1,
		.recorder = -1,
		.counters = COUNTERS_NONE,
	};
	struct message population;
	int r;

	memset(init.group.fds, -1, sizeof init.group.fds);
	if ((r = detach(&init, lodging)) >= 0 && (r = begin_sandbox(&init)) >= 0 &&
	    (r = populate(&init, &population)) >= 0 && (r = launch(&init)) >= 0)
		r = patrol(&init);
	note(&init, r);
	referee_close(&init);
	note(&init, members_kill(&init));
	if (r >= 0) {
		figures_gather(&init);
		note(&init, patrol_drain(&init));
		note(&init, recording_finish(&init));
		note(&init, give_scratch_to_client(&init));
	}
	if (channel_send(init.channel, BOX_DONE, NULL, 0,
			 (int[DONE_FDS]){
				 page->launch.return_scratch && init.client < 0 ? init.scratch : -1,
				 page->network.namespace, page->frame.namespace},
			 r >= 0 ? DONE_FDS : 0) < 0)
		group_remove(&init.group);
	/* The exit frees the scratch space, which can take seconds. */
	members_stand_down(&init);
	_exit(EXIT_SUCCESS);
}
