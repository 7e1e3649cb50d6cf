/* Pipelines: batches, failures, descriptors and the ring's bounds. */
#include "support/functions.h"

#include <pthread.h>
#include <stint/pipeline.h>
#include <sys/socket.h>
#include <sys/stat.h>

#include "model/calls.h"

#define ITEMS_MAX 4096
#define WORDS_IN_AN_ITEM 13
#define ITEM_SIZE (WORDS_IN_AN_ITEM * sizeof(uint64_t))
#define POISON UINT64_MAX

/* What the function does with an input. Those that fail leave their slot half written. */
enum fate {
	GOOD,
	SHORT,
	SLOW,
	FAILS,
	TOO_LARGE,
	CRASHES,
	HANGS,
	FORGES_PROGRESS,
	SPOILS_NEIGHBOUR,
};

struct order {
	uint64_t id, fate;
};

static int make(stint_call *call, void *data)
{
	const struct order *order = stint_call_input(call, NULL);
	const size_t count = order->fate == SHORT ? 1 : WORDS_IN_AN_ITEM;
	volatile uint64_t *words = stint_call_output(call, count * sizeof *words);
	static struct mailbox *mailbox;

	(void)data;
	/* A worker's first input lies at a fixed distance from it. */
	mailbox = mailbox ?: (struct mailbox *)((char *)order - MAILBOX_INPUT);
	words[0] = POISON;
	if (order->fate == FAILS)
		return stint_call_fail(call, "bad \033[31m%d", (int)order->id);
	if (order->fate == TOO_LARGE)
		return !stint_call_output(call, ITEM_SIZE + 1);
	if (order->fate == FORGES_PROGRESS)
		mailbox->sequel.passed += 1 + order->id % 2 * FOLLOWERS_MAX;
	if (order->fate == CRASHES || order->fate == FORGES_PROGRESS)
		return raise(SIGKILL);
	while (order->fate == HANGS)
		words[0] = POISON;
	if (order->fate == SLOW)
		sleep_ns(slow_ms(60));
	if (order->fate == SPOILS_NEIGHBOUR)
		words[-1] = POISON;
	for (size_t i = 0; i < count; i++)
		words[i] = order->id + i + 1;
	return 0;
}

/* Gives what it can read, after trying to change it. */
static int read_fd(stint_call *call, void *data)
{
	const int fd = stint_call_fd(call);
	char path[32], *output = stint_call_output(call, ITEM_SIZE - 1);
	const ssize_t got = read(fd, output, ITEM_SIZE - 1);

	(void)data;
	snprintf(path, sizeof path, "/proc/self/fd/%d", fd);
	if (truncate(path, 0) < 0)
		fchmod(fd, 0);
	return got < 0 || fd > FIRST_WORKER_FD + WORKER_FDS;
}

struct rig {
	struct stint_pipeline_options options;
	stint_pipeline *pipeline;
	size_t count;
	int ending; /* of the source */
	enum fate fates[ITEMS_MAX];
	int fds[ITEMS_MAX]; /* 0 for none */
	struct order order;
	atomic_size_t pulled, allowed;

	pthread_t consumer;
	unsigned seen[ITEMS_MAX];
	enum stint_verdict verdicts[ITEMS_MAX];
	char last_message[256];
	uint64_t delivered[ITEMS_MAX];
	size_t delivered_count;
};

static int next_order(struct stint_input *input, void *data)
{
	struct rig *rig = data;

	while (input->id >= rig->allowed)
		sleep_ns(MS(1));
	if (input->id == rig->count)
		return rig->ending;
	rig->order = (struct order){input->id, rig->fates[input->id]};
	input->data = &rig->order;
	input->data_size = sizeof rig->order;
	input->fd = rig->fds[input->id] ?: -1;
	if (rig->order.fate == HANGS && input->timeout_ns == 0 && rig->options.keep_going)
		input->timeout_ns = MS(10);
	rig->pulled++;
	return 1;
}

