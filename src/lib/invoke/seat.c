/* The pool: seats, their workers, and the spares that replace those. */
#include "base/clock.h"
#include "base/error.h"
#include "lib/invoke/invoker.h"

/* A caller that the scheduler keeps putting back on a worker's core moves at most this often. */
#define MOVE_INTERVAL STINT_MSEC

int seat_start_worker(const stint_invoker *invoker, const struct seat *seat, bool aside,
		      struct remote **ret)
{
	const struct worker_order order = {seat->id, (uint32_t)invoker->seat_count, aside};
	int r = command_check_unchanged(invoker);

	if (r < 0 || (r = remote_start(invoker->supervisor, &invoker->request, order, ret)) < 0)
		return r;
	/* It has none of the objects that were unloaded before it. */
	(*ret)->unloads_seen = invoker->unload_count;
	return 0;
}

/* With NULL, the spare takes over. Gives whether the seat has a worker then. */
static bool install(stint_invoker *invoker, struct seat *seat, struct remote *fresh)
{
	pthread_mutex_lock(&invoker->lock);
	if (seat->active)
		keeper_take(invoker, seat->active);
	seat->active = fresh ?: pointer_take(&seat->spare);
	if (seat->doomed)
		seat_doom(seat);
	pthread_mutex_unlock(&invoker->lock);
	seat->ready = false;
	return seat->active;
}

static int await_active(stint_invoker *invoker, struct seat *seat)
{
	int r = remote_await_ready(seat->active);

	seat->active->spent = r < 0;
	seat->ready = r >= 0;
	if (r < 0)
		return r;
	pthread_mutex_lock(&invoker->lock);
	seat->cpus = seat->active->control->cpus;
	CPU_ZERO(&invoker->taken);
	for (size_t i = 0; i < invoker->seat_count; i++)
		CPU_OR(&invoker->taken, &invoker->taken, &invoker->seats[i].cpus);
	seat->taken = invoker->taken;
	pthread_mutex_unlock(&invoker->lock);
	return 0;
}

static int start_in_place(stint_invoker *invoker, struct seat *seat)
{
	struct remote *fresh;
	int r = seat_start_worker(invoker, seat, false, &fresh);

	if (r >= 0)
		install(invoker, seat, fresh);
	return r;
}

/* Without a spare, the next is ordered at once, to be ready by the next call. */
static void replace(stint_invoker *invoker, struct seat *seat)
{
	if (!install(invoker, seat, NULL))
		start_in_place(invoker, seat);
}

static bool is_gone(const struct remote *remote)
{
	return remote->spent || remote->control->ended;
}

int seat_fill(stint_invoker *invoker, struct seat *seat)
{
	int r;

	if (seat->active && is_gone(seat->active))
		replace(invoker, seat);
	if (seat->active &&
	    (seat->ready || (await_active(invoker, seat) >= 0 && !is_gone(seat->active))))
		return 0;
	/* A spare can fail for mere want of room, so a worker in its own place has the last word.
	 */
	r = seat->doomed ? error_set(ECANCELED, "cancelled") : start_in_place(invoker, seat);
	return r < 0 ? r : await_active(invoker, seat);
}

struct seat *seat_take(stint_invoker *invoker, struct errand *errand)
{
	while (!errand->abandoned && !invoker->closing) {
		for (struct seat *seat = invoker->seats;
		     seat < invoker->seats + invoker->seat_count; seat++) {
			if (seat->busy)
				continue;
			if (seat->doomed && seat->active)
				seat->active->spent = true;
			atomic_store_explicit(&seat->doomed, false, memory_order_relaxed);
			seat->busy = true;
			seat->taken = invoker->taken;
			return errand->seat = seat;
		}
		pthread_cond_wait(&invoker->seat_freed, &invoker->lock);
	}
	/* The wake-up may have been meant for another. */
	pthread_cond_signal(&invoker->seat_freed);
	return NULL;
}

void seat_leave(stint_invoker *invoker, struct errand *errand)
{
	struct seat *seat = errand->seat;

	if (seat->active && seat->active->spent && seat->ready) {
		/* It was the call that was told to end, and not the worker that comes next. */
		pthread_mutex_lock(&invoker->lock);
		seat->doomed = false;
		pthread_mutex_unlock(&invoker->lock);
		replace(invoker, seat);
	}
	pthread_mutex_lock(&invoker->lock);
	seat->busy = false;
	errand->seat = NULL;
	pthread_cond_signal(&invoker->seat_freed);
	pthread_mutex_unlock(&invoker->lock);
}

void seat_doom(struct seat *seat)
{
	seat->doomed = true;
	if (seat->active)
		stint_cancel(seat->active->job);
}

/* A scheduler that sees two threads wake each other keeps them on one CPU, where neither can spin.
 */
static void move_off(const cpu_set_t *taken)
{
	cpu_set_t own, others;

	if (sched_getaffinity(0, sizeof own, &own) < 0)
		return;
	CPU_AND(&others, &own, taken);
	CPU_XOR(&others, &others, &own);
	if (CPU_COUNT(&others) > 0 && sched_setaffinity(0, sizeof others, &others) == 0)
		sched_setaffinity(0, sizeof own, &own);
}

bool seat_may_spin(struct seat *seat)
{
	uint64_t now, before = seat->together_ns;

	if (!CPU_ISSET(sched_getcpu(), &seat->taken))
		return true;
	/* Moving costs more than a call that comes alone would gain. */
	now = seat->together_ns = clock_now();
	if (now - before > CALL_SPIN_NS || now - seat->moved_ns < MOVE_INTERVAL)
		return false;
	seat->moved_ns = now;
	move_off(&seat->taken);
	return !CPU_ISSET(sched_getcpu(), &seat->taken);
}

/* No call runs yet, so each spare may set up on its seat's own core. */
static int start_spares(stint_invoker *invoker)
{
	struct seat *end = invoker->seats + invoker->seat_count;
	int r = 0;

	for (struct seat *seat = invoker->seats; r >= 0 && seat < end; seat++)
		r = seat_start_worker(invoker, seat, false, &seat->spare);
	for (struct seat *seat = invoker->seats; r >= 0 && seat < end; seat++)
		r = remote_await_ready(seat->spare);
	return r < 0 ? error_wrap(r, "cannot start a spare worker (no_spare does without)") : 0;
}

int seats_open(stint_invoker *invoker)
{
	const size_t count = invoker->options.workers ?: 1;
	int r = 0;

	invoker->seats = calloc(count, sizeof *invoker->seats);
	if (!invoker->seats)
		return error_no_memory();
	invoker->seat_count = count;
	for (struct seat *seat = invoker->seats; r >= 0 && seat < invoker->seats + count; seat++) {
		arc4random_buf(&seat->id, sizeof seat->id);
		seat->id |= 1;
		r = seat_start_worker(invoker, seat, false, &seat->active);
	}
	for (struct seat *seat = invoker->seats; r >= 0 && seat < invoker->seats + count; seat++)
		r = await_active(invoker, seat);
	return r < 0 || invoker->options.no_spare ? r : start_spares(invoker);
}

static void for_each_worker(stint_invoker *invoker, void (*act)(struct remote *))
{
	for (struct seat *seat = invoker->seats; seat < invoker->seats + invoker->seat_count;
	     seat++) {
		if (seat->active)
			act(seat->active);
		if (seat->spare)
			act(seat->spare);
	}
}

static void cancel(struct remote *remote)
{
	stint_cancel(remote->job);
}

void seats_close(stint_invoker *invoker)
{
	for_each_worker(invoker, cancel);
	for_each_worker(invoker, remote_bury);
	free(invoker->seats);
}
