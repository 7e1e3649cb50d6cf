/* Watching a program until it ends or meets a limit. */
#include <poll.h>
#include <signal.h>
#include <sys/eventfd.h>
#include <sys/signalfd.h>
#include <sys/timerfd.h>

#include "base/clock.h"
#include "box/denials.h"
#include "box/init.h"

/* The shortest waits: for the exec, and between readings of the CPU time without and with BPF. */
#define EXEC_STEP (200 * STINT_USEC)
#define CPU_STEP (250 * STINT_USEC)
#define CPU_STEP_WITH_BPF STINT_MSEC
/* Init ends a run that is this far past its CPU limit, in case BPF has missed it. */
#define CPU_MARGIN_WITH_BPF (50 * STINT_MSEC)
#define FIRST_SAMPLE (10 * STINT_MSEC)
#define LONGEST_SAMPLE (100 * STINT_MSEC)
/* For a reader to take what is left, once the run's time is over. */
#define READER_GRACE (100 * STINT_MSEC)

static enum ending ending_of(enum watch_end end, enum ending otherwise)
{
	return end == WATCH_TIME       ? ENDING_TIME
	       : end == WATCH_CPU_TIME ? ENDING_CPU_TIME
				       : otherwise;
}

void patrol_end(struct init *init, enum ending ending)
{
	struct outcome *outcome = &init->page->outcome;
	enum watch_end why = ending == ENDING_EXITED     ? WATCH_EXITED
			     : ending == ENDING_TIME     ? WATCH_TIME
			     : ending == ENDING_CPU_TIME ? WATCH_CPU_TIME
							 : WATCH_STOPPED;

	if (outcome->ending != ENDING_NONE)
		return;
	outcome->ended_ns = clock_now();
	outcome->ending =
		init->page->slot ? ending_of(watch_end(init->page->slot, why), ending) : ending;
}

static uint64_t started_ns(const struct page *page)
{
	return page->slot ? watch_started_ns(page->slot) : page->exec_ns;
}

static uint64_t wall_deadline(const struct page *page)
{
	return page->launch.time_ns ? started_ns(page) + page->launch.time_ns : NEVER;
}

/* The earliest instant at which the CPU time can be used up; 0 if it is. */
static uint64_t cpu_deadline(const struct init *init, uint64_t now)
{
	const struct page *page = init->page;
	int64_t used, limit = (int64_t)page->launch.cpu_time_ns;
	uint64_t left;

	if (!limit)
		return NEVER;
	used = MAX(group_cpu_ns(&init->group) - init->setup_cpu_ns, 0);
	if (used >= limit + (page->slot ? (int64_t)CPU_MARGIN_WITH_BPF : 0))
		return 0;
	left = (uint64_t)MAX(limit - used, 0) / (uint64_t)CPU_COUNT(&page->launch.cpus);
	return now + MAX(left, page->slot ? CPU_STEP_WITH_BPF : CPU_STEP);
}

int patrol_set_timer(const struct init *init, uint64_t at)
{
	const struct itimerspec setting = {.it_value = clock_timespec(at == NEVER ? 0 : at)};

	if (timerfd_settime(init->timer, TFD_TIMER_ABSTIME, &setting, NULL) < 0)
		return error_errno("cannot set init's timer");
	return 0;
}

/* No limit can be met sooner after an exec that is still to come. */
static uint64_t first_look(const struct init *init, uint64_t now)
{
	const struct launch *launch = &init->page->launch;
	uint64_t cpu = launch->cpu_time_ns / (uint64_t)CPU_COUNT(&launch->cpus);
	uint64_t wait =
		MIN(MIN(launch->time_ns ?: NEVER, launch->cpu_time_ns ? cpu : NEVER), FIRST_SAMPLE);

	return now + MAX(wait, EXEC_STEP);
}

