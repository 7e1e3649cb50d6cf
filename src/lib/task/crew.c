/* stint_tasks_run, whose caller watches the descriptors that tasks await; and a task's own calls.
 */
#include <stdarg.h>
#include <stdio.h>
#include <sys/epoll.h>
#include <sys/eventfd.h>
#include <sys/sysinfo.h>

#include "lib/sized.h"
#include "lib/task/task.h"

/* Well within the usual limit of 1,024 open files. */
#define DEFAULT_BOXES 128

static int crew_open(struct crew *crew)
{
	const size_t stack = crew->options.stack_bytes;
	struct epoll_event no_task = {.events = EPOLLIN};

	crew->process = getpid();
	TAILQ_INIT(&crew->living);
	TAILQ_INIT(&crew->applicants);
	if (crew->options.boxes == 0)
		crew->options.boxes = (uint32_t)MAX(DEFAULT_BOXES, get_nprocs());
	crew->options.active = MAX(crew->options.active, 1);
	pthread_attr_init(&crew->thread_attributes);
	if (stack && pthread_attr_setstacksize(&crew->thread_attributes, stack) != 0)
		return error_set(EINVAL, "a stack of %zu bytes is too small for a task", stack);
	if ((crew->events = epoll_create1(EPOLL_CLOEXEC)) < 0 ||
	    (crew->ended = eventfd(0, EFD_CLOEXEC)) < 0 ||
	    epoll_ctl(crew->events, EPOLL_CTL_ADD, crew->ended, &no_task) < 0)
		return error_errno("cannot make an event loop for the tasks");
	return 0;
}

static void crew_close(struct crew *crew)
{
	if (crew->has_retiree)
		pthread_join(crew->retiree, NULL);
	futures_free(crew);
	buffer_free(&crew->ready);
	pthread_attr_destroy(&crew->thread_attributes);
	fd_close(&crew->events);
	fd_close(&crew->ended);
}

/* Until no task and no thread is left, which is the event without a task. */
static void watch(struct crew *crew)
{
	struct epoll_event events[64];

	for (bool over = false; !over;) {
		const int count = epoll_wait(crew->events, events, LENGTH(events), -1);

		pthread_mutex_lock(&crew->lock);
		for (int i = 0; i < count; i++) {
			stint_task *task = events[i].data.ptr;

			over |= !task;
			if (task && task->state == TASK_AWAITS_FD)
				task_wake(task);
		}
		crew_leave(crew, 0);
	}
}

int stint_tasks_run(const struct stint_tasks_options *options, stint_task_function *function,
		    void *data)
{
	struct crew crew = {.lock = PTHREAD_MUTEX_INITIALIZER, .events = -1, .ended = -1};
	stint_future *future;
	int r = options ? sized_check_input(options, stint_tasks_options) : 0, cancel_state;

	if (r < 0)
		return r;
	if (options)
		crew.options = *options;
	/* The tasks' threads use this stack. */
	pthread_setcancelstate(PTHREAD_CANCEL_DISABLE, &cancel_state);
	if ((r = crew_open(&crew)) >= 0 && (r = future_get(&crew, NULL, &future)) >= 0 &&
	    (r = task_add(future, NULL, NULL, function, data)) >= 0) {
		pthread_mutex_lock(&crew.lock);
		crew_leave(&crew, 0);
		watch(&crew);
		r = error_recall(&crew.failure);
	}
	crew_close(&crew);
	pthread_setcancelstate(cancel_state, NULL);
	return r;
}

static int spawn(stint_task *task, const char *key, const char *name, stint_task_function *function,
		 void *data, stint_future **ret)
{
	stint_future *future;
	int r = task_enter(task);

	if (r < 0)
		return r;
	if ((r = task_unwind(task)) < 0 || (r = future_get(task->crew, key, &future)) < 0)
		return crew_leave(task->crew, r);
	r = future->producer || future->latest ? 0 : task_add(future, task, name, function, data) ?: 1;
	if (r >= 0 && ret)
		*ret = future;
	return crew_leave(task->crew, r);
}

int stint_task_spawn(stint_task *task, const char *name, stint_task_function *function, void *data,
		     stint_future **ret)
{
	const int r = spawn(task, NULL, name, function, data, ret);

	return MIN(r, 0);
}

int stint_task_spawn_once(stint_task *task, const char *key, stint_task_function *function,
			  void *data, stint_future **ret)
{
	return key ? spawn(task, key, key, function, data, ret)
		   : error_set(EINVAL, "the key of the task is NULL");
}

int stint_task_return(stint_task *task, const void *bytes, size_t size)
{
	int r = task_enter(task);

	if (r < 0)
		return r;
	r = stint_value_set(&task->returned, bytes, size);
	return crew_leave(task->crew, MIN(r, 0));
}

int stint_task_fail(stint_task *task, int error, const char *format, ...)
{
	char message[ERROR_MAX];
	va_list arguments;
	int r;

	va_start(arguments, format);
	vsnprintf(message, sizeof message, format, arguments);
	va_end(arguments);
	if ((r = task_enter(task)) < 0)
		return r;
	r = error < 0 ? error : -error ?: -EIO;
	error_format("%s", message);
	task_fail(task, r);
	task_unwind(task);
	error_format("%s", message);
	return crew_leave(task->crew, r);
}
