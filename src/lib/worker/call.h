/* One call, from the side that runs it: a worker, or the caller itself. */
#pragma once

#include "model/calls.h"

struct function {
	stint_function *init, *run, *check;
	void *data;
	void *object; /* from dlopen, or NULL */
};

struct stint_call {
	const void *input;
	size_t input_size;
	int fd; /* or -1 */

	enum {
		OUTPUT_REUSED, /* holds an earlier call's bytes */
		OUTPUT_SHARED, /* the caller's bytes, which stay as they are */
		OUTPUT_HEAP,   /* made as it is needed */
	} room;
	unsigned char *output;
	size_t output_size, output_capacity;
	size_t heap_size; /* what has been allocated, with OUTPUT_HEAP */

	int64_t function_ns, stated_ns;
	bool failed, retire;
	char *message; /* CALL_TEXT_MAX bytes */
};

/* Runs STEP_INIT, STEP_RUN or STEP_CHECK. Gives whether the call is still good. */
bool call_step(struct stint_call *call, const struct function *function, enum call_step step);

unsigned function_traits(const struct function *function);

/* Before a large write: gets the pages in one system call, and not by a fault for each. */
void pages_prepare(void *start, size_t size);

/* registry.c */

int registry_check_name(const char *name);
/* -ENOENT if there is none. */
int registry_find(const char *name, struct function *ret);
/* Gives whether all have succeeded. */
bool registry_set_up(struct stint_call *call);
/* Opens a shared object, and finds SYMBOL, SYMBOL_init and SYMBOL_check in it. */
int registry_load(const char *name, int object, const char *symbol, struct function *ret);

void registry_unload(struct function *function);

/* serve.c */

/* What stint_worker_main was given, or NULL if it has not been called. */
const char *const *serve_arguments(void);
