stint_task(3)

# NAME

stint_tasks_run, stint_task_spawn, stint_task_spawn_once, stint_task_id,
stint_task_return, stint_task_fail, stint_task_check, stint_task_log,
stint_future_new, stint_future_set, stint_await, stint_await_children,
stint_await_fd, stint_await_job, stint_await_call, stint_await_run - run tasks
that wait for each other

# SYNOPSIS

```
#include <stint.h>

typedef int stint_task_function(stint_task *task, void *data);

int stint_tasks_run(const struct stint_tasks_options *options,
                    stint_task_function *function, void *data);

int stint_task_spawn(stint_task *task, const char *name,
                     stint_task_function *function, void *data,
                     stint_future **ret);
int stint_task_spawn_once(stint_task *task, const char *key,
                          stint_task_function *function, void *data,
                          stint_future **ret);
const char *stint_task_id(stint_task *task);
int stint_task_return(stint_task *task, const void *bytes, size_t size);
int stint_task_fail(stint_task *task, int error,
                    const char *format, ...);
int stint_task_check(stint_task *task);
void stint_task_log(stint_task *task, const char *format, ...);

int stint_future_new(stint_task *task, const char *key,
                     stint_join *join, void *join_data,
                     stint_future **ret);
int stint_future_set(stint_task *task, stint_future *future,
                     const void *bytes, size_t size);

int stint_await(stint_task *task, stint_future *future,
                const void **ret_bytes, size_t *ret_size);
int stint_await_children(stint_task *task);
int stint_await_fd(stint_task *task, int fd);
int stint_await_job(stint_task *task, stint_job *job,
                    struct stint_report *report);
int stint_await_call(stint_task *task, stint_pending *pending,
                     struct stint_result *result);
int stint_await_run(stint_task *task, stint_supervisor *supervisor,
                    const char *const command[],
                    const struct stint_spec *spec,
                    struct stint_report *report);
```

# DESCRIPTION

A task is a function that may start boxes, spawn tasks and await futures. It
keeps its turn until it waits or returns. The turn then goes to the oldest task
that is ready: the one that was spawned first. With one turn, the default,
tasks need no locks.

*stint_tasks_run*() runs _function_ as task 1, and returns when it and all that
it spawned have ended. Tasks, futures and values last until then. _options_ may
be NULL:

_active_
	How many tasks may have a turn at once. The default is 1.

_boxes_
	How many boxes *stint_await_run*() has at once. The default is 128, or the
	number of CPUs if that is more.

_keep_going_
	A failure reaches only the tasks that await the failed one.

_stack_bytes_
	Each task's stack. The default is that of a thread.

_log_, _log_data_
	A function that gets a line when a task starts or ends, and for each
	*stint_task_log*(). A line is "1.2 (name): text", with control characters
	escaped. It is called in the task's turn.

## Tasks

*stint_task_spawn*() adds a task, and gives its future unless _ret_ is NULL. It
does not yield. _name_ may be NULL. _data_ must outlive the new task, so a task
that lends its local variables calls *stint_await_children*() before it returns.

*stint_task_id*() gives the task's id: "1.2.3" is the third task that the second
task of task 1 spawned. Messages keep only the end of a very deep id.

*stint_task_return*() copies the value that the future gets if the task
succeeds. Without it the value is empty.

## Futures

*stint_task_spawn_once*() memoises by key, so that equal work runs once. It spawns
a task only if the key's future has neither a task nor a value, and gives that
future either way.

*stint_future_new*() gives the future of a key, or a new one for a NULL key. Its
rule is the first _join_ that is not NULL; see *stint_join*(3).

*stint_future_set*() copies a future's first value, and wakes its waiters. A later
value, or the one that the future's task returns, is joined with it by the rule.
Bytes that *stint_await*() gave earlier stay as they were.

## Waiting

*stint_await*() waits for a future's value, and gives the latest, aligned for any
type. *stint_await_children*() waits until all the task's descendants have ended,
well or not. Neither yields if it need not wait.

*stint_await_fd*() waits until a descriptor is readable. For a timer, use
*timerfd_create*(2); for an answer from another thread, *eventfd*(2).

*stint_await_job*() and *stint_await_call*() are *stint_wait*(3) and
*stint_pending_wait*(3), and free the job or the call whatever they return.
*stint_await_run*() is *stint_run*(3). A box's bad verdict is not a failure until
a task makes it one.

Boxes that are awaited run side by side. *stint_await_run*() makes one that has a
time limit _patient_ (see *stint_spec*(3)), so that it waits for a core rather than
use up its limit on a shared one. Start timed boxes that must run together, such as a
server and its client, with *stint_start*(3).

Any other call keeps the turn. With one turn, no task runs or starts a box during a
measurement by *stint_run*(3) or *stint_invoke*(3), though boxes that were started
earlier go on.

## Failures

A task fails by returning a negative *errno* value, with the thread's
*stint_last_error*(3) as its message. *stint_task_fail*() fails it at once, with
_error_ and a message, and returns _error_. The message gains the task's id and
name.

The first failure is kept, and cancels all tasks. Those that have not started
never do. Awaited boxes and calls are ended, and a task's *stint_run*(3) gives the
verdict *STINT_CANCELLED*; a *stint_invoke*(3) runs to its own limit. Each wait and spawn then gives
*-ECANCELED*, as does *stint_task_check*(), which is for long computations. These
calls and *stint_task_fail*() first let the task's descendants end, so it is safe
to return at once.

With _keep_going_ nothing is cancelled. *stint_await*() gives the failure to each
task that awaits the failed one, which may handle it or return it.

## Deadlocks

When every task waits, and none for a box, a call or a descriptor, the oldest
gets *-EDEADLK* at once. The message names the cycle that holds it up, or the
futures that no task is left to set:

```
task 1: deadlock: 1.2 (link) -> 1.3 (compile) -> 1.2 (link)
```

The task may return the error, or break the cycle by setting a future. The
others are still waiting, so one that has lent them its local variables gives up
with *stint_task_fail*(), unless _keep_going_ is set.

# RETURN VALUE

*stint_tasks_run*() returns 0, or the first failure, also with _keep_going_.
*stint_task_spawn_once*() returns 1 if it spawned, *stint_future_new*() if the
future is new, and *stint_future_set*() if the value changed; else 0. The others
return 0. A failure is a negative *errno* value with a message in
*stint_last_error*(3).

*-EPERM*
	The handle is not the calling task's, or the caller is a join rule.

*-EAGAIN*
	A task fails so if no thread can be started for it.

# NOTES

A task has a thread from its start to its end, which a later task may inherit.
So the tasks that wait at once are bounded by *ulimit -u*, by _pids.max_, and at
about 32,000 by _vm.max_map_count_. One that has not started costs only memory.
A task must return: it may not exit its thread, or use these calls in the child
of a fork.

From 256 threads on, the process's own futex table, where the kernel has one, is
enlarged to 16,384 slots, so that sleepers do not slow a hand-over.

# EXAMPLES

_examples/tasks.c_ in the source builds two variants of a program, once each, and
measures them.

# SEE ALSO

*stint*(3), *stint_invoke*(3), *stint_join*(3), *stint_run*(3)
