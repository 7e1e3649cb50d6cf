/* What the tests of tasks share. A check may fail only in the test's thread, so tasks take notes.
 */
#pragma once

#include <pthread.h>
#include <stint/task.h>

#include "support/support.h"

#define TASKS(...)                                                                                 \
	(&(struct stint_tasks_options){.size = sizeof(struct stint_tasks_options), __VA_ARGS__})

static char notes[16 * KIB];

static inline PRINTF_LIKE(1, 2) void note(const char *pattern, ...)
{
	static pthread_mutex_t lock = PTHREAD_MUTEX_INITIALIZER;
	char *text;
	va_list arguments;

	va_start(arguments, pattern);
	if (vasprintf(&text, pattern, arguments) < 0)
		abort();
	va_end(arguments);
	pthread_mutex_lock(&lock);
	snprintf(strchr(notes, '\0'), sizeof notes - strlen(notes), "%s; ", text);
	pthread_mutex_unlock(&lock);
	free(text);
}

/* Notes the task's id and the name of the error, and gives the result back. */
static inline int noted(stint_task *task, int result)
{
	note("%s %s", stint_task_id(task), result < 0 ? strerrorname_np(-result) : "ok");
	return result;
}

/* Gives the notes, and then the run's error if it has one. */
static inline const char *story(const struct stint_tasks_options *options,
				stint_task_function *first, void *data)
{
	int r;

	notes[0] = '\0';
	r = stint_tasks_run(options, first, data);
	return r < 0 ? format("%s%s: %s", notes, strerrorname_np(-r), stint_last_error()) : notes;
}

static inline stint_future *future_at(stint_task *task, const char *key)
{
	stint_future *future = NULL;

	stint_future_new(task, key, NULL, NULL, &future);
	return future;
}

static inline int await_key(stint_task *task, void *key)
{
	return noted(task, stint_await(task, future_at(task, key), NULL, NULL));
}

static inline int set_key(stint_task *task, void *key)
{
	return noted(task, stint_future_set(task, future_at(task, key), NULL, 0));
}

static inline int break_down(stint_task *task, void *unused)
{
	(void)unused;
	return stint_task_fail(task, -EDOM, "it broke");
}

/* A task to spawn. A list of them ends with a NULL function. */
struct step {
	stint_task_function *function;
	const void *data;
	const char *key;
};

#define STEPS(...) ((struct step[]){__VA_ARGS__, {0}})

static inline int spawn_steps(stint_task *task, void *steps)
{
	int r = 0;

	for (const struct step *step = steps; r >= 0 && step->function; step++)
		r = (step->key ? stint_task_spawn_once : stint_task_spawn)(
			task, step->key, step->function, (void *)step->data, NULL);
	return r;
}

static inline int await_steps(stint_task *task, void *steps)
{
	spawn_steps(task, steps);
	return noted(task, stint_await_children(task));
}