static int on_timer(struct init *init)
{
	struct page *page = init->page;
	uint64_t now = clock_now(), wall, cpu = 0;
	enum ending ending = page->slot
				     ? ending_of(watch_end(page->slot, WATCH_RUNNING), ENDING_NONE)
				     : ENDING_NONE;

	if (!started_ns(page))
		return patrol_set_timer(init, first_look(init, now));
	wall = wall_deadline(page);
	if (ending == ENDING_NONE && now >= wall)
		ending = ENDING_TIME;
	if (ending == ENDING_NONE && (cpu = cpu_deadline(init, now)) == 0)
		ending = ENDING_CPU_TIME;
	if (ending != ENDING_NONE) {
		patrol_end(init, ending);
		return 0;
	}
	/* A sample must not be in the way of the deadline. */
	if (now >= init->sample_at && wall - now > STINT_MSEC)
		figures_sample(init);
	if (now >= init->sample_at) {
		init->sample_interval = MIN(init->sample_interval * 5 / 4, LONGEST_SAMPLE);
		init->sample_at = now + init->sample_interval;
	}
	return patrol_set_timer(init, MIN(MIN(wall, cpu), init->sample_at));
}

/* A timer is exact on a CPU that is busy with the program, and only if init then runs first. */
void patrol_preempt(struct init *init, const cpu_set_t *cpus)
{
	const struct identity *identity = &init->blueprint.identity;

	identity_empower(identity, POWER_SCHEDULE);
	init->real_time = sched_setscheduler(0, SCHED_FIFO | SCHED_RESET_ON_FORK,
					     &(struct sched_param){.sched_priority = 1}) == 0;
	if (identity_empower(identity, POWER_NONE) < 0)
		_exit(EXIT_FAILURE);
	if (init->real_time)
		sched_setaffinity(0, sizeof *cpus, cpus);
}

int patrol_begin(struct init *init)
{
	const struct launch *launch = &init->page->launch;
	uint64_t now;

	if (launch->time_ns || launch->cpu_time_ns)
		patrol_preempt(init, &launch->cpus);
	init->setup_cpu_ns = group_cpu_ns(&init->group);
	if (launch->cpu_time_ns && init->setup_cpu_ns < 0)
		return error_set(EIO, "cannot read the box's CPU time");
	if (init->page->slot)
		watch_arm(init->page->slot, launch->time_ns, launch->cpu_time_ns, &launch->cpus);
	if (init->referee.control)
		return referee_on_timer(init);
	now = clock_now();
	init->sample_interval = FIRST_SAMPLE;
	init->sample_at = now + FIRST_SAMPLE;
	return patrol_set_timer(init, first_look(init, now));
}

static int on_children(struct init *init)
{
	struct signalfd_siginfo signal;
	int r;

	if (read(init->children, &signal, sizeof signal) < 0 && errno != EAGAIN)
		return error_errno("cannot read a signal");
	r = members_reap(init);
	if (!init->program)
		patrol_end(init, ENDING_EXITED);
	return MIN(r, 0);
}

static void pass_on_signal(const struct init *init, const struct message *message)
{
	int number;

	if (message->type != BOX_SIGNAL || message->body.size != sizeof number)
		return;
	memcpy(&number, message->body.data, sizeof number);
	/* The group's id is not used again while its leader is there to be reaped. */
	if (init->program > 1 && !init->blueprint.share_session)
		kill(-init->program, number);
}

/* Gives 1 if the run is no longer wanted. */
static int hear_supervisor(struct init *init)
{
	AUTO_MESSAGE struct message message = {0};
	int r = channel_receive(init->channel, &message);

	if (r == -EPIPE)
		fd_close(&init->channel);
	if (r < 0)
		return r == -EPIPE ? 1 : r;
	if (message.type == BOX_YIELD)
		referee_on_yield(init);
	pass_on_signal(init, &message);
	return message.type == BOX_CANCEL;
}

