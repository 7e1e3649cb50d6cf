/* One call, from the public function to a seat and back. */
#include "base/error.h"
#include "lib/invoke/invoker.h"
#include "lib/sized.h"

int errand_import(const struct stint_invocation *theirs, struct stint_invocation *ret)
{
	int r = sized_check_input(theirs, stint_invocation);

	if (r < 0)
		return r;
	if (!theirs->input && theirs->input_size)
		return error_set(EINVAL, "the input is NULL, and its size is not 0");
	*ret = *theirs;
	return registry_check_name(theirs->name);
}

static int place_data(const stint_invoker *invoker, struct errand *errand)
{
	const struct stint_invocation *invocation = errand->invocation;
	const struct shared_table *buffers = &invoker->buffers;
	const struct series *series = errand->series;
	struct question *question = &errand->question;

	question->input = (struct span){MAILBOX_INPUT, invocation->input_size, 0};
	question->output = (struct span){MAILBOX_OUTPUT,
					 series ? invocation->output_capacity : STINT_DATA_MAX, 0};
	question->parcel = series && series->fd >= 0;
	question->reused = series || !invocation->output;
	if (!shared_locate(buffers, invocation->input, invocation->input_size, &question->input) &&
	    invocation->input_size > STINT_DATA_MAX)
		return error_set(
			E2BIG, "the input has %zu bytes; above 1 GiB it must be in a shared buffer",
			invocation->input_size);
	if (series && series->copied)
		return 0;
	if (invocation->output && (!shared_locate(buffers, invocation->output,
						  invocation->output_capacity, &question->output) ||
				   !buffers->places[question->output.buffer].writable))
		return error_set(
			EINVAL, "the output must lie in one writable buffer from stint_shared_new");
	return 0;
}

static int begin(stint_invoker *invoker, struct errand *errand)
{
	int r;

	pthread_mutex_lock(&invoker->lock);
	r = place_data(invoker, errand);
	errand->callee = callee_find(invoker, errand->invocation->name);
	if (r >= 0 && invoker->seat_count > 0 && !seat_take(invoker, errand))
		r = error_set(ECANCELED, "the call was abandoned");
	pthread_mutex_unlock(&invoker->lock);
	if (r < 0 || !errand->seat)
		return r;
	r = seat_fill(invoker, errand->seat);
	/* Spinning would count as the function's CPU time, or take it from a series' consumer. */
	errand->question.spin = r >= 0 && !errand->invocation->figures && !errand->series &&
				seat_may_spin(errand->seat);
	return r;
}

int errand_run(stint_invoker *invoker, struct errand *errand, struct stint_result *result)
{
	struct stint_result own;
	int r = begin(invoker, errand);

	result_init(&own);
	if (r == -ECANCELED)
		r = result_decide(&own, STINT_CANCELLED, "cancelled by the caller");
	else if (r >= 0)
		r = errand->seat ? exchange_call(invoker, errand, &own) : local_call(errand, &own);
	if (errand->seat)
		seat_leave(invoker, errand);
	if (r < 0)
		stint_result_release(&own);
	else
		*result = own;
	return MIN(r, 0);
}

void errand_abandon(stint_invoker *invoker, struct errand *errand)
{
	errand->abandoned = true;
	if (errand->seat)
		seat_doom(errand->seat);
	pthread_cond_broadcast(&invoker->seat_freed);
}

int errand_load(stint_invoker *invoker, struct callee *callee)
{
	const struct stint_invocation invocation = {.name = callee->name};
	struct errand errand = {.invocation = &invocation};
	struct stint_result result;
	struct binding binding;
	int r = begin(invoker, &errand);

	result_init(&result);
	if (r >= 0 && (r = exchange_bind(invoker, &errand, callee, &binding, &result)) > 0)
		r = error_set(ENOEXEC, "cannot load the object of \"%s\": %s", callee->name,
			      result.message);
	if (r >= 0 && (r = callee_add(invoker, callee)) >= 0)
		exchange_remember(errand.seat->active, callee, binding);
	if (errand.seat)
		seat_leave(invoker, &errand);
	stint_result_release(&result);
	return r;
}

int stint_invoke_with(stint_invoker *invoker, const struct stint_invocation *invocation,
		      struct stint_result *result)
{
	struct stint_invocation checked;
	int r = invoker_check(invoker);

	if (r < 0 || (r = errand_import(invocation, &checked)) < 0 ||
	    (r = sized_check_output(result, stint_result)) < 0)
		return r;
	return errand_run(invoker, &(struct errand){.invocation = &checked}, result);
}

int stint_invoke(stint_invoker *invoker, const char *name, const void *input, size_t input_size,
		 uint64_t timeout_ns, struct stint_result *result)
{
	const struct stint_invocation invocation =
		STINT_INIT(stint_invocation, .name = name, .input = input, .input_size = input_size,
			   .timeout_ns = timeout_ns);

	return stint_invoke_with(invoker, &invocation, result);
}
