/* A thread that frees ended workers and orders spares, so that the next call waits for neither. */
#include "base/clock.h"
#include "lib/invoke/invoker.h"
#include "lib/thread.h"

/* The call that follows a timeout has the machine first. */
#define HEAD_START STINT_MSEC

/* A seat that gets no spare starts its next worker itself, and so learns the cause. */
static void order_spare(stint_invoker *invoker, struct seat *seat)
{
	struct remote *spare = NULL;

	pthread_mutex_unlock(&invoker->lock);
	seat_start_worker(invoker, seat, true, &spare);
	pthread_mutex_lock(&invoker->lock);
	seat->spare = spare;
}

static void do_chores(stint_invoker *invoker)
{
	struct remote *ended;

	for (struct seat *seat = invoker->seats; seat < invoker->seats + invoker->seat_count;
	     seat++)
		if (!seat->spare && !invoker->options.no_spare && !invoker->closing)
			order_spare(invoker, seat);
	while ((ended = SLIST_FIRST(&invoker->ended))) {
		SLIST_REMOVE_HEAD(&invoker->ended, link);
		pthread_mutex_unlock(&invoker->lock);
		remote_bury(ended);
		pthread_mutex_lock(&invoker->lock);
		if (invoker->chores)
			return;
	}
}

static void *keep(void *data)
{
	stint_invoker *invoker = data;

	pthread_mutex_lock(&invoker->lock);
	while (!invoker->closing || !SLIST_EMPTY(&invoker->ended)) {
		struct timespec later;

		while (!invoker->chores && !invoker->closing)
			pthread_cond_wait(&invoker->chores_changed, &invoker->lock);
		later = clock_timespec(clock_now() + HEAD_START);
		while (!invoker->closing &&
		       pthread_cond_clockwait(&invoker->chores_changed, &invoker->lock,
					      CLOCK_MONOTONIC, &later) == 0)
			;
		invoker->chores = false;
		do_chores(invoker);
	}
	pthread_mutex_unlock(&invoker->lock);
	return NULL;
}

int keeper_open(stint_invoker *invoker)
{
	int r = thread_start(&invoker->keeper, keep, invoker);

	invoker->has_keeper = r >= 0;
	return r;
}

void keeper_take(stint_invoker *invoker, struct remote *ended)
{
	remote_dismiss(ended);
	SLIST_INSERT_HEAD(&invoker->ended, ended, link);
	invoker->chores = true;
	pthread_cond_signal(&invoker->chores_changed);
}

void keeper_close(stint_invoker *invoker)
{
	if (!invoker->has_keeper)
		return;
	pthread_mutex_lock(&invoker->lock);
	invoker->closing = true;
	pthread_cond_signal(&invoker->chores_changed);
	pthread_mutex_unlock(&invoker->lock);
	pthread_join(invoker->keeper, NULL);
}