static void note_left_out(uint64_t id, const struct stint_result *result, void *data)
{
	struct rig *rig = data;

	expect_true(pthread_equal(pthread_self(), rig->consumer));
	rig->seen[id]++;
	rig->verdicts[id] = result->verdict;
	if (result->verdict != STINT_CANCELLED)
		snprintf(rig->last_message, sizeof rig->last_message, "%s", result->message);
}

static struct rig *rig_new(size_t count, uint32_t batch_size)
{
	struct rig *rig = keep(calloc(1, sizeof *rig));

	rig->options = (struct stint_pipeline_options)STINT_INIT(
		stint_pipeline_options, .name = "make", .source = next_order,
		.left_out = note_left_out, .data = rig, .item_size = ITEM_SIZE,
		.batch_size = batch_size);
	rig->count = count;
	rig->allowed = SIZE_MAX;
	rig->consumer = pthread_self();
	return rig;
}

static void rig_close(void *data)
{
	struct rig *rig = data;

	rig->allowed = SIZE_MAX;
	stint_pipeline_free(pointer_take(&rig->pipeline));
}

static void rig_start(struct rig *rig, stint_invoker *invoker)
{
	expect_success(stint_pipeline_new(invoker, &rig->options, &rig->pipeline));
	defer(rig_close, rig);
}

static stint_invoker *workers(uint32_t count)
{
	return invoker_open(NULL, OPTIONS(.workers = count));
}

static void check_item(const struct rig *rig, const struct stint_batch *batch, size_t index)
{
	const uint64_t id = batch->ids[index];
	const uint64_t *words = (const uint64_t *)batch->data + index * WORDS_IN_AN_ITEM;
	const size_t count = rig->fates[id] == SHORT ? 1 : WORDS_IN_AN_ITEM;

	assert_int_equal(batch->sizes[index], count * sizeof *words);
	for (size_t i = 0; i < WORDS_IN_AN_ITEM; i++)
		assert_int_equal(words[i], i < count ? id + i + 1 : 0);
}

static int take(struct rig *rig, struct stint_batch *batch)
{
	const int r = stint_pipeline_next(rig->pipeline, slow_ms(20000), batch);

	if (r <= 0)
		return r;
	assert_int_equal((uintptr_t)batch->data % 4096, 0);
	/* Only the last may be short. */
	assert_int_equal(rig->delivered_count % rig->options.batch_size, 0);
	for (size_t i = 0; i < batch->count; i++) {
		if (streq(rig->options.name, "make"))
			check_item(rig, batch, i);
		rig->seen[batch->ids[i]]++;
		rig->verdicts[batch->ids[i]] = STINT_OK;
		rig->delivered[rig->delivered_count++] = batch->ids[i];
	}
	return r;
}

static void expect_each_once(struct rig *rig)
{
	rig_close(rig);
	for (size_t id = 0; id < ITEMS_MAX; id++)
		assert_int_equal(rig->seen[id], id < rig->pulled);
}

/* Gives how it ended, with the message kept. */
static int drain(struct rig *rig, const char **ret_message)
{
	struct stint_batch batch = STINT_INIT(stint_batch);
	int r;

	while ((r = take(rig, &batch)) > 0)
		;
	if (ret_message)
		*ret_message = format("%s", stint_last_error());
	assert_int_equal(stint_pipeline_next(rig->pipeline, 0, &batch), r);
	expect_each_once(rig);
	return r;
}

static void expect_first_in_order(const struct rig *rig, size_t count)
{
	assert_int_equal(rig->delivered_count, count);
	for (size_t i = 0; i < count; i++)
		assert_int_equal(rig->delivered[i], i);
}

