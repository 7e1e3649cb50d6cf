#include "lib/worker/call.h"

#include <stdarg.h>
#include <stdio.h>
#include <sys/mman.h>

#include "base/clock.h"

const void *stint_call_input(const stint_call *call, size_t *ret_size)
{
	if (ret_size)
		*ret_size = call->input_size;
	return call->input;
}

int stint_call_fd(const stint_call *call)
{
	return call->fd;
}

void pages_prepare(void *start, size_t size)
{
	size_t skew;

	if (size <= MAILBOX_KEPT)
		return;
	skew = (uintptr_t)start % (uintptr_t)getpagesize();
	madvise((char *)start - skew, size + skew, MADV_POPULATE_WRITE);
}

/* Aligned as a worker's is. It doubles, since a function may add to its output piece by piece. */
static bool grow_on_heap(stint_call *call, size_t size)
{
	const size_t alignment = 4 * KIB;
	const size_t capacity = roundup(
		MAX(MAX(size, 1), MIN(2 * call->heap_size, call->output_capacity)), alignment);
	unsigned char *room;

	if (call->output && size <= call->heap_size)
		return true;
	room = aligned_alloc(alignment, capacity);
	if (!room)
		return false;
	if (call->output)
		memcpy(room, call->output, call->output_size);
	free(call->output);
	call->output = room;
	call->heap_size = capacity;
	return true;
}

void *stint_call_output(stint_call *call, size_t size)
{
	if (size > call->output_capacity ||
	    (call->room == OUTPUT_HEAP && !grow_on_heap(call, size))) {
		stint_call_fail(call, "no room for an output of %zu bytes; the limit is %zu", size,
				call->output_capacity);
		return NULL;
	}
	/* Or a function that writes nothing would give the answer of the one before it. */
	if (call->room != OUTPUT_SHARED && size > call->output_size) {
		pages_prepare(call->output + call->output_size, size - call->output_size);
		memset(call->output + call->output_size, 0, size - call->output_size);
	}
	call->output_size = size;
	return call->output;
}

const void *stint_call_result(const stint_call *call, size_t *ret_size)
{
	if (ret_size)
		*ret_size = call->output_size;
	return call->output;
}

int stint_call_fail(stint_call *call, const char *format, ...)
{
	va_list arguments;

	va_start(arguments, format);
	if (!call->failed)
		vsnprintf(call->message, CALL_TEXT_MAX, format, arguments);
	va_end(arguments);
	call->failed = true;
	return -1;
}

void stint_call_state_time(stint_call *call, uint64_t ns)
{
	call->stated_ns = (int64_t)MIN(ns, INT64_MAX);
}

void stint_call_retire(stint_call *call)
{
	call->retire = true;
}

bool call_step(struct stint_call *call, const struct function *function, enum call_step step)
{
	stint_function *code = step == STEP_INIT  ? function->init
			       : step == STEP_RUN ? function->run
						  : function->check;
	const uint64_t before = clock_now();
	const int status = code ? code(call, function->data) : 0;

	if (step == STEP_RUN)
		call->function_ns = (int64_t)(clock_now() - before);
	if (status != 0)
		stint_call_fail(call, "%s returned %d",
				step == STEP_INIT  ? "its init"
				: step == STEP_RUN ? "it"
						   : "its check",
				status);
	return !call->failed;
}

unsigned function_traits(const struct function *function)
{
	return (function->init ? TRAIT_INIT : 0U) | (function->check ? TRAIT_CHECK : 0U);
}
