/* Calls that do not wait. A thread for each worker makes them, since a call is timed by whoever
 * waits. */
#include <sys/eventfd.h>

#include "base/error.h"
#include "lib/invoke/invoker.h"
#include "lib/sized.h"
#include "lib/thread.h"

struct stint_pending {
	stint_invoker *invoker; /* not used once it has ended */
	pid_t starter;
	TAILQ_ENTRY(stint_pending) link;
	_Atomic enum {
		QUEUED,
		RUNNING,
		ENDED,
		TAKEN
	} stage;
	int ended;              /* an eventfd */
	pthread_mutex_t ending; /* held from the last stage until that has been told */

	struct stint_invocation invocation;
	struct errand errand;
	void *input;
	char name[CALL_NAME_MAX];

	int error;
	char *message;
	struct stint_result result;
};

/* Under the lock. The pending call may be freed as soon as `ending` is let go of. */
static void end(stint_pending *pending, int error)
{
	pending->error = error;
	pending->message = error < 0 ? strdup(error_message()) : NULL;
	pthread_cond_broadcast(&pending->invoker->pending_ended);
	pthread_mutex_lock(&pending->ending);
	pending->stage = ENDED;
	eventfd_write(pending->ended, 1);
	pthread_mutex_unlock(&pending->ending);
}

static void dequeue(stint_pending *pending)
{
	TAILQ_REMOVE(&pending->invoker->queue, pending, link);
	pending->invoker->queued--;
}

static void *drive(void *data)
{
	stint_invoker *invoker = data;

	pthread_mutex_lock(&invoker->lock);
	while (!invoker->closing) {
		stint_pending *pending = TAILQ_FIRST(&invoker->queue);
		int r;

		if (!pending) {
			pthread_cond_wait(&invoker->pending_queued, &invoker->lock);
			continue;
		}
		dequeue(pending);
		pending->stage = RUNNING;
		invoker->idle_drivers--;
		pthread_mutex_unlock(&invoker->lock);
		r = errand_run(invoker, &pending->errand, &pending->result);
		pthread_mutex_lock(&invoker->lock);
		invoker->idle_drivers++;
		end(pending, r);
	}
	pthread_mutex_unlock(&invoker->lock);
	return NULL;
}

/* Under the lock. */
static int hire_driver(stint_invoker *invoker)
{
	const size_t most = MAX(invoker->seat_count, MAX(invoker->options.workers, 1));
	int r;

	if (invoker->idle_drivers > invoker->queued || invoker->driver_count == most)
		return 0;
	if (!invoker->drivers && !(invoker->drivers = calloc(most, sizeof *invoker->drivers)))
		return error_no_memory();
	r = thread_start(&invoker->drivers[invoker->driver_count], drive, invoker);
	if (r < 0)
		return r;
	invoker->driver_count++;
	invoker->idle_drivers++;
	return 0;
}

static void destroy(stint_pending *pending)
{
	pthread_mutex_lock(&pending->ending);
	pthread_mutex_unlock(&pending->ending);
	stint_result_release(&pending->result);
	fd_close(&pending->ended);
	free(pending->message);
	free(pending->input);
	free(pending);
}

static int keep_arguments(stint_invoker *invoker, stint_pending *pending)
{
	struct stint_invocation *invocation = &pending->invocation;
	bool shared;

	invocation->name = memcpy(pending->name, invocation->name, strlen(invocation->name) + 1);
	pthread_mutex_lock(&invoker->lock);
	shared = shared_locate(&invoker->buffers, invocation->input, invocation->input_size,
			       &(struct span){0});
	pthread_mutex_unlock(&invoker->lock);
	/* One that is too large is refused before it is read. */
	if (shared || invocation->input_size == 0 || invocation->input_size > STINT_DATA_MAX)
		return 0;
	pending->input = malloc(invocation->input_size);
	if (!pending->input)
		return error_no_memory();
	pages_prepare(pending->input, invocation->input_size);
	invocation->input = memcpy(pending->input, invocation->input, invocation->input_size);
	return 0;
}

