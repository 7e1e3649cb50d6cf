/* SPDX-License-Identifier: MIT */
/* Decoding untrusted inputs in parallel, into batches for one consumer. See stint_pipeline(3). */
#ifndef STINT_PIPELINE_H
#define STINT_PIPELINE_H

#include <stint/invoke.h>
#include <stint/run.h>

#ifdef __cplusplus
extern "C" {
#endif

typedef struct stint_pipeline stint_pipeline;

/* A source gets it filled with the defaults. */
struct stint_input {
	size_t size;
	uint64_t id;      /* by default, how many came before it */
	const void *data; /* copied when the source returns */
	size_t data_size;
	int fd;              /* -1, or a descriptor that the pipeline takes over */
	uint64_t timeout_ns; /* by default, the pipeline's */
};

/* Returns 1 with an input, 0 at the end, or a negative errno. One thread of the library calls it.
 */
typedef int stint_source(struct stint_input *input, void *data);

/* Hears of each item that no batch will hold, in the consumer's thread. */
typedef void stint_left_out(uint64_t id, const struct stint_result *result, void *data);

struct stint_pipeline_options {
	size_t size;
	const char *name; /* of the function that makes an item from an input */
	stint_source *source;
	stint_left_out *left_out; /* may be NULL */
	void *data;               /* for both */

	size_t item_size;
	uint32_t batch_size;
	uint32_t batches;    /* in the ring; 0 means enough to keep the workers busy */
	uint64_t timeout_ns; /* for each item; 0 for none */

	bool keep_going; /* an item that fails does not stop the pipeline */
	bool copy;       /* workers never see the ring */
	bool lend_fds;   /* workers get the descriptors themselves, of any kind and size */
};

struct stint_batch {
	size_t size;
	void *data; /* `count` items of `item_size` bytes, from the start of a page */
	size_t count;
	const uint64_t *ids;
	const size_t *sizes; /* of each output; zeros fill the rest of its item */
};

/* pulled = delivered + left_out + those that are on their way. */
struct stint_pipeline_counts {
	size_t size;
	uint64_t pulled, delivered, left_out;
};

/* Starts pulling inputs at once. The invoker must outlive the pipeline. */
STINT_API int stint_pipeline_new(stint_invoker *invoker,
				 const struct stint_pipeline_options *options,
				 stint_pipeline **ret);

/*
 * Gives the previous batch back to the ring. Returns 1 with the next, 0 at the end, -EAGAIN at the
 * timeout, or why the pipeline has stopped.
 */
STINT_API int stint_pipeline_next(stint_pipeline *pipeline, uint64_t timeout_ns,
				  struct stint_batch *batch);

STINT_API int stint_pipeline_count(stint_pipeline *pipeline, struct stint_pipeline_counts *counts);

/* Items that are on their way are left out, as STINT_CANCELLED. Takes NULL. */
STINT_API void stint_pipeline_free(stint_pipeline *pipeline);

#ifdef __cplusplus
}
#endif

#endif