TEST(items_come_in_order_in_whole_batches_and_a_short_last_one)
{
	stint_invoker *const invokers[] = {workers(3),
					   invoker_open(NULL, OPTIONS(.kind = STINT_WORKER_NONE))};
	static const size_t counts[] = {0, 1, 64, 4001};

	for (size_t i = 0; i < 4 * LENGTH(counts); i++) {
		struct rig *rig = rig_new(counts[i / 4], 32);

		for (size_t id = 0; id < rig->count; id++)
			rig->fates[id] = id % 7 ? GOOD : SHORT;
		rig->options.copy = i & 1;
		rig_start(rig, invokers[i >> 1 & 1]);
		assert_int_equal(drain(rig, NULL), 0);
		expect_first_in_order(rig, rig->count);
	}
}

static enum stint_verdict verdict_of(enum fate fate)
{
	return fate < FAILS     ? STINT_OK
	       : fate < CRASHES ? STINT_FAILED
	       : fate == HANGS  ? STINT_TIME
				: STINT_SIGNAL;
}

TEST(whatever_fails_each_item_is_accounted_for_once_and_no_slot_is_half_written)
{
	stint_invoker *invoker = workers(3);

	for (unsigned round = 0, seed = 1; round < (unsigned)rounds(40); round++) {
		struct rig *rig = rig_new((size_t)rand_r(&seed) % 600, 1 + rand_r(&seed) % 40);
		const int one_in = 1 + rand_r(&seed) % 12;

		for (size_t id = 0; id < rig->count; id++)
			rig->fates[id] = rand_r(&seed) % 150 == 0 ? CRASHES + rand_r(&seed) % 2
					 : rand_r(&seed) % one_in ? rand_r(&seed) % 2
								  : FAILS + rand_r(&seed) % 2;
		rig->options.keep_going = true;
		rig->options.copy = round % 3 == 0;
		rig->options.batches = round % 5;
		rig_start(rig, invoker);
		assert_int_equal(drain(rig, NULL), 0);
		assert_int_equal(rig->pulled, rig->count);
		for (size_t id = 0; id < rig->count; id++)
			assert_int_equal(rig->verdicts[id], verdict_of(rig->fates[id]));
	}
}

TEST(by_default_the_first_failure_stops_it_after_the_items_before)
{
	stint_invoker *invoker = workers(2);

	for (enum fate fate = FAILS; fate <= HANGS; fate++) {
		struct rig *rig = rig_new(ITEMS_MAX - 1, 16);
		const char *message;

		rig->fates[195] = SLOW;
		rig->fates[200] = fate;
		rig->fates[201] = FAILS;
		rig->options.timeout_ns = slow_ms(fate == HANGS ? 600 : 20000);
		rig_start(rig, invoker);
		assert_int_equal(drain(rig, &message), -ECANCELED);
		expect_first_in_order(rig, 200);
		assert_int_equal(rig->verdicts[200], verdict_of(fate));
		expect_contains(message,
				format("item 200: %s: ", stint_verdict_name(verdict_of(fate))));
		expect_lacks(message, "\033");
		expect_between(rig->pulled, 201, 300);
	}
}

TEST(each_item_has_a_limit_of_its_own)
{
	struct rig *rig = rig_new(400, 8);

	/* Together they are over the limit, and they come when items go to the worker in runs. */
	for (size_t id = 300; id < 310; id++)
		rig->fates[id] = SLOW;
	rig->fates[380] = HANGS;
	rig->options.timeout_ns = slow_ms(400);
	rig->options.keep_going = true;
	rig_start(rig, workers(1));
	assert_int_equal(drain(rig, NULL), 0);
	assert_int_equal(rig->delivered_count, 399);
	assert_int_equal(rig->verdicts[380], STINT_TIME);
	expect_contains(rig->last_message, "ran past the limit");
}

TEST(a_limit_of_for_ever_ends_no_item)
{
	struct rig *rig = rig_new(400, 8);

	rig->fates[300] = rig->fates[301] = SLOW;
	rig->options.timeout_ns = STINT_FOREVER;
	rig_start(rig, workers(1));
	assert_int_equal(drain(rig, NULL), 0);
}

