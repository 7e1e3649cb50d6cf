#include "cli/batch/agenda.h"

#include "base/error.h"

/* Above a job's index in the heap. */
#define TO_RUN (UINT64_C(1) << 32)

int agenda_init(struct agenda *agenda, const struct joblist *list)
{
	*agenda = (struct agenda){
		.list = list,
		.items = calloc(list->count + 1, sizeof *agenda->items),
		.due.items = calloc(list->count + 1, sizeof *agenda->due.items),
	};
	if (!agenda->items || !agenda->due.items)
		return error_no_memory();
	for (uint32_t i = 0; i < list->count; i++) {
		agenda->items[i].waiting = list->jobs[i].prerequisites;
		agenda->items[i].culprit = NO_INDEX;
		if (!list->jobs[i].elsewhere && list->jobs[i].prerequisites == 0)
			minheap_push(&agenda->due, TO_RUN | i);
	}
	return 0;
}

void agenda_free(struct agenda *agenda)
{
	free(pointer_take(&agenda->items));
	free(pointer_take(&agenda->due.items));
}

void agenda_end(struct agenda *agenda, uint32_t index, enum stint_verdict verdict)
{
	agenda->items[index].ended = true;
	agenda->items[index].verdict = verdict;
	for (const struct edge *edge = agenda->list->jobs[index].dependants; edge;
	     edge = edge->next) {
		struct agenda_item *dependant = &agenda->items[edge->dependant];

		if (verdict == STINT_OK) {
			if (--dependant->waiting == 0)
				minheap_push(&agenda->due, TO_RUN | edge->dependant);
		} else if (verdict != STINT_CANCELLED && dependant->culprit == NO_INDEX) {
			dependant->culprit = index;
			minheap_push(&agenda->due, edge->dependant);
		}
	}
}

uint32_t agenda_peek(struct agenda *agenda)
{
	struct minheap *due = &agenda->due;

	while (due->count > 0 && agenda->items[(uint32_t)due->items[0]].ended)
		minheap_pop(due);
	return due->count > 0 ? (uint32_t)due->items[0] : NO_INDEX;
}

void agenda_take(struct agenda *agenda)
{
	minheap_pop(&agenda->due);
}

void agenda_put_back(struct agenda *agenda, uint32_t index)
{
	minheap_push(&agenda->due, TO_RUN | index);
}