/* A client cancels by shutting its connection down. */
static int on_client(struct init *init)
{
	AUTO_MESSAGE struct message message = {0};

	if (channel_receive(init->client, &message) < 0)
		patrol_end(init, ENDING_CANCELLED);
	pass_on_signal(init, &message);
	return 0;
}

static int on_supervisor(struct init *init)
{
	int r = hear_supervisor(init);

	if (r > 0)
		patrol_end(init, ENDING_CANCELLED);
	return r;
}

static int on_denial(struct init *init)
{
	int r = denials_answer(init->listener, &init->filter, init->page);

	if (r > 0)
		patrol_end(init, ENDING_SYSCALL);
	return r;
}

static int on_memory(struct init *init)
{
	if (group_oom(&init->group) != GROUP_OOM_NONE)
		patrol_end(init, ENDING_MEMORY);
	return 0;
}

static int on_relays(struct init *init)
{
	eventfd_t count;

	eventfd_read(init->relays.news, &count);
	if (init->relays.exceeded || init->page->error)
		patrol_end(init, init->page->error ? ENDING_FAILED : ENDING_OUTPUT);
	return 0;
}

int patrol(struct init *init)
{
	int (*const handlers[])(struct init *) = {
		on_children,     init->referee.control ? referee_on_timer : on_timer,
		on_memory,       on_relays,
		on_denial,       on_supervisor,
		on_client,       referee_on_ring,
		referee_on_ready};
	struct pollfd events[LENGTH(handlers)] = {
		{init->children, POLLIN, 0},         {init->timer, POLLIN, 0},
		group_oom_poll(&init->group),        {init->relays.news, POLLIN, 0},
		{init->listener, POLLIN, 0},         {init->channel, POLLIN, 0},
		{init->client, POLLIN, 0},           {init->referee.ring, POLLIN, 0},
		{init->referee.answered, POLLIN, 0},
	};
	const enum ending *ending = &init->page->outcome.ending;
	int r = 0;

	while (r >= 0 && *ending == ENDING_NONE) {
		events[LENGTH(events) - 1].fd = init->referee.answered;
		if (TEMP_FAILURE_RETRY(poll(events, LENGTH(events), -1)) < 0)
			return error_errno("cannot watch the box");
		for (size_t i = 0; r >= 0 && *ending == ENDING_NONE && i < LENGTH(events); i++)
			/* A listener hangs up when its last process is ending, and stays so. */
			if (events[i].revents == POLLHUP && handlers[i] == on_denial)
				events[i].fd = -1;
			else if (events[i].revents)
				r = handlers[i](init);
	}
	return MIN(r, 0);
}

int patrol_drain(struct init *init)
{
	struct pollfd events[] = {{init->relays.news, POLLIN, 0}, {init->channel, POLLIN, 0}};
	struct outcome *outcome = &init->page->outcome;
	uint64_t deadline = outcome->ending == ENDING_CANCELLED || init->referee.control
				    ? 0
				    : wall_deadline(init->page);
	struct timespec storage;

	deadline = MAX(deadline, clock_now() + READER_GRACE);
	if (init->relays.running > 0 && eventfd_write(init->relays.finished, 1) < 0)
		return error_errno("cannot finish the output");
	while (init->relays.running > 0) {
		int r = ppoll(
			events, LENGTH(events),
			clock_timeout(init->relays.running_to_files ? NEVER : deadline, &storage),
			NULL);

		if (r < 0 && errno != EINTR)
			return error_errno("cannot wait for the output");
		if (r == 0) {
			outcome->output_unread = !init->referee.control;
			break;
		}
		if (events[0].revents)
			on_relays(init);
		if (events[1].revents && hear_supervisor(init) != 0) {
			outcome->ending = ENDING_CANCELLED;
			deadline = 0;
			events[1].fd = -1;
		}
	}
	outcome->output_exceeded = init->relays.exceeded;
	outcome->may_want_to_write |= init->relays.saw_read_only;
	return 0;
}
