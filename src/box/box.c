#include "box/box.h"

#include <sys/mman.h>
#include <sys/pidfd.h>
#include <sys/wait.h>

#include "base/strv.h"
#include "base/syscalls.h"
#include "box/init.h"
#include "box/recorder.h"
#include "sandbox/sandbox.h"

/* Each try has a chance of (live boxes / BPF slots) to collide. */
#define CLAIM_TRIES 64

int yard_open(struct yard *yard)
{
	int r = cgroups_open(&yard->cgroups), watching;

	/* Without BPF, each init holds the limits alone, and the reports say so. */
	if (r >= 0 && (watching = watch_open(&yard->watch)) < 0)
		error_keep(&yard->no_watch, watching);
	return r;
}

void yard_close(struct yard *yard)
{
	watch_close(pointer_take(&yard->watch));
	cgroups_close(pointer_take(&yard->cgroups));
}

void yard_drop_networks(struct yard *yard)
{
	yard->recycles = false;
	while (yard->used_count > 0)
		close(yard->used_networks[--yard->used_count].namespace);
}

/* A network belongs to its user namespace, so a box that has one of its own can use no other's. */
static int offer_network(struct box *box, const struct blueprint *blueprint)
{
	struct yard *yard = box->yard;
	struct page *page = box->page;

	page->recycles = yard->recycles && blueprint->view.sandboxed && !blueprint->view.net &&
			 identity_is_privileged(&blueprint->identity);
	page->network = page->recycles && yard->used_count > 0
				? yard->used_networks[--yard->used_count]
				: (struct network){.namespace = -1};
	return page->network.namespace;
}

static void take_back_network(struct box *box, int *namespace)
{
	struct yard *yard = box->yard;

	if (*namespace >= 0 && yard->recycles && yard->used_count < LENGTH(yard->used_networks))
		yard->used_networks[yard->used_count++] =
			(struct network){fd_take(namespace), box->page->network.marks};
}

static void remove_group(struct box *box)
{
	/* What cannot be removed now is left for the next supervisor's sweep. */
	group_remove(&box->group);
	if (box->slot)
		watch_release(box->yard->watch, pointer_take(&box->slot));
}

static void reap(pid_t *process)
{
	if (*process > 0)
		TEMP_FAILURE_RETRY(waitpid(*process, NULL, 0));
	*process = 0;
}

static void tear_down(struct box *box);

static void on_exit_of_one(void *data)
{
	struct box *box = data;

	loop_remove(box->yard->loop, &box->exit);
	fd_close(&box->exit.fd);
	reap(box->init > 0 ? &box->init : &box->recorder);
	tear_down(box);
}

/* Waits in the loop for init, and then for the recorder. */
static void tear_down(struct box *box)
{
	while (box->init > 0 || box->recorder > 0) {
		pid_t *next = box->init > 0 ? &box->init : &box->recorder;

		if (next == &box->recorder)
			kill(box->recorder, SIGKILL);
		box->exit = (struct source){pidfd_open(*next, 0), on_exit_of_one, box};
		if (box->exit.fd >= 0 && loop_add(box->yard->loop, &box->exit, EPOLLIN) >= 0)
			return;
		fd_close(&box->exit.fd);
		reap(next);
	}
	remove_group(box);
	if (box->page != MAP_FAILED)
		munmap(box->page, sizeof *box->page);
	box->yard->box_count--;
	box->yard->dying_count--;
	free(box);
}

void box_discard(struct box *box)
{
	if (!box)
		return;
	loop_remove(box->yard->loop, &box->channel);
	fd_close(&box->channel.fd);
	fd_close(&box->scratch);
	fd_close(&box->frame.namespace);
	if (box->empty)
		remove_group(box);
	/* Its tenant may have stopped it. */
	if (box->of_tenant)
		box_kill(box);
	box->yard->dying_count++;
	tear_down(box);
}

