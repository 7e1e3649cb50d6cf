/* The threads that take queued items to the workers, since a call is timed by whoever waits. */
#include "lib/pipeline/pipeline.h"

/* A series has one limit, and one descriptor at its head. */
static bool may_follow(const struct item *item, const struct item *first)
{
	return !item->has_fd && item->timeout_ns == first->timeout_ns;
}

static void take_items(struct driver *driver)
{
	struct ring *ring = &driver->pipeline->ring;
	struct series *series = &driver->series;
	const size_t share = howmany(ring->queued, driver->pipeline->driver_count);

	while (series->count < MIN(driver->appetite, share)) {
		const uint64_t position = ring_first_queued(ring);
		struct item *item = ring_slot(ring, position)->item;

		if (series->count > 0 && !may_follow(item, driver->items[0]))
			break;
		ring_mark(ring, position, SLOT_RUNNING);
		driver->positions[series->count] = position;
		driver->items[series->count] = item;
		series->turns[series->count++] = (struct turn){item->input, item->input_size,
							       ring_address(ring, position), 0};
	}
	series->passed = 0;
	driver->errand = (struct errand){.series = series};
}

/* Without the lock. The result is filled in either way; an errno means that no item could run. */
static int run_items(struct driver *driver, struct stint_result *result)
{
	const stint_pipeline *pipeline = driver->pipeline;
	struct item *first = driver->items[0];
	int r;

	result_init(result);
	if (first->has_fd && !pipeline->options.lend_fds && item_protect_fd(first) < 0)
		return MIN(result_decide(result, STINT_ERROR, "%s", error_message()), 0);
	driver->invocation = (struct stint_invocation){
		.name = pipeline->name,
		.input = first->input,
		.input_size = first->input_size,
		.timeout_ns = first->timeout_ns,
		.output = driver->series.turns[0].output,
		.output_capacity = pipeline->options.item_size,
	};
	driver->errand.invocation = &driver->invocation;
	driver->series.fd = first->fd;
	r = errand_run(pipeline->invoker, &driver->errand, result);
	if (r < 0)
		result_decide(result, STINT_ERROR, "%s", error_message());
	return r;
}

/* Items that are taken and not run wait behind slower ones, while another worker may be idle. */
static void adapt_appetite(struct driver *driver, int64_t wall_ns)
{
	const uint64_t fitting =
		(driver->series.passed + 1) * SERIES_WINDOW / (uint64_t)MAX(wall_ns, 1);

	driver->appetite = MAX(MIN(MIN(fitting, 2 * driver->appetite), LENGTH(driver->items)), 1);
}

static void record_failure(struct driver *driver, const struct stint_result *result, int error)
{
	const uint64_t position = driver->positions[driver->series.passed];
	struct item *item = driver->items[driver->series.passed];

	item->failed = true;
	item->result = *result;
	item->result.data = NULL;
	item->result.data_size = 0;
	/* That is the time of the whole series. */
	if (driver->series.passed > 0)
		item->result.wall_ns = STINT_UNKNOWN;
	if (error == 0) {
		pipeline_fail(driver->pipeline, position);
		return;
	}
	ring_mark(&driver->pipeline->ring, position, SLOT_HOLE);
	pipeline_stop(driver->pipeline, position, error);
}

static void return_items(struct driver *driver, const struct stint_result *result, int error)
{
	struct ring *ring = &driver->pipeline->ring;
	const struct series *series = &driver->series;
	const size_t done = series->passed + (result->verdict == STINT_OK);

	for (size_t i = 0; i < done; i++) {
		driver->items[i]->output_size = series->turns[i].output_size;
		ring_mark(ring, driver->positions[i], SLOT_DONE);
	}
	for (size_t i = series->passed + 1; i < series->count; i++)
		ring_mark(ring, driver->positions[i], SLOT_QUEUED);
	driver->series.count = 0;
	if (result->verdict == STINT_OK)
		adapt_appetite(driver, result->wall_ns);
	else
		record_failure(driver, result, error);
}

void *driver_run(void *data)
{
	struct driver *driver = data;
	stint_pipeline *pipeline = driver->pipeline;

	pthread_mutex_lock(&pipeline->lock);
	while (!pipeline->closing) {
		struct stint_result result;
		int r;

		if (pipeline->ring.queued == 0) {
			pthread_cond_wait(&pipeline->for_drivers, &pipeline->lock);
			continue;
		}
		take_items(driver);
		pipeline_settle(pipeline);
		pthread_mutex_unlock(&pipeline->lock);
		r = run_items(driver, &result);
		pthread_mutex_lock(&pipeline->lock);
		return_items(driver, &result, r);
		pipeline_settle(pipeline);
	}
	pthread_mutex_unlock(&pipeline->lock);
	return NULL;
}
