/* Values that tasks wait for. */
#include <search.h>

#include "lib/join/join.h"
#include "lib/task/task.h"

static int compare_keys(const void *a, const void *b)
{
	return strcmp(((const stint_future *)a)->key, ((const stint_future *)b)->key);
}

int future_get(struct crew *crew, const char *key, stint_future **ret)
{
	stint_future *future = malloc(sizeof *future), **known = &future;
	AUTO_FREE char *copy = key ? strdup(key) : NULL;

	if (future)
		*future = (stint_future){.key = copy, .crew = crew};
	if (!future || (key && (!copy || !(known = tsearch(future, &crew->keyed, compare_keys))))) {
		free(future);
		return error_no_memory();
	}
	*ret = *known;
	if (*known != future) {
		free(future);
		return 0;
	}
	future->key = pointer_take(&copy);
	SLIST_INSERT_HEAD(&crew->futures, future, made);
	return 1;
}

static void wake_waiters(stint_future *future)
{
	while (!LIST_EMPTY(&future->waiters))
		task_wake(LIST_FIRST(&future->waiters));
}

static int join_latest(const stint_future *future, const void *bytes, size_t size,
		       struct stint_value *ret)
{
	/* The lock is held, so the rule must be kept from any call that takes it. */
	stint_task *task = pointer_take(&task_current);
	int r = join_values(future->join, future->join_data, &future->latest->value, bytes, size,
			    ret);

	task_current = task;
	return r;
}

int future_offer(stint_future *future, const void *bytes, size_t size)
{
	AUTO_FREE struct future_version *version = calloc(1, sizeof *version);
	int r;

	if (future->error)
		return future_failure(future);
	if (!version)
		return error_no_memory();
	r = future->latest ? join_latest(future, bytes, size, &version->value)
			   : stint_value_set(&version->value, bytes, size);
	if (r <= 0)
		return r;
	version->older = future->latest;
	future->latest = pointer_take(&version);
	wake_waiters(future);
	return 1;
}

void future_fail(stint_future *future, int error)
{
	future->error = error;
	future->message = strdup(error_message());
	wake_waiters(future);
}

int future_failure(const stint_future *future)
{
	error_format("%s", future->message ?: "out of memory");
	return future->error;
}

int future_check(const stint_future *future, const stint_task *user)
{
	if (!future || future->crew != user->crew)
		return error_set(EINVAL,
				 "the future is NULL, or of another call of stint_tasks_run");
	return 0;
}

static void future_free(stint_future *future)
{
	while (future->latest) {
		struct future_version *version = future->latest;

		future->latest = version->older;
		free(version->value.data);
		free(version);
	}
	if (future->producer) {
		free(future->producer->returned.data);
		free(future->producer->name);
		free(future->producer->id);
	}
	free(future->producer);
	free(future->message);
	free(future->key);
	free(future);
}

static void leave_alone(void *future)
{
	(void)future;
}

void futures_free(struct crew *crew)
{
	stint_future *future;

	tdestroy(crew->keyed, leave_alone);
	while ((future = SLIST_FIRST(&crew->futures))) {
		SLIST_REMOVE_HEAD(&crew->futures, made);
		future_free(future);
	}
}

int stint_future_new(stint_task *task, const char *key, stint_join *join, void *join_data,
		     stint_future **ret)
{
	int r = ret ? task_enter(task) : error_set(EINVAL, "there is nowhere to put the future");

	if (r < 0)
		return r;
	r = future_get(task->crew, key, ret);
	if (r >= 0 && !(*ret)->join) {
		(*ret)->join = join;
		(*ret)->join_data = join_data;
	}
	return crew_leave(task->crew, r);
}

int stint_future_set(stint_task *task, stint_future *future, const void *bytes, size_t size)
{
	int r = bytes || size == 0 ? task_enter(task)
				   : error_set(EINVAL, "the value has %zu bytes at NULL", size);

	if (r < 0)
		return r;
	return crew_leave(task->crew,
			  future_check(future, task) ?: future_offer(future, bytes, size));
}