static int start_init(struct box *box, const struct blueprint *blueprint, const struct frame *frame,
		      const cpu_set_t *cpus)
{
	const struct group *lodging = box->yard->lodging;
	const int cgroup = lodging ? group_clone_fd(lodging) : -1;
	AUTO_CLOSE int offered __attribute__((unused)) = offer_network(box, blueprint);
	AUTO_CLOSE int theirs = -1;
	int r = channel_pair(&box->channel.fd, &theirs);
	sigset_t all, before;

	if (r < 0)
		return r;
	box->page->framed =
		frame && blueprint->view.sandboxed && identity_is_privileged(&blueprint->identity);
	box->page->frame = box->page->framed ? *frame : FRAME_NONE;
	sigfillset(&all);
	sigprocmask(SIG_SETMASK, &all, &before);
	if (blueprint->view.sandboxed)
		r = sandbox_fork(&blueprint->identity, cgroup);
	else if ((r = fork_with(blueprint_has_pids(blueprint) ? CLONE_NEWPID : 0, cgroup)) < 0)
		r = error_errno("cannot start the box's init");
	if (r == 0)
		init_main(blueprint, lodging, box->page, theirs);
	/* A kernel that saves power would leave it waiting behind this process. */
	if (r > 0 && CPU_COUNT(cpus) > 0)
		sched_setaffinity(r, sizeof *cpus, cpus);
	sigprocmask(SIG_SETMASK, &before, NULL);
	if (r < 0)
		return r;
	box->init = r;
	/* An init that was stopped must not hold up the daemon. */
	if (box->of_tenant && fcntl(box->channel.fd, F_SETFL, O_NONBLOCK) < 0)
		return error_errno("cannot set up the channel to init");
	if (madvise(box->page, sizeof *box->page, MADV_DONTFORK) < 0)
		return error_errno("cannot keep the box's memory from other boxes");
	return loop_add(box->yard->loop, &box->channel, EPOLLIN);
}

int box_new(struct yard *yard, const struct blueprint *blueprint, const struct frame *frame,
	    const cpu_set_t *cpus, struct box **ret)
{
	struct box *box = malloc(sizeof *box);
	int r;

	if (!box)
		return error_no_memory();
	*box = (struct box){.yard = yard,
			    .channel.fd = -1,
			    .exit.fd = -1,
			    .scratch = -1,
			    .frame = FRAME_NONE,
			    .of_tenant = blueprint->visit.active};
	memset(box->group.fds, -1, sizeof box->group.fds);
	yard->box_count++;
	box->page = mmap(NULL, sizeof *box->page, PROT_READ | PROT_WRITE,
			 MAP_SHARED | MAP_ANONYMOUS | MAP_NORESERVE, -1, 0);
	r = box->page == MAP_FAILED ? error_errno("cannot map memory for a box")
				    : start_init(box, blueprint, frame, cpus);
	if (r < 0)
		box_discard(box);
	else
		*ret = box;
	return r;
}

static int make_group(struct box *box)
{
	struct yard *yard = box->yard;
	int r = 0;

	for (int tries = 0; tries < CLAIM_TRIES; tries++) {
		r = group_create(yard->cgroups, &box->group);
		if (r < 0 || !yard->watch || !box->group.id)
			return r;
		r = watch_claim(yard->watch, box->group.id, &box->slot);
		if (r != -EEXIST)
			return r;
		group_remove(&box->group);
	}
	return r;
}

/* An init that has failed has gone, and box_collect will say why. */
static int tell(struct box *box, enum box_message type, const void *body, size_t size,
		const int *fds, size_t fd_count)
{
	int r = channel_send(box->channel.fd, type, body, size, fds, fd_count);

	return r == -EPIPE ? 0 : r;
}

int box_populate(struct box *box, const struct terms *terms, const struct buffer *filter,
		 const cpu_set_t *cpus, const cpu_set_t *nodes)
{
	struct cgroups *cgroups = box->yard->cgroups;
	int r = make_group(box);

	if (r < 0 || (r = group_place(cgroups, &box->group, cpus, nodes)) < 0)
		return r;
	box->page->terms = *terms;
	box->page->group = box->group;
	box->page->first_cpus = *cpus;
	box->page->slot = box->slot;
	r = tell(box, BOX_POPULATE, filter->data, filter->size, box->group.fds, GROUP_FDS);
	/* Each later init inherits, and must close, all that this process holds. */
	group_hand_over(&box->group);
	/* While init goes on. Only stint's own code runs in the cgroup before the launch. */
	return r < 0 ? r : group_limit(cgroups, &box->group, &terms->limits);
}

