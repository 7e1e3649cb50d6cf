/* Making and freeing an invoker. */
#include "lib/invoke/invoker.h"

#include <fcntl.h>
#include <sys/mman.h>

#include "base/error.h"
#include "lib/sized.h"

#define WORKERS_MAX 1024
#define DEFAULT_UNTIMED (60 * STINT_SEC)

int invoker_check(const stint_invoker *invoker)
{
	if (!invoker)
		return error_set(EINVAL, "the invoker is NULL");
	return invoker->owned
		       ? 0
		       : error_set(
				 ECHILD,
				 "the invoker belongs to the process that this one was forked from");
}

static int import_options(const struct stint_invoker_options *theirs,
			  struct stint_invoker_options *ret)
{
	int r = theirs ? sized_check_input(theirs, stint_invoker_options) : 0;

	if (r < 0)
		return r;
	*ret = theirs ? *theirs : (struct stint_invoker_options){0};
	if (ret->kind > STINT_WORKER_NONE || ret->workers > WORKERS_MAX)
		return error_set(EINVAL, "the kind of worker is unknown, or there are more than %d",
				 WORKERS_MAX);
	if ((ret->kind == STINT_WORKER_COMMAND) != (ret->command && ret->command[0]))
		return error_set(EINVAL, "a command and STINT_WORKER_COMMAND go together");
	return 0;
}

static int check_spec(const struct stint_spec *spec, const struct stint_invoker_options *options)
{
	const uint32_t workers = options->workers ?: 1;
	if (spec->cpu_time_ns || spec->expect || spec->checker || spec->interactor ||
	    (spec->collect && spec->collect[0]))
		return error_set(
			EINVAL,
			"cpu_time_ns, collect and the judging fields are for commands, and not for workers");
	/* Each would wait for ever for what another holds. */
	if (workers > 1 && (spec->gpu || spec->cpuset || spec->cores == STINT_CORES_ALL))
		return error_set(
			EINVAL,
			"each worker holds its GPU and its cores alone, so gpu, cpuset and all cores suit only one");
	return 0;
}

static int open_workers(stint_invoker *invoker, const stint_supervisor *supervisor,
			const struct stint_spec *theirs)
{
	struct stint_spec spec;
	int r = supervisor ? spec_import(theirs, &spec)
			   : error_set(EINVAL, "the supervisor is NULL");

	if (r < 0 || (r = check_spec(&spec, &invoker->options)) < 0)
		return r;
	invoker->untimed_ns = spec.time_ns ?: DEFAULT_UNTIMED;
	memcpy(invoker->supervisor_name, supervisor->name, sizeof supervisor->name);
	/* A copy, so that closing the supervisor first gives errors and no more. */
	invoker->supervisor = fcntl(supervisor->channel, F_DUPFD_CLOEXEC, STREAMS);
	if (invoker->supervisor < 0)
		return error_errno("cannot keep the supervisor's channel");
	r = command_pack(invoker, &spec);
	if (r >= 0)
		r = channel_pair(&invoker->tenancy, &invoker->request.fds[REQUEST_TENANCY]);
	return r < 0 || (r = seats_open(invoker)) < 0 ? r : keeper_open(invoker);
}

int stint_invoker_new_with(stint_supervisor *supervisor, const struct stint_spec *spec,
			   const struct stint_invoker_options *options, stint_invoker **ret)
{
	stint_invoker *invoker = mmap(NULL, sizeof *invoker, PROT_READ | PROT_WRITE,
				      MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
	int r;

	if (invoker == MAP_FAILED)
		return error_no_memory();
	invoker->owned = true;
	invoker->supervisor = invoker->tenancy = -1;
	pthread_mutex_init(&invoker->lock, NULL);
	pthread_cond_init(&invoker->seat_freed, NULL);
	pthread_cond_init(&invoker->pending_queued, NULL);
	pthread_cond_init(&invoker->pending_ended, NULL);
	pthread_cond_init(&invoker->chores_changed, NULL);
	TAILQ_INIT(&invoker->queue);
	r = madvise(invoker, sizeof *invoker, MADV_WIPEONFORK) < 0
		    ? error_errno("cannot keep the invoker from forks")
		    : import_options(options, &invoker->options);
	if (r >= 0)
		r = invoker->options.kind == STINT_WORKER_NONE
			    ? local_set_up()
			    : open_workers(invoker, supervisor, spec);
	if (r < 0)
		stint_invoker_free(invoker);
	else
		*ret = invoker;
	return r;
}

int stint_invoker_new(stint_supervisor *supervisor, const struct stint_spec *spec,
		      stint_invoker **ret)
{
	return stint_invoker_new_with(supervisor, spec, NULL, ret);
}

void stint_invoker_free(stint_invoker *invoker)
{
	if (!invoker)
		return;
	if (invoker->owned) {
		/* A fork may hold a copy. */
		if (invoker->tenancy >= 0)
			shutdown(invoker->tenancy, SHUT_WR);
		fd_close(&invoker->tenancy);
		pendings_close(invoker);
		keeper_close(invoker);
		seats_close(invoker);
		callees_free(invoker);
		shared_clear(&invoker->buffers);
		message_free(&invoker->request);
		fd_close(&invoker->supervisor);
		free(invoker->program);
	}
	munmap(invoker, sizeof *invoker);
}

int stint_invoker_kill(stint_invoker *invoker)
{
	int r = invoker_check(invoker);

	if (r < 0)
		return r;
	if (invoker->seat_count == 0)
		return error_set(ENOTSUP, "calls in the caller's process cannot be stopped");
	pthread_mutex_lock(&invoker->lock);
	for (size_t i = 0; i < invoker->seat_count; i++)
		seat_doom(&invoker->seats[i]);
	pthread_mutex_unlock(&invoker->lock);
	return 0;
}

int stint_shared_new(stint_invoker *invoker, size_t size, bool writable, void **ret)
{
	int r = invoker_check(invoker);

	if (r < 0)
		return r;
	pthread_mutex_lock(&invoker->lock);
	r = shared_add(&invoker->buffers, size, writable, ret);
	pthread_mutex_unlock(&invoker->lock);
	return r;
}

void stint_shared_free(stint_invoker *invoker, void *buffer)
{
	if (!buffer || invoker_check(invoker) < 0)
		return;
	pthread_mutex_lock(&invoker->lock);
	shared_remove(&invoker->buffers, buffer);
	pthread_mutex_unlock(&invoker->lock);
}
