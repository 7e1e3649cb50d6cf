/* SPDX-License-Identifier: MIT */
/* Work that unfolds as it runs: tasks that take turns, and wait for each other. See stint_task(3).
 */
#ifndef STINT_TASK_H
#define STINT_TASK_H

#include <stint/invoke.h>
#include <stint/join.h>
#include <stint/run.h>

#ifdef __cplusplus
extern "C" {
#endif

/* Both last until stint_tasks_run returns. Only a task's own function may use its handle. */
typedef struct stint_task stint_task;
typedef struct stint_future stint_future;

/* Fails by returning a negative errno. The thread's last error is then the message. */
typedef int stint_task_function(stint_task *task, void *data);

struct stint_tasks_options {
	size_t size;
	uint32_t active; /* how many tasks may run at once; 0 means 1 */
	uint32_t boxes;  /* of stint_await_run at once; 0 means 128, or one for each CPU if more */
	bool keep_going; /* a failure reaches only the tasks that await the failed one */
	size_t stack_bytes; /* of each task; 0 for the default of a thread */
	void (*log)(const char *line, void *data);
	void *log_data;
};

/* Runs task 1 and all that it spawns. Returns 0, or the first failure. The options may be NULL. */
STINT_API int stint_tasks_run(const struct stint_tasks_options *options,
			      stint_task_function *function, void *data);

/* The name and `ret` may be NULL. The data must outlive the new task. */
STINT_API int stint_task_spawn(stint_task *task, const char *name, stint_task_function *function,
			       void *data, stint_future **ret);

/* Returns 1 if it spawned a task, or 0 if the key's future has a task or a value already. */
STINT_API int stint_task_spawn_once(stint_task *task, const char *key,
				    stint_task_function *function, void *data, stint_future **ret);

/* Such as "1.2.3": the third task that the second task of task 1 spawned. */
STINT_API const char *stint_task_id(stint_task *task);

/* Copies the value that the task's future gets if the task succeeds. */
STINT_API int stint_task_return(stint_task *task, const void *bytes, size_t size);

/* Fails the task now, and returns the error, which is a negative errno. */
STINT_API int stint_task_fail(stint_task *task, int error, const char *format, ...)
	__attribute__((format(printf, 3, 4)));

/* -ECANCELED once a failure has cancelled the task, else 0. */
STINT_API int stint_task_check(stint_task *task);

/* Gives the log a line that starts with the task's id and name. */
STINT_API void stint_task_log(stint_task *task, const char *format, ...)
	__attribute__((format(printf, 2, 3)));

/* Returns 1 with a new future, or 0 with the one that has this key. Key and rule may be NULL. */
STINT_API int stint_future_new(stint_task *task, const char *key, stint_join *join, void *join_data,
			       stint_future **ret);

/* Copies a first value, or joins a later one. Returns 1 if the future's value changed, else 0. */
STINT_API int stint_future_set(stint_task *task, stint_future *future, const void *bytes,
			       size_t size);

/*
 * The calls below yield the turn while they wait. Each may give -ECANCELED, and does so only when
 * the task's descendants have ended. -EDEADLK goes to the oldest task when none can go on.
 */

/* Gives the future's value, or its task's failure. Either pointer may be NULL. */
STINT_API int stint_await(stint_task *task, stint_future *future, const void **ret_bytes,
			  size_t *ret_size);

/* Until every task that this one spawned has ended, and theirs, whether well or not. */
STINT_API int stint_await_children(stint_task *task);

/* Until the descriptor is readable. */
STINT_API int stint_await_fd(stint_task *task, int fd);

/* As stint_wait and stint_pending_wait. They free the job or the call, whatever they return. */
STINT_API int stint_await_job(stint_task *task, stint_job *job, struct stint_report *report);
STINT_API int stint_await_call(stint_task *task, stint_pending *pending,
			       struct stint_result *result);

/* Waits for a place among the options' boxes; then stint_start and stint_await_job. */
STINT_API int stint_await_run(stint_task *task, stint_supervisor *supervisor,
			      const char *const command[], const struct stint_spec *spec,
			      struct stint_report *report);

#ifdef __cplusplus
}
#endif

#endif
