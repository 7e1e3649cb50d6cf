/* Holding a worker's calls to their deadlines. model/calls.h has the protocol. */
#include <fcntl.h>
#include <sys/eventfd.h>
#include <sys/mman.h>

#include "base/clock.h"
#include "box/init.h"

/* If calls change faster than init can look, it looks again after this. */
#define LOOKS_MAX 4
#define LOOK_AGAIN (50 * STINT_USEC)

/* What asking takes anyway, with its wake-ups. */
#define ASKING_TIME (30 * STINT_USEC)

/* How long a worker may keep a core for which others wait, with no call. */
#define IDLE_MAX STINT_SEC

int referee_open(struct init *init, int fds[CALL_FDS])
{
	struct referee *referee = &init->referee;
	void *control = mmap(NULL, sizeof *referee->control, PROT_READ | PROT_WRITE, MAP_SHARED,
			     fds[CALL_FD_CONTROL], 0);
	void *mailbox = mmap(NULL, sizeof *referee->mailbox, PROT_READ, MAP_SHARED,
			     fds[CALL_FD_MAILBOX], 0);
	const int answered = fcntl(fds[CALL_FD_ANSWERED], F_DUPFD_CLOEXEC, 0);

	if (control == MAP_FAILED || mailbox == MAP_FAILED || answered < 0)
		return error_errno("cannot share memory with the worker's caller");
	*referee = (struct referee){
		.control = control,
		.mailbox = mailbox,
		.ring = fd_take(&fds[CALL_FD_RING]),
		.notice = fd_take(&fds[CALL_FD_NOTICE]),
		.answered = answered,
		.setup_deadline = clock_now() + init->page->launch.worker.setup_ns,
	};
	return 0;
}

static int notify(const struct referee *referee)
{
	return eventfd_write(referee->notice, 1) < 0 ? error_errno("cannot wake the caller") : 0;
}

int referee_on_ready(struct init *init)
{
	const struct launch *launch = &init->page->launch;
	struct referee *referee = &init->referee;
	int r = CPU_EQUAL(&launch->cpus, &launch->worker.cpus)
			? 0
			: members_move(init, &launch->worker.cpus);

	fd_close(&referee->answered);
	if (r < 0 || (r = patrol_set_timer(init, NEVER)) < 0)
		return r;
	patrol_preempt(init, &launch->worker.cpus);
	referee->control->cpus = launch->worker.cpus;
	referee->control->armed = NEVER;
	referee->control->ready = true;
	return notify(referee);
}

/* The caller may be in the refuge too, and an ordinary task would preempt it on arrival. */
static void give_way(pid_t pid)
{
	sched_setscheduler(pid, SCHED_BATCH | SCHED_RESET_ON_FORK, &(struct sched_param){0});
}

/* Freeing the worker's memory and its box can take long, and its successor has the core. */
static void step_aside(struct init *init)
{
	const cpu_set_t *refuge = &init->page->launch.worker.refuge;

	if (CPU_COUNT(refuge) == 0)
		return;
	if (init->program) {
		give_way(init->program);
		members_move(init, refuge);
	}
	members_stand_down(init);
	give_way(0);
	sched_setaffinity(0, sizeof *refuge, refuge);
}

/* No successor needs the core meanwhile, and the worker dies sooner where its caches are. */
static int empty_box(struct init *init)
{
	int r = members_kill(init);

	init->referee.control->emptied = r >= 0;
	return r;
}

static int expire(struct init *init)
{
	int r = members_doom(init);

	patrol_end(init, ENDING_TIME);
	if (r < 0 || (r = notify(&init->referee)) < 0)
		return r;
	if (init->referee.control->awaits_empty &&
	    ((r = empty_box(init)) < 0 || (r = notify(&init->referee)) < 0))
		return r;
	step_aside(init);
	return 0;
}