static char *copy_text(char **room, const char *text)
{
	char *copy = *room;

	*room = stpcpy(copy, text) + 1;
	return copy;
}

static char **copy_list(char ***pointers, char **room, const char *const *list)
{
	char **copy = *pointers;

	FOR_EACH_STRING (text, list)
		*(*pointers)++ = copy_text(room, *text);
	*(*pointers)++ = NULL;
	return copy;
}

void box_list_fds(const struct request *request, int fds[LAUNCH_FDS])
{
	memcpy(fds, request->streams, sizeof request->streams);
	fds[LAUNCH_DIRECTORY] = request->spec.no_sandbox ? request->directory : -1;
	fds[LAUNCH_CAPTURE] = request->capture ? *request->capture : -1;
	fds[LAUNCH_TRACE] = request->trace;
	fds[LAUNCH_PROFILE] = request->profile;
	for (int i = 0; i < PAPERS; i++)
		fds[LAUNCH_PAPERS + i] = request->papers ? request->papers[i] : -1;
	memcpy(&fds[LAUNCH_CALLS], request->calls, sizeof request->calls);
	fds[LAUNCH_RECORDER] = -1;
	fds[LAUNCH_CLIENT] = request->connection;
}

int box_launch(struct box *box, const struct launch *launch, const char *path,
	       const struct request *request)
{
	struct page *page = box->page;
	/* It fits: in a request, each string has a length beside it that is a pointer's size. */
	char **pointers = (char **)page->text;
	char *room = (char *)(pointers + strv_length(request->command) +
			      strv_length(request->environment) + 2);
	AUTO_CLOSE int recorder = -1;
	int fds[LAUNCH_FDS];
	int r = group_place(box->yard->cgroups, &box->group, &launch->cpus, &launch->nodes);

	if (r >= 0 && (request->spec.trace || request->spec.profile))
		r = recorder =
			recorder_start(box->yard->lodging, launch->confined ? &launch->cpus : NULL,
				       &box->recorder);
	if (r < 0)
		return r;
	box_list_fds(request, fds);
	fds[LAUNCH_RECORDER] = recorder;
	page->launch = *launch;
	page->launch.enter_directory = fds[LAUNCH_DIRECTORY] >= 0;
	page->launch.capped = box->group.capped;
	page->launch.path = copy_text(&room, path);
	page->launch.argv = copy_list(&pointers, &room, request->command);
	page->launch.environment = copy_list(&pointers, &room, request->environment);
	return tell(box, BOX_LAUNCH, NULL, 0, fds, LENGTH(fds));
}

void box_cancel(struct box *box)
{
	if (tell(box, BOX_CANCEL, NULL, 0, NULL, 0) < 0)
		group_kill(&box->group);
}

void box_signal(struct box *box, int number)
{
	tell(box, BOX_SIGNAL, &number, sizeof number, NULL, 0);
}

void box_ask_to_yield(struct box *box)
{
	tell(box, BOX_YIELD, NULL, 0, NULL, 0);
}

/* Init is this process's child, and so keeps its pid until it is reaped. */
void box_kill(struct box *box)
{
	if (box->init > 0)
		kill(box->init, SIGKILL);
}

int box_collect(struct box *box)
{
	AUTO_MESSAGE struct message message = {0};
	int r = channel_receive(box->channel.fd, &message);

	if (r >= 0 && message.type == BOX_SUSPENDED)
		return 1;
	if (r >= 0)
		box->scratch = fd_take(&message.fds[DONE_SCRATCH]);
	box->empty = r >= 0 && !box->page->error;
	if (box->empty) {
		take_back_network(box, &message.fds[DONE_NETWORK]);
		box->frame = box->page->frame;
		box->frame.namespace = fd_take(&message.fds[DONE_FRAME]);
	}
	/* No one may hear of the end while the program still runs. */
	if (r == -EPIPE && !box->of_tenant) {
		reap(&box->init);
		remove_group(box);
	}
	if (r == -EPIPE)
		r = error_set(ECHILD, "the box's init was killed");
	return box->page->error ? error_set(-box->page->error, "%s", box->page->message) : r;
}
