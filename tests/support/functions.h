/* For tests whose own executable is their worker. Most functions take and give one int64_t. */
#pragma once

#include "support.h"

/* Call it first in main. */
void functions_register(int argc, char **argv);

#define OPTIONS(...) (&(struct stint_invoker_options)STINT_INIT(stint_invoker_options, __VA_ARGS__))
#define INVOCATION(...) (&(struct stint_invocation)STINT_INIT(stint_invocation, __VA_ARGS__))

/* Each fails where the library's call does. */
stint_invoker *invoker_open(const struct stint_spec *spec,
			    const struct stint_invoker_options *options);
struct stint_result *result_new(void);
struct stint_result *invoke(stint_invoker *invoker, const char *name, int64_t input,
			    int64_t timeout_ns);
/* Fails unless the verdict is ok. */
int64_t number_of(const struct stint_result *result);

#define expect_result(result, verdict) expect_result_at(HERE, result, verdict)
void expect_result_at(const char *file, int line, const struct stint_result *result,
		      enum stint_verdict verdict);
