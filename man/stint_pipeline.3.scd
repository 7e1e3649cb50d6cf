stint_pipeline(3)

# NAME

stint_pipeline, stint_pipeline_new, stint_pipeline_next, stint_pipeline_count, stint_pipeline_free - decode untrusted inputs in parallel, into batches

# SYNOPSIS

```
#include <stint.h>

struct stint_input {
	size_t size;
	uint64_t id;
	const void *data;
	size_t data_size;
	int fd;
	uint64_t timeout_ns;
};

typedef int stint_source(struct stint_input *input, void *data);
typedef void stint_left_out(uint64_t id, const struct stint_result *result,
                            void *data);

struct stint_pipeline_options {
	size_t size;
	const char *name;
	stint_source *source;
	stint_left_out *left_out;
	void *data;
	size_t item_size;
	uint32_t batch_size, batches;
	uint64_t timeout_ns;
	bool keep_going, copy, lend_fds;
};

struct stint_batch {
	size_t size;
	void *data;
	size_t count;
	const uint64_t *ids;
	const size_t *sizes;
};

struct stint_pipeline_counts {
	size_t size;
	uint64_t pulled, delivered, left_out;
};

int stint_pipeline_new(stint_invoker *invoker,
                       const struct stint_pipeline_options *options,
                       stint_pipeline **ret);
int stint_pipeline_next(stint_pipeline *pipeline, uint64_t timeout_ns,
                        struct stint_batch *batch);
int stint_pipeline_count(stint_pipeline *pipeline,
                         struct stint_pipeline_counts *counts);
void stint_pipeline_free(stint_pipeline *pipeline);
```

# DESCRIPTION

A pipeline pulls inputs from a source, has an invoker's workers make an *item* of
each in a slot of a ring, and gives one consumer the items in batches. Every input
that was pulled is either in one batch or left out, once.

*stint_pipeline_new*() starts pulling at once. The workers, their number and their
limits are those of _invoker_, which must outlive the pipeline; see
*stint_invoker_new*(3). They stay warm for the next pipeline, as for the next epoch.

## Options

_name_
	The function, registered or loaded. It reads *stint_call_input*(3) or
	*stint_call_fd*(3), and writes up to _item_size_ bytes with
	*stint_call_output*(3). Its input is aligned to 64 bytes. An init and a check
	run for each item.

_source_, _left_out_, _data_
	See below. Both functions get _data_. _left_out_ may be NULL.

_item_size_, _batch_size_
	The bytes in a slot, up to 1 GiB, and the slots in a batch.

_batches_
	The ring's capacity, the consumer's batch included. While it is full the source
	is not called. 0 means 4, or more if that leaves a worker fewer than two slots.
	A ring may have 1,048,576 slots.

_timeout_ns_
	The limit for each item, or 0 for none. Waiting for a worker does not count.
	Quick items go to a worker up to 64 at a time, and may then overrun by a
	sixteenth of the limit or 500 microseconds, whichever is less.

_keep_going_
	Leave out an item that fails, and go on. By default it stops the pipeline.

_copy_, _lend_fds_
	See *HOSTILE WORKERS*.

## The source

One thread of the library calls _source_, with all signals blocked. It returns 1 once
it has filled in _input_, 0 at the end, or a negative *errno* value, which stops the
pipeline. It may block: items that it has given go on meanwhile.

_id_
	Any number. It starts as the count of earlier inputs.

_data_, _data_size_
	Up to 1 GiB, which is copied when the source returns.

_fd_
	A descriptor, which the pipeline takes over and closes, or -1. An input may have
	both bytes and a descriptor.

_timeout_ns_
	This item's limit. It starts as the pipeline's.

The source is also held back while 64 MiB of inputs wait, or 32 descriptors more than
there are workers, or 1024 failures of which the consumer has not heard.

## The consumer

*stint_pipeline_next*() gives the previous batch back to the ring, and waits for the
next for at most _timeout_ns_, which may be 0 or *STINT_FOREVER*. Initialise _batch_ with
*STINT_INIT(stint_batch)*.

_data_ is the start of a page, and has _count_ items with no gaps. _count_ is
_batch_size_, except in the last batch. _ids_ has the items' ids, and _sizes_ how many
bytes each function gave; zeros fill the rest of its slot. All are valid until the
next call, and the consumer may write to _data_.

Items come in the order of their inputs, except that the slot of one that is left out
goes to a later one. Which that is depends on timing. Only if it is finished already
is it copied.

