/* The thread that calls the source. It may block there, and holds back no item meanwhile. */
#include <inttypes.h>

#include "lib/pipeline/pipeline.h"

/* What waits outside the ring's memory. One input may pass the first. */
#define INPUT_BYTES_MAX (64 * MIB)
#define SPARE_FDS 32
#define UNHEARD_MAX 1024

bool feeder_may_pull(const stint_pipeline *pipeline)
{
	const struct ring *ring = &pipeline->ring;

	return ring_has_room(ring) && ring->input_bytes < INPUT_BYTES_MAX &&
	       ring->input_fds < pipeline->driver_count + SPARE_FDS &&
	       ring->left_out_count < UNHEARD_MAX;
}

/* Gives 1 with an item, which has a result if its input is refused, or 0 at the end. */
static int pull(const struct stint_pipeline_options *options, uint64_t number, struct item **ret)
{
	struct stint_input input =
		STINT_INIT(stint_input, .id = number, .fd = -1, .timeout_ns = options->timeout_ns);
	struct item *item = item_new();
	int r = item ? options->source(&input, options->data) : -ENOMEM;

	if (r <= 0) {
		item_free(item);
		errno = r < 0 ? -MAX(r, -INT_MAX) : 0;
		return r < 0 ? error_errno("the source failed after %" PRIu64 " inputs", number)
			     : 0;
	}
	if (item_fill(item, &input) < 0) {
		item->failed = true;
		result_decide(&item->result, STINT_ERROR, "%s", error_message());
	}
	*ret = item;
	return 1;
}

static void admit(stint_pipeline *pipeline, struct item *item)
{
	uint64_t position;

	pipeline->counts.pulled++;
	if (pipeline->sealed) {
		ring_leave_out(&pipeline->ring, item);
		return;
	}
	position = ring_append(&pipeline->ring, item);
	if (item->failed)
		pipeline_fail(pipeline, position);
}

void *feeder_run(void *data)
{
	stint_pipeline *pipeline = data;

	pthread_mutex_lock(&pipeline->lock);
	while (!pipeline->sealed) {
		const uint64_t number = pipeline->counts.pulled;
		struct item *item = NULL;
		int r;

		if (!feeder_may_pull(pipeline)) {
			pthread_cond_wait(&pipeline->for_feeder, &pipeline->lock);
			continue;
		}
		pthread_mutex_unlock(&pipeline->lock);
		r = pull(&pipeline->options, number, &item);
		pthread_mutex_lock(&pipeline->lock);
		if (r > 0)
			admit(pipeline, item);
		else if (r < 0 && !pipeline->sealed)
			pipeline_stop(pipeline, pipeline->ring.tail, r);
		pipeline->sealed |= r == 0;
		pipeline_settle(pipeline);
	}
	pthread_mutex_unlock(&pipeline->lock);
	return NULL;
}
