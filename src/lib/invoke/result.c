#include <stdarg.h>
#include <stdio.h>

#include "base/error.h"
#include "lib/invoke/invoker.h"
#include "model/sched.h"

void result_init(struct stint_result *result)
{
	const int unknown = STINT_UNKNOWN;

	*result = (struct stint_result)STINT_INIT(stint_result, .exit_code = unknown,
						  .signal = unknown, .wall_ns = unknown,
						  .function_ns = unknown, .stated_ns = unknown,
						  .cpu_ns = unknown, .sched = sched_unknown);
}

int result_decide(struct stint_result *result, enum stint_verdict verdict, const char *format, ...)
{
	va_list arguments;

	result->verdict = verdict;
	va_start(arguments, format);
	if (vasprintf(&result->message, format, arguments) < 0)
		result->message = NULL;
	va_end(arguments);
	return result->message ? 1 : error_no_memory();
}

void stint_result_release(struct stint_result *result)
{
	if (!result)
		return;
	free(result->storage);
	free(result->message);
	result_init(result);
}
