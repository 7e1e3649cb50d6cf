/*
 * What the files behind stint/task.h share. A task that has started has a thread, so that its
 * function may use thread-local state and another language's runtime. One lock covers a crew.
 */
#pragma once

#include <pthread.h>
#include <semaphore.h>
#include <stint/task.h>
#include <sys/queue.h>

#include "base/buffer.h"
#include "base/error.h"

/* A value that a join has replaced stays, since a task may still point at it. */
struct future_version {
	struct future_version *older;
	struct stint_value value;
};

struct stint_future {
	char *key; /* or NULL */
	struct crew *crew;
	SLIST_ENTRY(stint_future) made;
	stint_task *producer; /* or NULL */
	stint_join *join;
	void *join_data;

	struct future_version *latest;
	int error;
	char *message;
	LIST_HEAD(, stint_task) waiters;
};

enum task_state {
	TASK_READY,
	TASK_ACTIVE,
	TASK_AWAITS_FUTURE,
	TASK_AWAITS_CHILDREN,
	TASK_AWAITS_FD,
	TASK_AWAITS_PLACE,
	TASK_ENDED,
};

struct stint_task {
	struct crew *crew;
	stint_task_function *function;
	void *data;
	stint_future *future; /* which owns the task */
	struct stint_value returned;

	uint64_t birth; /* lower is older */
	stint_task *parent;
	uint64_t ordinal, spawned;
	char *name, *id; /* the id is spelt when it is first asked for */

	TAILQ_ENTRY(stint_task) living;
	LIST_HEAD(, stint_task) children; /* those that live, or have a descendant that does */
	LIST_ENTRY(stint_task) sibling;

	enum task_state state;
	bool started, deadlocked;
	stint_future *awaited;
	LIST_ENTRY(stint_task) waiter;
	TAILQ_ENTRY(stint_task) applicant;
	stint_job *job; /* to cancel while the task waits for it */
	sem_t turn;
	stint_task *next_to_wake;
};

/* The tasks of one call of stint_tasks_run. */
struct crew {
	pthread_mutex_t lock;
	pid_t process;
	struct stint_tasks_options options;
	SLIST_HEAD(, stint_future) futures;
	void *keyed; /* a tsearch tree of futures */

	uint64_t births;
	TAILQ_HEAD(, stint_task) living; /* the oldest first */
	struct buffer ready;             /* a heap of tasks, with room for all that live */
	size_t living_count, active_count, fd_waiter_count;
	size_t box_count;
	TAILQ_HEAD(, stint_task) applicants; /* for a place among the boxes */

	struct kept_error failure;
	bool cancelled;

	int events, ended; /* an epoll instance, and an eventfd in it */
	pthread_attr_t thread_attributes;
	size_t thread_count;
	bool has_retiree;
	pthread_t retiree; /* the last thread to finish. Each joins the one before it. */
};

/* turns.c. Under the lock, unless they take it. */

/* NULL outside a task's function, and inside a join rule. */
extern _Thread_local stint_task *task_current;

/* Takes the lock if this is the calling thread's task. */
int task_enter(stint_task *task);
/* Hands out the free turns, drops the lock, and gives the result back. */
int crew_leave(struct crew *crew, int result);

/* Makes the future's producer, ready to start. The parent is NULL for task 1. */
int task_add(stint_future *future, stint_task *parent, const char *name,
	     stint_task_function *function, void *data);
void task_wake(stint_task *task);
/* Yields the turn in that state. Drops the lock meanwhile. */
void task_sleep(stint_task *task, enum task_state state);
/* With the current message. Cancels the crew, unless it keeps going. */
void task_fail(stint_task *task, int error);

/* queue.c */

int ready_make_room(struct crew *crew);
void ready_push(struct crew *crew, stint_task *task);
/* The oldest, or NULL. */
stint_task *ready_pop(struct crew *crew);

/* future.c. Under the lock. */

/* As stint_future_new. */
int future_get(struct crew *crew, const char *key, stint_future **ret);
/* As stint_future_set. */
int future_offer(stint_future *future, const void *bytes, size_t size);
/* With the current message. */
void future_fail(stint_future *future, int error);
/* Sets the message of one that has failed, and gives its error. */
int future_failure(const stint_future *future);
int future_check(const stint_future *future, const stint_task *user);
void futures_free(struct crew *crew);

/* await.c */

/* Under the lock. -ECANCELED for a cancelled task, once its descendants have ended; else 0. */
int task_unwind(stint_task *task);

/* names.c */

/* "1.2.3 (name)", for a message. */
struct task_label {
	char text[128];
};
struct task_label task_label(const stint_task *task);

/* Sets the message for the task that is told of a deadlock, and gives -EDEADLK. */
int task_describe_deadlock(const stint_task *oldest);