*stint_pipeline_count*() gives how many inputs have been pulled, and how many of those
have been delivered and left out. Any thread may call it.

*stint_pipeline_free*() cancels the items that are on their way, along with the workers
that run them, and waits for a source that is being called. It takes NULL. No other
call on the pipeline may be in progress.

## Failures

_left_out_ hears of each item that no batch will hold. It is called from within
*stint_pipeline_next*() and *stint_pipeline_free*(), and so needs no lock. _result_ is as
in *stint_invoke*(3), without data, and valid for that call. Its verdict is
*STINT_ERROR* for an input that was refused or could not be read, and
*STINT_CANCELLED* for one that was on its way when the pipeline stopped.

A slot whose function failed, hung or crashed is never delivered, and is used again only
once the function has returned or its worker is dead.

When a pipeline stops, the consumer first gets all the items before the cause, and then
the error. If no worker can be started, or none has the function, it stops even with
_keep_going_.

# HOSTILE WORKERS

An input may take over the worker that decodes it. That worker stays in its box and
within its limits, and cannot change _count_, _ids_, or make a size exceed _item_size_.

By default every worker maps the whole ring, which saves a copy. A hostile one can then
*read and change any item at any time, also in the batch that the consumer holds*. So a
value that the consumer has checked may differ when it is used. That is harmless for
pixels, and is not for a length or an index.

With _copy_ the ring is the caller's private memory, and each output is copied there once
its function has returned. A worker sees no other worker's items, and nothing changes
in a batch. It can still see, spoil or fail the other items that it is given itself.

A descriptor can give more than its bytes: a file can be opened again for writing, and a
directory or a socket leads out of the box. So for a regular file, of up to 1 GiB, the
worker gets a sealed copy in memory at the same position; an unnamed pipe is passed on;
and other kinds are refused. _lend_fds_ passes on every descriptor as it is.

# RETURN VALUE

*stint_pipeline_next*() returns 1 with a batch and 0 at the end. The others return 0.
Else a negative *errno* value, with a message in *stint_last_error*(3).

# ERRORS

*-EAGAIN*
	No batch was ready within the timeout. The pipeline goes on.

*-ECANCELED*
	An item failed. The message has its id and its verdict.

*-EBUSY*
	Another call of *stint_pipeline_next*() is in progress.

*-EINVAL*, *-ENOMEM*
	An option is malformed, or the ring is too large.

Also the source's own, with *-EIO* in place of *-EAGAIN*, and those of *stint_invoke*(3).

# EXAMPLES

This prints the squares of 0 to 9 in three lines. _examples/decode_png.c_ in the source
decodes a folder of PNG files into tensors.

```
#include <stdio.h>
#include <stint.h>

static int square(stint_call *call, void *data)
{
	const long *in = (const long *)stint_call_input(call, NULL);

	*(long *)stint_call_output(call, sizeof *in) = *in * *in;
	return 0;
}

static int count_to_ten(struct stint_input *input, void *data)
{
	*(long *)data = (long)input->id;
	input->data = data;
	input->data_size = sizeof(long);
	return input->id < 10;
}

int main(int argc, char **argv)
{
	long number;
	struct stint_pipeline_options options = STINT_INIT(
		stint_pipeline_options, .name = "square", .source = count_to_ten,
		.data = &number, .item_size = sizeof(long), .batch_size = 4,
		.timeout_ns = STINT_SEC);
	struct stint_batch batch = STINT_INIT(stint_batch);
	stint_supervisor *supervisor = NULL;
	stint_invoker *invoker = NULL;
	stint_pipeline *pipeline = NULL;
	int r;

	stint_register("square", square, NULL, NULL);
	stint_worker_main(argc, argv);
	if ((r = stint_open(NULL, &supervisor)) == 0 &&
	    (r = stint_invoker_new(supervisor, NULL, &invoker)) == 0)
		r = stint_pipeline_new(invoker, &options, &pipeline);
	while (r >= 0 && (r = stint_pipeline_next(pipeline, STINT_FOREVER, &batch)) > 0)
		for (size_t i = 0; i < batch.count; i++)
			printf("%ld%c", ((long *)batch.data)[i],
			       i + 1 < batch.count ? ' ' : '\\n');
	if (r < 0)
		fprintf(stderr, "%s\\n", stint_last_error());
	stint_pipeline_free(pipeline);
	stint_invoker_free(invoker);
	stint_close(supervisor);
}
```

# SEE ALSO

*stint*(3), *stint_register*(3), *stint_invoker_new*(3), *stint_invoke*(3)
