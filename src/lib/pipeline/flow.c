/* When a pipeline's threads go on or stop, and what its consumer gets. */
#include <inttypes.h>

#include "base/clock.h"
#include "base/text.h"
#include "lib/pipeline/pipeline.h"
#include "lib/sized.h"

/* 0 while there is none. */
static size_t next_batch_size(const stint_pipeline *pipeline)
{
	const struct ring *ring = &pipeline->ring;
	const size_t done = ring->ready - ring->delivered;

	if (done >= ring->batch_size)
		return ring->batch_size;
	return pipeline->sealed && ring->ready == ring->tail ? done : 0;
}

static bool has_ended(const stint_pipeline *pipeline)
{
	return pipeline->sealed && pipeline->ring.delivered == pipeline->ring.tail;
}

void pipeline_settle(stint_pipeline *pipeline)
{
	ring_settle(&pipeline->ring);
	if (pipeline->ring.queued > 0)
		pthread_cond_signal(&pipeline->for_drivers);
	if (pipeline->sealed || feeder_may_pull(pipeline))
		pthread_cond_signal(&pipeline->for_feeder);
	if (pipeline->ring.left_out_count > 0 || next_batch_size(pipeline) > 0 ||
	    has_ended(pipeline))
		pthread_cond_signal(&pipeline->for_consumer);
}

void pipeline_cut(stint_pipeline *pipeline, uint64_t position)
{
	pipeline->sealed = true;
	ring_cut(&pipeline->ring, position);
	pthread_mutex_lock(&pipeline->invoker->lock);
	for (struct driver *driver = pipeline->drivers;
	     driver < pipeline->drivers + pipeline->driver_count; driver++)
		if (driver->series.count > 0 && driver->positions[0] >= position)
			errand_abandon(pipeline->invoker, &driver->errand);
	pthread_mutex_unlock(&pipeline->invoker->lock);
}

void pipeline_stop(stint_pipeline *pipeline, uint64_t position, int error)
{
	if (pipeline->failure.code && position >= pipeline->ring.tail)
		return;
	pipeline->failure.code = 0;
	/* To the consumer, that code would mean "call again", for ever. */
	error_keep(&pipeline->failure, error == -EAGAIN ? -EIO : error);
	pipeline_cut(pipeline, position);
}

void pipeline_fail(stint_pipeline *pipeline, uint64_t position)
{
	const struct item *item = ring_slot(&pipeline->ring, position)->item;
	AUTO_BUFFER struct buffer cause = {0};

	ring_mark(&pipeline->ring, position, SLOT_HOLE);
	if (pipeline->options.keep_going)
		return;
	text_put_escaped(&cause, item->result.message ?: "");
	pipeline_stop(pipeline, position,
		      error_set(ECANCELED, "the pipeline stopped at item %" PRIu64 ": %s: %.*s",
				item->id, stint_verdict_name(item->result.verdict), (int)cause.size,
				cause.data ? (const char *)cause.data : ""));
}

void pipeline_tell_left_out(stint_pipeline *pipeline)
{
	struct ring *ring = &pipeline->ring;

	/* Not those that come meanwhile, or a stream of failures would outlast the timeout. */
	for (size_t count = ring->left_out_count; count > 0; count--) {
		struct item *item = STAILQ_FIRST(&ring->left_out);

		STAILQ_REMOVE_HEAD(&ring->left_out, link);
		ring->left_out_count--;
		pipeline->counts.left_out++;
		pthread_mutex_unlock(&pipeline->lock);
		if (pipeline->options.left_out)
			pipeline->options.left_out(item->id, &item->result, pipeline->options.data);
		item_free(item);
		pthread_mutex_lock(&pipeline->lock);
	}
}

static void deliver(stint_pipeline *pipeline, size_t count, struct stint_batch *batch)
{
	struct ring *ring = &pipeline->ring;

	*batch = (struct stint_batch){batch->size, ring_address(ring, ring->delivered), count,
				      pipeline->ids, pipeline->sizes};
	for (size_t i = 0; i < count; i++) {
		struct item *item = pointer_take(&ring_slot(ring, ring->delivered++)->item);

		pipeline->ids[i] = item->id;
		pipeline->sizes[i] = item->output_size;
		item_free(item);
	}
	pipeline->counts.delivered += count;
}

static int consume(stint_pipeline *pipeline, uint64_t deadline, struct stint_batch *batch)
{
	const struct timespec until = clock_timespec(deadline);

	pipeline->ring.released = pipeline->ring.delivered;
	for (;;) {
		size_t count;

		pipeline_tell_left_out(pipeline);
		pipeline_settle(pipeline);
		count = next_batch_size(pipeline);
		if (count > 0) {
			deliver(pipeline, count, batch);
			return 1;
		}
		if (has_ended(pipeline) && pipeline->ring.left_out_count == 0)
			return pipeline->failure.code ? error_recall(&pipeline->failure) : 0;
		if (clock_now() >= deadline)
			return error_set(EAGAIN, "no batch is ready yet");
		if (pipeline->ring.left_out_count == 0)
			pthread_cond_clockwait(&pipeline->for_consumer, &pipeline->lock,
					       CLOCK_MONOTONIC, &until);
	}
}

int stint_pipeline_next(stint_pipeline *pipeline, uint64_t timeout_ns, struct stint_batch *batch)
{
	int r = pipeline_check(pipeline) ?: sized_check_output(batch, stint_batch);

	if (r < 0)
		return r;
	pthread_mutex_lock(&pipeline->lock);
	if (pipeline->consuming) {
		r = error_set(EBUSY, "a pipeline has one consumer, and another call is waiting");
	} else {
		pipeline->consuming = true;
		r = consume(pipeline, clock_now() + MIN(timeout_ns, NEVER / 4), batch);
		pipeline->consuming = false;
	}
	pthread_mutex_unlock(&pipeline->lock);
	return r;
}