static int enqueue(stint_invoker *invoker, stint_pending *pending)
{
	int r;

	pthread_mutex_lock(&invoker->lock);
	r = hire_driver(invoker);
	if (r >= 0) {
		TAILQ_INSERT_TAIL(&invoker->queue, pending, link);
		invoker->queued++;
		pthread_cond_signal(&invoker->pending_queued);
	}
	pthread_mutex_unlock(&invoker->lock);
	return r;
}

int stint_invoke_start(stint_invoker *invoker, const struct stint_invocation *invocation,
		       stint_pending **ret)
{
	stint_pending *pending;
	int r = invoker_check(invoker);

	if (r < 0)
		return r;
	pending = calloc(1, sizeof *pending);
	if (!pending)
		return error_no_memory();
	pending->invoker = invoker;
	pending->starter = getpid();
	pthread_mutex_init(&pending->ending, NULL);
	pending->errand.invocation = &pending->invocation;
	pending->ended = eventfd(0, EFD_CLOEXEC);
	r = pending->ended < 0 ? error_errno("cannot make an eventfd")
			       : errand_import(invocation, &pending->invocation);
	if (r < 0 || (r = keep_arguments(invoker, pending)) < 0 ||
	    (r = enqueue(invoker, pending)) < 0)
		destroy(pending);
	else
		*ret = pending;
	return r;
}

int stint_pending_fd(stint_pending *pending)
{
	return pending->ended;
}

int stint_pending_wait(stint_pending *pending, uint64_t timeout_ns, struct stint_result *result)
{
	int r = sized_check_output(result, stint_result);

	if (r >= 0 && pending->starter != getpid())
		r = error_set(ECHILD,
			      "the call belongs to the process that this one was forked from");
	if (r < 0 || (r = connection_await(pending->ended, timeout_ns)) < 0)
		return r;
	if (pending->error < 0)
		return error_set(-pending->error, "%s", pending->message ?: "out of memory");
	if (atomic_exchange(&pending->stage, TAKEN) == TAKEN)
		return error_set(EALREADY, "the call's result has been taken");
	*result = pending->result;
	result_init(&pending->result);
	return 0;
}

/* Under the lock. */
static void cancel_queued(stint_pending *pending)
{
	dequeue(pending);
	result_init(&pending->result);
	end(pending,
	    MIN(result_decide(&pending->result, STINT_CANCELLED, "cancelled by the caller"), 0));
}

static void abandon(stint_pending *pending)
{
	stint_invoker *invoker = pending->invoker;

	pthread_mutex_lock(&invoker->lock);
	if (pending->stage == QUEUED)
		cancel_queued(pending);
	errand_abandon(invoker, &pending->errand);
	while (pending->stage < ENDED)
		pthread_cond_wait(&invoker->pending_ended, &invoker->lock);
	pthread_mutex_unlock(&invoker->lock);
}

void stint_pending_free(stint_pending *pending)
{
	/* In a fork the struct may be half written, so it is left as it is. */
	if (!pending || pending->starter != getpid())
		return;
	if (pending->stage < ENDED)
		abandon(pending);
	destroy(pending);
}

void pendings_close(stint_invoker *invoker)
{
	pthread_mutex_lock(&invoker->lock);
	invoker->closing = true;
	while (!TAILQ_EMPTY(&invoker->queue))
		cancel_queued(TAILQ_FIRST(&invoker->queue));
	for (size_t i = 0; i < invoker->seat_count; i++)
		seat_doom(&invoker->seats[i]);
	pthread_cond_broadcast(&invoker->pending_queued);
	pthread_cond_broadcast(&invoker->seat_freed);
	pthread_mutex_unlock(&invoker->lock);
	for (size_t i = 0; i < invoker->driver_count; i++)
		pthread_join(invoker->drivers[i], NULL);
	free(invoker->drivers);
}
