/* Several calls in one question. model/calls.h has the protocol. */
#include "base/clock.h"
#include "lib/invoke/invoker.h"

#define TURN_ALIGNMENT 64
/* What the turns may take of the mailbox, each way. Past that, asking costs little beside copying.
 */
#define SHARED_ROOM MIB
/* A turn may overrun its limit by the window, so that is kept to a small part of it. */
#define WINDOWS_IN_A_LIMIT 16

static uint64_t output_offset(const struct errand *errand, size_t turn)
{
	const struct series *series = errand->series;
	const struct span *first = &errand->question.output;

	if (series->copied)
		return first->offset + turn * roundup(first->size, TURN_ALIGNMENT);
	return first->offset +
	       ((uintptr_t)series->turns[turn].output - (uintptr_t)series->turns[0].output);
}

void series_offer(struct errand *errand)
{
	const struct series *series = errand->series;
	const uint64_t limit_ns = errand->invocation->timeout_ns ?: NEVER;
	struct mailbox *mailbox = errand->seat->active->mailbox;
	size_t used = series->turns[0].input_size, count = 1;

	for (; count < series->count; count++) {
		const struct turn *turn = &series->turns[count];

		used = roundup(used, TURN_ALIGNMENT);
		if (used + turn->input_size > SHARED_ROOM ||
		    (series->copied && (count + 1) * errand->question.output.size > SHARED_ROOM))
			break;
		mailbox->sequel.followers[count - 1] =
			(struct follower){MAILBOX_INPUT + used, turn->input_size,
					  output_offset(errand, count), UINT64_MAX};
		if (turn->input_size > 0)
			memcpy((char *)mailbox + MAILBOX_INPUT + used, turn->input,
			       turn->input_size);
		used += turn->input_size;
	}
	errand->question.followers = (uint8_t)(count - 1);
	errand->window_ns = MIN(limit_ns / WINDOWS_IN_A_LIMIT, SERIES_WINDOW);
	mailbox->sequel.window_ns = errand->window_ns;
	mailbox->sequel.passed = 0;
}

void series_take_output(struct errand *errand, size_t size)
{
	struct series *series = errand->series;
	struct turn *turn = &series->turns[series->passed];

	if (series->copied && errand->seat)
		memcpy(turn->output,
		       (char *)errand->seat->active->mailbox +
			       output_offset(errand, series->passed),
		       size);
	memset((char *)turn->output + size, 0, errand->question.output.size - size);
	turn->output_size = size;
}

bool series_take_passed(struct errand *errand)
{
	const volatile struct sequel *sequel = &errand->seat->active->mailbox->sequel;
	const uint32_t passed = errand->question.followers ? sequel->passed : 0;
	struct series *series = errand->series;

	if (passed > errand->question.followers)
		return false;
	for (; series->passed < passed; series->passed++) {
		const uint64_t size = sequel->followers[series->passed].previous_size;

		if (size > errand->question.output.size)
			return false;
		series_take_output(errand, size);
	}
	return true;
}
