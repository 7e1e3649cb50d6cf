/* Tasks in words: ids, the log, and the account of a deadlock. */
#include <inttypes.h>
#include <stdarg.h>
#include <stdio.h>

#include "base/text.h"
#include "lib/task/task.h"

#define ID_SHOWN 40
#define TASKS_SHOWN 6

/* From its end, before `at`. Gives its start, which is "..." if it would reach `limit`. */
static char *spell_id(const stint_task *task, const char *limit, char *at)
{
	*at = '\0';
	for (; task; task = task->parent) {
		char part[24];
		const int length = snprintf(part, sizeof part, "%s%" PRIu64,
					    task->parent ? "." : "", task->ordinal);

		if (at - limit < length + 2)
			return memset(at - 2, '.', 2);
		at = memcpy(at - length, part, (size_t)length);
	}
	return at;
}

struct task_label task_label(const stint_task *task)
{
	struct task_label label;
	char id[ID_SHOWN + 1];

	snprintf(label.text, sizeof label.text, "%.40s%s%.64s%s", spell_id(task, id, id + ID_SHOWN),
		 task->name ? " (" : "", task->name ?: "", task->name ? ")" : "");
	return label;
}

const char *stint_task_id(stint_task *task)
{
	size_t size = 3;
	const char *start;

	if (!task || task->id)
		return task ? task->id : "?";
	for (const stint_task *part = task; part; part = part->parent)
		size += (size_t)snprintf(NULL, 0, ".%" PRIu64, part->ordinal);
	task->id = malloc(size);
	if (!task->id)
		return "?";
	start = spell_id(task, task->id, task->id + size - 1);
	return memmove(task->id, start, strlen(start) + 1);
}

void stint_task_log(stint_task *task, const char *format, ...)
{
	AUTO_BUFFER struct buffer line = {0};
	AUTO_FREE char *text = NULL;
	va_list arguments;

	if (!task || !task->crew->options.log)
		return;
	va_start(arguments, format);
	if (vasprintf(&text, format, arguments) < 0)
		text = NULL;
	va_end(arguments);
	text_put_escaped(&line, task_label(task).text);
	buffer_printf(&line, ": ");
	text_put_escaped(&line, text ?: "out of memory");
	if (!line.failed)
		task->crew->options.log((const char *)line.data, task->crew->options.log_data);
}

/* In a deadlock. NULL for a task that awaits a future which has no task. */
static const stint_task *blocker(const stint_task *task)
{
	if (task->awaited)
		return task->awaited->producer;
	do
		task = LIST_FIRST(&task->children);
	while (task->state == TASK_ENDED);
	return task;
}

/* The first task of the cycle that this one leads to, or NULL. By Floyd's two pointers. */
static const stint_task *find_cycle(const stint_task *start)
{
	const stint_task *slow = start, *fast = start;

	do {
		fast = blocker(fast);
		if (!fast || !(fast = blocker(fast)))
			return NULL;
		slow = blocker(slow);
	} while (slow != fast);
	for (slow = start; slow != fast; slow = blocker(slow))
		fast = blocker(fast);
	return slow;
}

static void put_cycle(struct buffer *to, const stint_task *first)
{
	size_t count = 1;

	buffer_printf(to, "%s", task_label(first).text);
	for (const stint_task *task = blocker(first); task != first; task = blocker(task))
		if (++count <= TASKS_SHOWN)
			buffer_printf(to, " -> %s", task_label(task).text);
	if (count > TASKS_SHOWN)
		buffer_printf(to, " -> %zu more", count - TASKS_SHOWN);
	buffer_printf(to, " -> %s", task_label(first).text);
}

/* Any task might have been meant to set such a future, so no cycle is known. */
static void put_unset(struct buffer *to, const struct crew *crew)
{
	const stint_task *task;
	size_t count = 0;

	buffer_printf(to, "no task is left to set a future");
	TAILQ_FOREACH (task, &crew->living, living) {
		if (blocker(task))
			continue;
		if (count++ == TASKS_SHOWN) {
			buffer_printf(to, ", and more");
			break;
		}
		buffer_printf(to, "%s %s awaits ", count == 1 ? ":" : ",", task_label(task).text);
		if (task->awaited->key)
			buffer_printf(to, "\"%.64s\"", task->awaited->key);
		else
			buffer_printf(to, "one without a key");
	}
}

int task_describe_deadlock(const stint_task *oldest)
{
	const stint_task *cycle = find_cycle(oldest);
	AUTO_BUFFER struct buffer text = {0};

	if (cycle)
		put_cycle(&text, cycle);
	else
		put_unset(&text, oldest->crew);
	return error_set(EDEADLK, "deadlock: %s",
			 text.failed ? "out of memory" : (char *)text.data);
}