/* A call gets back the time that its caller lost while asking. The worker can claim no more. */
static uint64_t fair_deadline(const struct referee *referee, uint64_t deadline, uint64_t now)
{
	const uint64_t asking = referee->control->asking_ns, asked = referee->control->asked_ns;
	const uint64_t begun = referee->mailbox->begun_ns;
	const uint64_t start = MIN(asked >= asking ? asked : now, begun >= asking ? begun : NEVER);

	return start > asking + ASKING_TIME ? deadline + (start - asking) : deadline;
}

/* Gives 1 if it has ended the worker. */
static int decide(struct init *init, uint64_t state)
{
	const struct referee *referee = &init->referee;
	const uint32_t number = (uint32_t)(state >> 32);
	const bool answered = referee->mailbox->answered == number;
	int r;

	if (!atomic_compare_exchange_strong(
		    &referee->control->state, &state,
		    call_state(number, answered ? PHASE_FINISHED : PHASE_EXPIRED)))
		return 0;
	r = answered ? notify(referee) : expire(init);
	return r < 0 ? r : !answered;
}

/* The timer stays set for a call that has ended, since the next one's deadline is likely later. */
static int watch_calls(struct init *init)
{
	struct control *control = init->referee.control;
	uint64_t at;

	for (int looks = 0;; looks++) {
		const uint64_t state = control->state, now = clock_now();
		const bool running = (uint32_t)state == PHASE_RUNNING;
		uint64_t deadline = control->deadline;
		int r = 0;

		/* Looking again no sooner than this, init lets a caller on its own CPU go on. */
		if (running && deadline <= now &&
		    fair_deadline(&init->referee, deadline, now) > now)
			deadline = MAX(fair_deadline(&init->referee, deadline, now),
				       now + LOOK_AGAIN / 2);
		if (running && deadline <= now)
			r = decide(init, state);
		if (r != 0)
			return MIN(r, 0);
		at = looks == LOOKS_MAX ? now + LOOK_AGAIN : deadline <= now ? NEVER : deadline;
		control->armed = at;
		/* A call that began meanwhile may have relied on the earlier value. */
		if (looks == LOOKS_MAX || control->state == state || control->deadline >= at)
			return patrol_set_timer(init, at);
	}
}

int referee_on_timer(struct init *init)
{
	const struct referee *referee = &init->referee;

	if (referee->answered < 0)
		return watch_calls(init);
	if (clock_now() >= referee->setup_deadline)
		patrol_end(init, ENDING_TIME);
	return patrol_set_timer(init, referee->setup_deadline);
}

static int take_sample(struct init *init, uint32_t wanted)
{
	struct control *control = init->referee.control;

	control->sched.measured = false;
	if (init->page->slot)
		watch_peek(init->page->slot, &control->sched);
	control->cpu_ns = group_cpu_ns(&init->group);
	control->samples_taken = wanted;
	return notify(&init->referee);
}

int referee_on_ring(struct init *init)
{
	const struct control *control = init->referee.control;
	eventfd_t count;
	uint32_t wanted;
	int r = 0;

	eventfd_read(init->referee.ring, &count);
	wanted = control->samples_wanted;
	if (wanted != control->samples_taken)
		r = take_sample(init, wanted);
	return r < 0 ? r : referee_on_timer(init);
}

/* The caller is told first, and the end comes at the next request, so that it cuts no call short.
 */
void referee_on_yield(struct init *init)
{
	struct referee *referee = &init->referee;
	const uint64_t state = referee->control ? referee->control->state : 0, now = clock_now();

	if (!referee->control || referee->answered >= 0)
		return;
	if (!referee->idle_since || state != referee->idle_state ||
	    (uint32_t)state == PHASE_RUNNING) {
		referee->idle_state = state;
		referee->idle_since = now;
	} else if (now - referee->idle_since >= IDLE_MAX &&
		   atomic_exchange(&referee->control->ended, true)) {
		patrol_end(init, ENDING_CANCELLED);
	}
}

void referee_close(struct init *init)
{
	if (init->referee.control)
		init->referee.control->ended = true;
}
