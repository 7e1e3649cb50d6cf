/* Calls in the caller's own process. */
#include "base/clock.h"
#include "base/error.h"
#include "lib/invoke/invoker.h"

int local_set_up(void)
{
	char message[CALL_TEXT_MAX];
	struct stint_call call = {.fd = -1, .message = message};

	return registry_set_up(&call) ? 0 : error_set(ECHILD, "the set-up failed: %s", message);
}

int local_call(struct errand *errand, struct stint_result *result)
{
	const struct stint_invocation *invocation = errand->invocation;
	char message[CALL_TEXT_MAX];
	struct stint_call call = {
		.input = invocation->input ?: "", /* never NULL, as in a worker */
		.input_size = invocation->input_size,
		.fd = errand->series ? errand->series->fd : -1,
		.room = errand->series       ? OUTPUT_REUSED
			: invocation->output ? OUTPUT_SHARED
					     : OUTPUT_HEAP,
		.output = invocation->output,
		.output_capacity = errand->question.output.size,
		.function_ns = STINT_UNKNOWN,
		.stated_ns = STINT_UNKNOWN,
		.message = message,
	};
	struct function function = errand->callee ? errand->callee->local : (struct function){0};
	int r = errand->callee ? 0 : registry_find(invocation->name, &function);
	bool ran, right;

	if (r < 0)
		return r;
	if (invocation->timeout_ns)
		return error_set(
			EINVAL,
			"a call in the caller's process cannot be stopped: give a timeout of 0");
	ran = call_step(&call, &function, STEP_INIT) && call_step(&call, &function, STEP_RUN);
	right = ran && call_step(&call, &function, STEP_CHECK);
	result->wall_ns = result->function_ns = call.function_ns;
	result->stated_ns = call.stated_ns;
	result->storage = invocation->output ? NULL : call.output;
	result->data_size = ran ? call.output_size : 0;
	result->data = result->data_size ? call.output : NULL;
	if (ran && errand->series)
		series_take_output(errand, call.output_size);
	result->verdict = STINT_OK;
	return right ? 0 : result_decide(result, ran ? STINT_WRONG : STINT_FAILED, "%s", message);
}
