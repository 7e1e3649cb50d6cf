/* The tasks that are ready, as a binary heap by age. */
#include "lib/task/task.h"

#define SLOT sizeof(void *)

/* Ahead of time, so that waking a task cannot fail. */
int ready_make_room(struct crew *crew)
{
	const bool room =
		buffer_reserve(&crew->ready, (crew->living_count + 1) * SLOT - crew->ready.size);

	crew->ready.failed = false;
	return room ? 0 : error_no_memory();
}

void ready_push(struct crew *crew, stint_task *task)
{
	stint_task **heap = (stint_task **)crew->ready.data;
	size_t at = crew->ready.size / SLOT;

	for (; at > 0 && task->birth < heap[(at - 1) / 2]->birth; at = (at - 1) / 2)
		heap[at] = heap[(at - 1) / 2];
	heap[at] = task;
	crew->ready.size += SLOT;
}

stint_task *ready_pop(struct crew *crew)
{
	stint_task **heap = (stint_task **)crew->ready.data, *oldest;
	size_t last, at = 0;

	if (crew->ready.size == 0)
		return NULL;
	crew->ready.size -= SLOT;
	last = crew->ready.size / SLOT;
	oldest = heap[0];
	for (size_t child = 1; child < last; at = child, child = 2 * at + 1) {
		child += child + 1 < last && heap[child + 1]->birth < heap[child]->birth;
		if (heap[last]->birth < heap[child]->birth)
			break;
		heap[at] = heap[child];
	}
	heap[at] = heap[last];
	return oldest;
}
