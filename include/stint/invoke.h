/* SPDX-License-Identifier: MIT */
/* Calling a function with a time limit, in a warm worker. See stint_invoke(3). */
#ifndef STINT_INVOKE_H
#define STINT_INVOKE_H

#include <stint/report.h>
#include <stint/spec.h>

#ifdef __cplusplus
extern "C" {
#endif

typedef struct stint_invoker stint_invoker;
typedef struct stint_pending stint_pending;

enum stint_worker_kind {
	STINT_WORKER_SELF,    /* the caller's own executable */
	STINT_WORKER_COMMAND, /* a command of the caller's */
	STINT_WORKER_STOCK,   /* one that has only what is loaded into it */
	STINT_WORKER_NONE,    /* calls run in the caller's process, with no box and no limit */
};

struct stint_invoker_options {
	size_t size;
	enum stint_worker_kind kind;
	const char *const *command;
	uint32_t workers; /* 0 means 1 */
	bool no_spare;    /* start a worker's replacement only once it has ended */
};

struct stint_invocation {
	size_t size;
	const char *name;
	const void *input; /* not copied if it lies in a shared buffer */
	size_t input_size;
	uint64_t timeout_ns; /* 0 for none */
	void *output;        /* NULL, or where in a shared buffer it is to go */
	size_t output_capacity;
	bool figures; /* measure cpu_ns and sched */
};

struct stint_result {
	size_t size;

	enum stint_verdict verdict;
	const void *data; /* the output; NULL if there is none */
	size_t data_size;
	char *message; /* NULL with STINT_OK */
	int exit_code; /* STINT_UNKNOWN unless the worker exited */
	int signal;    /* STINT_UNKNOWN unless a signal ended it */

	int64_t wall_ns;     /* by the caller's clock */
	int64_t function_ns; /* by the worker's, around the function alone */
	int64_t stated_ns;   /* from stint_call_state_time */
	int64_t cpu_ns;
	struct stint_sched sched;

	void *storage; /* private */
};

/* Returns when the workers are ready. The spec and the options may be NULL. */
STINT_API int stint_invoker_new(stint_supervisor *supervisor, const struct stint_spec *spec,
				stint_invoker **ret);
STINT_API int stint_invoker_new_with(stint_supervisor *supervisor, const struct stint_spec *spec,
				     const struct stint_invoker_options *options,
				     stint_invoker **ret);

/* Ends the workers, and frees the shared buffers. Takes NULL. */
STINT_API void stint_invoker_free(stint_invoker *invoker);

/* Makes a symbol of a shared object callable under a name. The caller keeps its descriptor. */
STINT_API int stint_invoker_load(stint_invoker *invoker, const char *name, int fd,
				 const char *symbol);

/* Frees the name and the object. No call of it may be in progress. */
STINT_API int stint_invoker_unload(stint_invoker *invoker, const char *name);

/* Ends the workers. Calls in progress get STINT_CANCELLED, and later ones get fresh workers. */
STINT_API int stint_invoker_kill(stint_invoker *invoker);

/* Memory that the workers see too. It starts as zeros. */
STINT_API int stint_shared_new(stint_invoker *invoker, size_t size, bool writable, void **ret);
STINT_API void stint_shared_free(stint_invoker *invoker, void *buffer);

/* Returns 0 with a result, whatever the function did, or a negative errno if it could not be
 * called. */
STINT_API int stint_invoke(stint_invoker *invoker, const char *name, const void *input,
			   size_t input_size, uint64_t timeout_ns, struct stint_result *result);
STINT_API int stint_invoke_with(stint_invoker *invoker, const struct stint_invocation *invocation,
				struct stint_result *result);

/* Takes NULL, and a result that was never filled. */
STINT_API void stint_result_release(struct stint_result *result);

/* The same without waiting. The name and the input are copied. */
STINT_API int stint_invoke_start(stint_invoker *invoker, const struct stint_invocation *invocation,
				 stint_pending **ret);

/* Readable once the call has ended. It belongs to the pending call. */
STINT_API int stint_pending_fd(stint_pending *pending);

/* As stint_invoke, once; or -EAGAIN if the call has not ended within the timeout. */
STINT_API int stint_pending_wait(stint_pending *pending, uint64_t timeout_ns,
				 struct stint_result *result);

/* Ends the call if it has not ended. Takes NULL. */
STINT_API void stint_pending_free(stint_pending *pending);

#ifdef __cplusplus
}
#endif

#endif