TEST(the_ring_holds_the_source_back_and_freeing_accounts_for_the_rest)
{
	struct stint_pipeline_counts counts = STINT_INIT(stint_pipeline_counts);
	struct stint_batch batch = STINT_INIT(stint_batch);
	struct rig *rig = rig_new(1000, 10);

	rig->options.batches = 3;
	rig->fates[25] = HANGS;
	rig_start(rig, workers(2));
	for (size_t taken = 0; taken < 2; taken++) {
		assert_int_equal(take(rig, &batch), 1);
		WAIT_UNTIL(stint_pipeline_count(rig->pipeline, &counts) == 0 &&
			   counts.pulled == 30 + 10 * taken);
		sleep_ns(MS(30));
		assert_int_equal(rig->pulled, 30 + 10 * taken);
		assert_int_equal(counts.delivered, 10 + 10 * taken);
		check_item(rig, &batch, 9);
	}
	assert_int_equal(stint_pipeline_next(rig->pipeline, MS(10), &batch), -EAGAIN);
	expect_each_once(rig);
	assert_int_equal(rig->verdicts[25], STINT_CANCELLED);
}

TEST(a_source_that_blocks_holds_back_no_batch_and_its_error_comes_last)
{
	struct stint_batch batch = STINT_INIT(stint_batch);
	struct rig *rig = rig_new(23, 8);
	const char *message;

	rig->fates[2] = HANGS;
	rig->allowed = 9;
	rig->ending = -ENOSPC;
	rig->options.keep_going = true;
	rig_start(rig, workers(2));
	assert_int_equal(take(rig, &batch), 1);
	assert_int_equal(batch.ids[2], 8);
	rig->allowed = SIZE_MAX;
	assert_int_equal(drain(rig, &message), -ENOSPC);
	expect_contains(message, "the source failed after 23 inputs");
	assert_int_equal(rig->delivered_count, 22);
}

TEST(only_the_copying_mode_keeps_a_hostile_worker_from_a_batch_that_is_held)
{
	for (int copy = 0; copy < 2; copy++) {
		struct stint_batch batch = STINT_INIT(stint_batch);
		/* 512 items fill whole pages, so that the batches touch. */
		struct rig *rig = rig_new(513, 512);
		const uint64_t *last;

		rig->fates[512] = SPOILS_NEIGHBOUR;
		rig->allowed = 512;
		rig->options.copy = copy;
		rig_start(rig, workers(1));
		assert_int_equal(take(rig, &batch), 1);
		last = (const uint64_t *)batch.data + 512 * WORDS_IN_AN_ITEM - 1;
		rig->allowed = SIZE_MAX;
		assert_int_equal(take(rig, &batch), 1);
		assert_int_equal(*last, copy ? 511 + WORDS_IN_AN_ITEM : POISON);
	}
}

TEST(a_worker_that_forges_its_progress_gets_no_slot_delivered)
{
	struct rig *rig = rig_new(500, 64);

	rig->fates[200] = rig->fates[401] = FORGES_PROGRESS;
	rig->options.keep_going = true;
	rig_start(rig, workers(1));
	assert_int_equal(drain(rig, NULL), 0);
	expect_true(rig->verdicts[200] == STINT_SIGNAL && rig->verdicts[401] == STINT_SIGNAL);
}

TEST(an_init_and_a_check_run_for_each_item)
{
	struct rig *rig = rig_new(100, 8);

	rig->options.name = "echo_even";
	rig->options.keep_going = true;
	rig_start(rig, workers(2));
	assert_int_equal(drain(rig, NULL), 0);
	for (size_t id = 0; id < rig->count; id++)
		assert_int_equal(rig->verdicts[id], id % 2 ? STINT_WRONG : STINT_OK);
}

static struct rig *rig_of_descriptors(void)
{
	struct rig *rig = rig_new(104, 200);
	int ends[4];

