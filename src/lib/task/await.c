/* The calls that yield the turn. */
#include <fcntl.h>
#include <sys/epoll.h>

#include "lib/task/task.h"
#include "lib/task/tie.h"
#include "model/spec.h"

/* The descendants go first, since they may use data on this task's stack. */
int task_unwind(stint_task *task)
{
	if (!task->crew->cancelled)
		return 0;
	if (!LIST_EMPTY(&task->children))
		task_sleep(task, TASK_AWAITS_CHILDREN);
	return error_set(ECANCELED, "cancelled by %s", task->crew->failure.message);
}

int stint_task_check(stint_task *task)
{
	int r = task_enter(task);

	return r < 0 ? r : crew_leave(task->crew, task_unwind(task));
}

static int wait_in(stint_task *task, enum task_state state)
{
	if (!task->crew->cancelled)
		task_sleep(task, state);
	if (!task->deadlocked)
		return task_unwind(task);
	task->deadlocked = false;
	return task_describe_deadlock(task);
}

static int await_future(stint_task *task, stint_future *future)
{
	int r;

	task->awaited = future;
	r = future->latest || future->error ? task_unwind(task) : wait_in(task, TASK_AWAITS_FUTURE);
	task->awaited = NULL;
	return r >= 0 && future->error ? future_failure(future) : r;
}

int stint_await(stint_task *task, stint_future *future, const void **ret_bytes, size_t *ret_size)
{
	int r = task_enter(task);

	if (r < 0)
		return r;
	r = future_check(future, task) ?: await_future(task, future);
	if (r >= 0 && ret_bytes)
		*ret_bytes = future->latest->value.data;
	if (r >= 0 && ret_size)
		*ret_size = future->latest->value.size;
	return crew_leave(task->crew, r);
}

int stint_await_children(stint_task *task)
{
	int r = task_enter(task);

	if (r < 0)
		return r;
	r = LIST_EMPTY(&task->children) ? task_unwind(task) : wait_in(task, TASK_AWAITS_CHILDREN);
	return crew_leave(task->crew, r);
}

static int await_readable(stint_task *task, int fd)
{
	struct epoll_event event = {.events = EPOLLIN | EPOLLONESHOT, .data.ptr = task};
	const int events = task->crew->events;
	AUTO_CLOSE int copy = -1;
	int r = epoll_ctl(events, EPOLL_CTL_ADD, fd, &event);

	/* Another task awaits it too. */
	if (r < 0 && errno == EEXIST && (copy = fcntl(fd, F_DUPFD_CLOEXEC, 0)) >= 0)
		r = epoll_ctl(events, EPOLL_CTL_ADD, fd = copy, &event);
	/* A regular file is refused, and is always readable. */
	if (r < 0)
		return errno == EPERM ? task_unwind(task)
				      : error_errno("cannot await descriptor %d", fd);
	r = wait_in(task, TASK_AWAITS_FD);
	epoll_ctl(events, EPOLL_CTL_DEL, fd, NULL);
	return r;
}

static int await_with_job(stint_task *task, int fd, stint_job *job)
{
	int r = task_enter(task);

	if (r < 0)
		return r;
	task->job = job;
	r = await_readable(task, fd);
	task->job = NULL;
	return crew_leave(task->crew, r);
}

int stint_await_fd(stint_task *task, int fd)
{
	return await_with_job(task, fd, NULL);
}

void task_tie_job(stint_job *job)
{
	stint_task *task = task_current;

	/* In a forked child the lock may be held for ever. */
	if (!task || task->crew->process != getpid())
		return;
	pthread_mutex_lock(&task->crew->lock);
	task->job = job;
	if (job && task->crew->cancelled)
		stint_cancel(job);
	pthread_mutex_unlock(&task->crew->lock);
}

/* Waits for the box to go, so that none outlives the tasks. */
static void end_job(stint_job *job, int error)
{
	struct stint_report report = STINT_INIT(stint_report);
	struct kept_error cause = {0};

	error_keep(&cause, error);
	if (stint_cancel(job) >= 0)
		stint_wait(job, STINT_FOREVER, &report);
	stint_report_release(&report);
	error_recall(&cause);
}

int stint_await_job(stint_task *task, stint_job *job, struct stint_report *report)
{
	int r;

	if (!job)
		return error_set(EINVAL, "the job is NULL");
	r = stint_task_check(task) ?: stint_wait(job, 0, report);
	if (r == -EAGAIN)
		r = await_with_job(task, stint_job_fd(job), job)
			    ?: stint_wait(job, STINT_FOREVER, report);
	if (r < 0)
		end_job(job, r);
	stint_job_free(job);
	return r;
}

int stint_await_call(stint_task *task, stint_pending *pending, struct stint_result *result)
{
	int r = pending ? stint_await_fd(task, stint_pending_fd(pending))
			: error_set(EINVAL, "the pending call is NULL");

	if (r >= 0)
		r = stint_pending_wait(pending, 0, result);
	stint_pending_free(pending);
	return r;
}

/* After a cancellation no box starts, and so the count no longer matters. */
static int take_place(stint_task *task)
{
	int r = task_enter(task);

	if (r < 0)
		return r;
	if (task->crew->box_count == task->crew->options.boxes)
		return crew_leave(task->crew, wait_in(task, TASK_AWAITS_PLACE));
	task->crew->box_count++;
	return crew_leave(task->crew, task_unwind(task));
}

static int pass_place_on(struct crew *crew, int result)
{
	pthread_mutex_lock(&crew->lock);
	if (TAILQ_EMPTY(&crew->applicants))
		crew->box_count--;
	else
		task_wake(TAILQ_FIRST(&crew->applicants));
	return crew_leave(crew, result);
}

int stint_await_run(stint_task *task, stint_supervisor *supervisor, const char *const command[],
		    const struct stint_spec *spec, struct stint_report *report)
{
	struct stint_spec own;
	stint_job *job = NULL;
	int r = spec_import(spec, &own);

	if (r < 0 || (r = take_place(task)) < 0)
		return r;
	/* On a shared core, other tasks' boxes would use up its limit. */
	own.patient |= spec_wall_limit(&own) > 0;
	r = stint_start(supervisor, command, &own, &job);
	return pass_place_on(task->crew, r < 0 ? r : stint_await_job(task, job, report));
}
