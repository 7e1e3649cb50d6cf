/* A task's life, and whose turn it is. */
#include <sys/eventfd.h>
#include <sys/prctl.h>

#include "lib/task/task.h"

#ifndef PR_FUTEX_HASH
#define PR_FUTEX_HASH 78
#define PR_FUTEX_HASH_SET_SLOTS 1
#define PR_FUTEX_HASH_GET_SLOTS 2
#endif

#define MANY_THREADS 256
#define FUTEX_SLOTS 16384

_Thread_local stint_task *task_current;

int task_enter(stint_task *task)
{
	if (!task || task != task_current)
		return error_set(EPERM, "a task's handle works only in that task's own function, "
					"and not in a join rule");
	pthread_mutex_lock(&task->crew->lock);
	return 0;
}

int task_add(stint_future *future, stint_task *parent, const char *name,
	     stint_task_function *function, void *data)
{
	struct crew *crew = future->crew;
	AUTO_FREE char *copy = name ? strdup(name) : NULL;
	stint_task *task;

	if (!function)
		return error_set(EINVAL, "the task's function is NULL");
	if ((name && !copy) || ready_make_room(crew) < 0 || !(task = malloc(sizeof *task)))
		return error_no_memory();
	*task = (stint_task){
		.crew = crew,
		.function = function,
		.data = data,
		.future = future,
		.birth = crew->births++,
		.parent = parent,
		.ordinal = parent ? ++parent->spawned : 1,
		.name = pointer_take(&copy),
	};
	sem_init(&task->turn, 0, 0);
	future->producer = task;
	if (parent)
		LIST_INSERT_HEAD(&parent->children, task, sibling);
	TAILQ_INSERT_TAIL(&crew->living, task, living);
	crew->living_count++;
	ready_push(crew, task);
	return 0;
}

void task_wake(stint_task *task)
{
	if (task->state == TASK_AWAITS_FUTURE)
		LIST_REMOVE(task, waiter);
	if (task->state == TASK_AWAITS_FD)
		task->crew->fd_waiter_count--;
	if (task->state == TASK_AWAITS_PLACE)
		TAILQ_REMOVE(&task->crew->applicants, task, applicant);
	task->state = TASK_READY;
	ready_push(task->crew, task);
}

void task_sleep(stint_task *task, enum task_state state)
{
	struct crew *crew = task->crew;

	task->state = state;
	if (state == TASK_AWAITS_FUTURE)
		LIST_INSERT_HEAD(&task->awaited->waiters, task, waiter);
	if (state == TASK_AWAITS_FD)
		crew->fd_waiter_count++;
	if (state == TASK_AWAITS_PLACE)
		TAILQ_INSERT_TAIL(&crew->applicants, task, applicant);
	crew->active_count--;
	crew_leave(crew, 0);
	TEMP_FAILURE_RETRY(sem_wait(&task->turn));
	pthread_mutex_lock(&crew->lock);
}

static void cancel_all(struct crew *crew)
{
	stint_task *task;

	crew->cancelled = true;
	TAILQ_FOREACH (task, &crew->living, living) {
		if (task->job)
			stint_cancel(task->job);
		if (task->state == TASK_AWAITS_FUTURE || task->state == TASK_AWAITS_FD ||
		    task->state == TASK_AWAITS_PLACE)
			task_wake(task);
	}
}

void task_fail(stint_task *task, int error)
{
	struct crew *crew = task->crew;

	if (task->future->error)
		return;
	error_prepend("task %s", task_label(task).text);
	error_keep(&crew->failure, error);
	future_fail(task->future, error);
	if (!crew->options.keep_going && !crew->cancelled)
		cancel_all(crew);
}

static void end(stint_task *task)
{
	struct crew *crew = task->crew;

	task->state = TASK_ENDED;
	TAILQ_REMOVE(&crew->living, task, living);
	crew->living_count--;
	for (; task->parent && task->state == TASK_ENDED && LIST_EMPTY(&task->children);
	     task = task->parent)
		LIST_REMOVE(task, sibling);
	if (task->state == TASK_AWAITS_CHILDREN && LIST_EMPTY(&task->children))
		task_wake(task);
}

