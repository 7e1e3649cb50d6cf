/* Making and freeing a pipeline. */
#include "lib/pipeline/pipeline.h"

#include "lib/sized.h"
#include "lib/thread.h"

#define SLOTS_MAX (1U << 20)
/* By default a ring has these for the consumer, and the rest for the items that run. */
#define BATCHES_AHEAD 2

int pipeline_check(const stint_pipeline *pipeline)
{
	return pipeline ? invoker_check(pipeline->invoker)
			: error_set(EINVAL, "the pipeline is NULL");
}

static int check_options(const struct stint_pipeline_options *options)
{
	int r = sized_check_input(options, stint_pipeline_options);

	if (r < 0)
		return r;
	if (!options->source)
		return error_set(EINVAL, "the source is NULL");
	if (options->item_size == 0 || options->item_size > STINT_DATA_MAX)
		return error_set(EINVAL, "item_size must be from 1 byte to 1 GiB");
	if (options->batch_size == 0)
		return error_set(EINVAL, "batch_size must be 1 or more");
	return registry_check_name(options->name);
}

static int size_ring(stint_pipeline *pipeline)
{
	const struct stint_pipeline_options *options = &pipeline->options;
	const uint64_t page = (uint64_t)sysconf(_SC_PAGESIZE);
	const uint64_t batches =
		options->batches
			?: BATCHES_AHEAD + MAX(howmany(2 * pipeline->driver_count,
						       (size_t)options->batch_size),
					       2);
	struct ring *ring = &pipeline->ring;

	ring->item_size = options->item_size;
	ring->batch_size = options->batch_size;
	ring->capacity = batches * ring->batch_size;
	if (ring->capacity > SLOTS_MAX)
		return error_set(EINVAL, "the ring would have %zu slots, and may have %u",
				 ring->capacity, SLOTS_MAX);
	ring->batch_stride = roundup(ring->batch_size * ring->item_size, page);
	pipeline->memory_size = batches * ring->batch_stride;
	if (pipeline->memory_size / page > (uint64_t)sysconf(_SC_PHYS_PAGES))
		return error_set(
			ENOMEM,
			"the ring would take %zu bytes, more than this host has; lower batches or batch_size",
			pipeline->memory_size);
	return 0;
}

static int open_ring(stint_pipeline *pipeline)
{
	struct ring *ring = &pipeline->ring;
	void *memory = NULL;
	int r = size_ring(pipeline);

	if (r < 0)
		return r;
	ring->slots = calloc(ring->capacity, sizeof *ring->slots);
	pipeline->ids = calloc(ring->batch_size, sizeof *pipeline->ids);
	pipeline->sizes = calloc(ring->batch_size, sizeof *pipeline->sizes);
	if (!ring->slots || !pipeline->ids || !pipeline->sizes)
		return error_no_memory();
	if (!pipeline->options.copy)
		r = stint_shared_new(pipeline->invoker, pipeline->memory_size, true, &memory);
	else if (!(memory = aligned_alloc((size_t)sysconf(_SC_PAGESIZE), pipeline->memory_size)))
		r = error_no_memory();
	ring->memory = memory;
	return r;
}

/* The feeder comes last, so that a failure here has pulled nothing. */
static int start_threads(stint_pipeline *pipeline)
{
	int r = 0;

	pipeline->drivers = calloc(pipeline->driver_count, sizeof *pipeline->drivers);
	if (!pipeline->drivers)
		return error_no_memory();
	while (pipeline->started_drivers < pipeline->driver_count) {
		struct driver *driver = &pipeline->drivers[pipeline->started_drivers];

		driver->pipeline = pipeline;
		driver->appetite = 1;
		driver->series.copied = pipeline->options.copy;
		if ((r = thread_start(&driver->thread, driver_run, driver)) < 0)
			return r;
		pipeline->started_drivers++;
	}
	r = thread_start(&pipeline->feeder, feeder_run, pipeline);
	pipeline->has_feeder = r >= 0;
	return r;
}

int stint_pipeline_new(stint_invoker *invoker, const struct stint_pipeline_options *options,
		       stint_pipeline **ret)
{
	stint_pipeline *pipeline;
	int r = invoker_check(invoker);

	if (r < 0 || (r = check_options(options)) < 0)
		return r;
	pipeline = malloc(sizeof *pipeline);
	if (!pipeline)
		return error_no_memory();
	*pipeline = (stint_pipeline){
		.invoker = invoker,
		.options = *options,
		.lock = PTHREAD_MUTEX_INITIALIZER,
		.for_feeder = PTHREAD_COND_INITIALIZER,
		.for_drivers = PTHREAD_COND_INITIALIZER,
		.for_consumer = PTHREAD_COND_INITIALIZER,
		.ring.left_out = STAILQ_HEAD_INITIALIZER(pipeline->ring.left_out),
		.counts = STINT_INIT(stint_pipeline_counts),
		.driver_count = invoker->options.workers ?: 1,
	};
	memcpy(pipeline->name, options->name, strlen(options->name) + 1);
	if ((r = open_ring(pipeline)) < 0 || (r = start_threads(pipeline)) < 0)
		stint_pipeline_free(pipeline);
	else
		*ret = pipeline;
	return r;
}

int stint_pipeline_count(stint_pipeline *pipeline, struct stint_pipeline_counts *counts)
{
	int r = pipeline_check(pipeline) ?: sized_check_output(counts, stint_pipeline_counts);

	if (r < 0)
		return r;
	pthread_mutex_lock(&pipeline->lock);
	*counts = pipeline->counts;
	pthread_mutex_unlock(&pipeline->lock);
	return 0;
}

static void end_threads(stint_pipeline *pipeline)
{
	pthread_mutex_lock(&pipeline->lock);
	pipeline->closing = pipeline->consuming = true;
	pipeline_cut(pipeline, pipeline->ring.delivered);
	pthread_cond_broadcast(&pipeline->for_drivers);
	pthread_cond_signal(&pipeline->for_feeder);
	pthread_mutex_unlock(&pipeline->lock);
	for (size_t i = 0; i < pipeline->started_drivers; i++)
		pthread_join(pipeline->drivers[i].thread, NULL);
	if (pipeline->has_feeder)
		pthread_join(pipeline->feeder, NULL);
}

void stint_pipeline_free(stint_pipeline *pipeline)
{
	/* In a fork the struct may be half written, so it is left as it is. */
	if (!pipeline || !pipeline->invoker->owned)
		return;
	if (pipeline->started_drivers > 0)
		end_threads(pipeline);
	pthread_mutex_lock(&pipeline->lock);
	pipeline_tell_left_out(pipeline);
	pthread_mutex_unlock(&pipeline->lock);
	if (pipeline->options.copy)
		free(pipeline->ring.memory);
	else
		stint_shared_free(pipeline->invoker, pipeline->ring.memory);
	free(pipeline->ring.slots);
	free(pipeline->drivers);
	free(pipeline->ids);
	free(pipeline->sizes);
	free(pipeline);
}
