/* SPDX-License-Identifier: MIT */
/* The functions that a worker offers, and what they may do in a call. See stint_register(3). */
#ifndef STINT_WORKER_H
#define STINT_WORKER_H

#include <stint/core.h>

#ifdef __cplusplus
extern "C" {
#endif

/* The most bytes that go into a call, or come out, by copying. */
#define STINT_DATA_MAX ((size_t)1 << 30)

typedef struct stint_call stint_call;

/* Returns 0, or anything else to fail. */
typedef int stint_function(stint_call *call, void *data);

/* `init` may be NULL. It gets the input, and runs before each call, outside its time. */
STINT_API int stint_register(const char *name, stint_function *function, stint_function *init,
			     void *data);

/* Runs after each successful call of that function, outside its time. Failing makes it STINT_WRONG.
 */
STINT_API int stint_register_check(const char *name, stint_function *check);

/* Runs once in each worker, before any call. Several run in order. */
STINT_API int stint_register_setup(stint_function *setup, void *data);

/* Returns at once unless this process is a worker. Else it serves calls, and never returns. */
STINT_API void stint_worker_main(int argc, char **argv);

STINT_API const void *stint_call_input(const stint_call *call, size_t *ret_size);

/* The descriptor of a pipeline's item, or -1. It is closed after the call. */
STINT_API int stint_call_fd(const stint_call *call);

/* Sets the output's size, and gives its bytes. NULL, which fails the call, if it is too large. */
STINT_API void *stint_call_output(stint_call *call, size_t size);

/* The output so far, as for a check. */
STINT_API const void *stint_call_result(const stint_call *call, size_t *ret_size);

/* Fails the call with this message. Returns -1. */
STINT_API int stint_call_fail(stint_call *call, const char *format, ...)
	__attribute__((format(printf, 2, 3)));

/* A time that the function has measured itself, such as a GPU's. */
STINT_API void stint_call_state_time(stint_call *call, uint64_t ns);

/* The next call gets a fresh worker. */
STINT_API void stint_call_retire(stint_call *call);

#ifdef __cplusplus
}
#endif

#endif