/* Since Linux 6.17 a process has a small table of its own, and each wake-up searches a chain. */
static void make_room_for_sleepers(void)
{
	const int slots = prctl(PR_FUTEX_HASH, PR_FUTEX_HASH_GET_SLOTS, 0L, 0L, 0L);

	if (slots > 0 && slots < FUTEX_SLOTS)
		prctl(PR_FUTEX_HASH, PR_FUTEX_HASH_SET_SLOTS, (long)FUTEX_SLOTS, 0L, 0L);
}

static void *serve(void *first);

static void start_thread(stint_task *task)
{
	struct crew *crew = task->crew;
	pthread_t thread;

	errno = pthread_create(&thread, &crew->thread_attributes, serve, task);
	if (errno == 0) {
		if (++crew->thread_count == MANY_THREADS)
			make_room_for_sleepers();
		return;
	}
	task_fail(task, error_errno("cannot start a thread beside the %zu of other tasks (see "
				    "ulimit -u, pids.max and stack_bytes)",
				    crew->thread_count));
	crew->active_count--;
	end(task);
}

static stint_task *next_in_turn(struct crew *crew)
{
	stint_task *oldest = TAILQ_FIRST(&crew->living);

	if (oldest && crew->ready.size == 0 && crew->active_count + crew->fd_waiter_count == 0) {
		oldest->deadlocked = true;
		task_wake(oldest);
	}
	return crew->active_count < crew->options.active ? ready_pop(crew) : NULL;
}

/* Drops the lock. A thread that has no task passes `heir`, and may get a new one there. */
static void hand_out_turns(struct crew *crew, stint_task **heir)
{
	stint_task *task, *sleepers = NULL;

	while ((task = next_in_turn(crew))) {
		const bool is_new = !task->started;

		if (is_new && crew->cancelled) {
			end(task);
			continue;
		}
		task->state = TASK_ACTIVE;
		task->started = true;
		crew->active_count++;
		if (!is_new) {
			task->next_to_wake = sleepers;
			sleepers = task;
		} else if (heir && !*heir) {
			*heir = task;
		} else {
			start_thread(task);
		}
	}
	if (crew->living_count + crew->thread_count == 0)
		eventfd_write(crew->ended, 1);
	pthread_mutex_unlock(&crew->lock);
	/* Only now, or the task would wake up to find the lock taken. */
	while ((task = sleepers)) {
		sleepers = task->next_to_wake;
		sem_post(&task->turn);
	}
}

int crew_leave(struct crew *crew, int result)
{
	hand_out_turns(crew, NULL);
	return result;
}

/* Under the lock. A task that gives no value leaves one that another has set. */
static int publish(stint_task *task)
{
	struct stint_value *value = &task->returned;
	int r = value->data || !task->future->latest
			? future_offer(task->future, value->data, value->size)
			: 0;

	free(pointer_take(&value->data));
	return r;
}

static void perform(stint_task *task)
{
	struct crew *crew = task->crew;
	int r;

	task_current = task;
	stint_task_log(task, "started");
	error_format("%s", "");
	r = task->function(task, task->data);
	if (r < 0 && !*error_message())
		error_format("%s", strerrordesc_np(-r) ?: "failed");

	pthread_mutex_lock(&crew->lock);
	if (r < 0 || (r = publish(task)) < 0)
		task_fail(task, r);
	pthread_mutex_unlock(&crew->lock);
	if (task->future->error)
		stint_task_log(task, "ended: %s", task->future->message ?: "out of memory");
	else
		stint_task_log(task, "ended");
	task_current = NULL;
}

static void retire(struct crew *crew)
{
	pthread_t previous;
	bool has_previous;

	pthread_mutex_lock(&crew->lock);
	previous = crew->retiree;
	has_previous = crew->has_retiree;
	crew->retiree = pthread_self();
	crew->has_retiree = true;
	crew->thread_count--;
	crew_leave(crew, 0);
	if (has_previous)
		pthread_join(previous, NULL);
}

static void *serve(void *first)
{
	stint_task *task = first;
	struct crew *crew = task->crew;

	while (task) {
		perform(task);
		pthread_mutex_lock(&crew->lock);
		crew->active_count--;
		end(pointer_take(&task));
		hand_out_turns(crew, &task);
	}
	retire(crew);
	return NULL;
}
