/*
 * What the files of a pipeline share. The feeder's thread pulls inputs into the ring, a driver's
 * for each worker has them made into items, and the consumer takes the batches.
 */
#pragma once

#include "base/error.h"
#include "lib/invoke/invoker.h"
#include "lib/pipeline/ring.h"

struct driver {
	stint_pipeline *pipeline;
	pthread_t thread;
	size_t appetite; /* how many items the worker is likely to finish in one series */

	/* Its items run while the series has any. */
	struct series series;
	uint64_t positions[1 + FOLLOWERS_MAX]; /* rising */
	struct item *items[1 + FOLLOWERS_MAX];
	struct stint_invocation invocation;
	struct errand errand;
};

struct stint_pipeline {
	stint_invoker *invoker;
	struct stint_pipeline_options options;
	char name[CALL_NAME_MAX];
	size_t memory_size;

	/* Taken before the invoker's. It guards all that follows. */
	pthread_mutex_t lock;
	pthread_cond_t for_feeder, for_drivers, for_consumer;
	struct ring ring;
	struct stint_pipeline_counts counts;
	bool sealed; /* no more items will be appended */
	bool closing;
	struct kept_error failure; /* for the consumer, after the last batch */

	pthread_t feeder;
	bool has_feeder;
	struct driver *drivers;
	size_t driver_count, started_drivers;

	bool consuming;
	uint64_t *ids; /* of the batch that the consumer holds */
	size_t *sizes;
};

int pipeline_check(const stint_pipeline *pipeline);

/* These need the lock. */

/* After a change to the ring: wakes each thread that can go on. */
void pipeline_settle(stint_pipeline *pipeline);
/* Pulls no more, and cancels the items from this position on. */
void pipeline_cut(stint_pipeline *pipeline, uint64_t position);
/* The same, and the consumer gets the error after the items before it. The earliest counts. */
void pipeline_stop(stint_pipeline *pipeline, uint64_t position, int error);
/* Leaves out the item, which has its result, and stops there unless the options say otherwise. */
void pipeline_fail(stint_pipeline *pipeline, uint64_t position);

/* Lets go of the lock for each call of the consumer's function. */
void pipeline_tell_left_out(stint_pipeline *pipeline);

bool feeder_may_pull(const stint_pipeline *pipeline);

/* The threads, which take the pipeline and a driver. */
void *feeder_run(void *data);
void *driver_run(void *data);