	file_write("file", "skip this text");
	assert_int_equal(chmod("file", 0666), 0);
	assert_int_equal(pipe2(ends, O_CLOEXEC), 0);
	assert_int_equal(socketpair(AF_UNIX, SOCK_STREAM | SOCK_CLOEXEC, 0, ends + 2), 0);
	assert_int_equal(write(keep_fd(ends[1]), "this text", 9), 9);
	assert_int_equal(write(keep_fd(ends[3]), "this text", 9), 9);
	rig->fds[0] = ends[2];
	rig->fds[1] = open(".", O_RDONLY | O_CLOEXEC);
	rig->fds[2] = open("huge", O_RDWR | O_CREAT | O_CLOEXEC, 0600);
	assert_int_equal(ftruncate(rig->fds[2], 2 * GIB), 0);
	rig->fds[3] = ends[0];
	for (size_t id = 4; id < rig->count; id++)
		lseek(rig->fds[id] = open("file", O_RDONLY | O_CLOEXEC), 5, SEEK_SET);
	rig->options.name = "read_fd";
	rig->options.keep_going = true;
	return rig;
}

TEST(a_worker_reads_a_descriptor_and_cannot_change_its_file_or_leave_by_it)
{
	struct stint_batch batch = STINT_INIT(stint_batch);
	stint_invoker *invoker = workers(2);
	struct rig *rig = rig_of_descriptors();

	rig_start(rig, invoker);
	assert_int_equal(take(rig, &batch), 1);
	assert_int_equal(batch.count, 101);
	for (size_t i = 0; i < batch.count; i++)
		expect_equal((char *)batch.data + i * ITEM_SIZE, "this text");
	assert_int_equal(drain(rig, NULL), 0);
	for (size_t id = 0; id < rig->count; id++) {
		assert_int_equal(rig->verdicts[id], id < 3 ? STINT_ERROR : STINT_OK);
		assert_int_equal(fcntl(rig->fds[id], F_GETFD), -1);
	}
	expect_contains(rig->last_message, "lend_fds");
	expect_equal(file_text("file"), "skip this text");
}

TEST(lent_descriptors_are_the_callers_own)
{
	stint_invoker *invoker = workers(1);
	struct rig *rig = rig_of_descriptors();

	rig->options.lend_fds = true;
	rig_start(rig, invoker);
	assert_int_equal(drain(rig, NULL), 0);
	/* The worker has taken the rights from the directory that it was lent. */
	assert_int_equal(chmod(getenv("PWD") ?: ".", 0700), 0);
	assert_int_equal(rig->verdicts[0], STINT_OK);
	assert_int_equal(rig->verdicts[2], STINT_OK);
	assert_int_equal(file_size("file"), 0);
}

TEST(mistakes_are_refused_with_their_cause)
{
	stint_invoker *invoker = workers(1);
	struct rig *rig = rig_new(100, 8);
	const struct stint_pipeline_options good = rig->options;
	struct stint_pipeline_options bad[] = {good, good, good, good, good, good, good};
	static const char *const causes[] = {"STINT_INIT", "source", "item_size",
					     "batch_size", "slots",  "this host has",
					     "name"};
	const char *message;

	bad[0].size = 0;
	bad[1].source = NULL;
	bad[2].item_size = SIZE_MAX;
	bad[3].batch_size = 0;
	bad[4].batches = bad[4].batch_size = UINT32_MAX;
	bad[5].item_size = GIB;
	bad[5].batches = 100000;
	bad[6].name = NULL;
	for (size_t i = 0; i < LENGTH(bad); i++) {
		expect_true(stint_pipeline_new(invoker, &bad[i], &rig->pipeline) < 0);
		expect_contains(stint_last_error(), causes[i]);
	}
	assert_int_equal(rig->pulled, 0);

	rig->options.name = "misspelt";
	rig->options.keep_going = true;
	rig_start(rig, invoker);
	assert_int_equal(drain(rig, &message), -ENOENT);
	expect_contains(message, "misspelt");
}

int main(int argc, char **argv)
{
	stint_register("make", make, NULL, NULL);
	stint_register("read_fd", read_fd, NULL, NULL);
	functions_register(argc, argv);
	return tests_main();
}
