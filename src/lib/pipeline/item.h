/* One input, from its source until the consumer has heard of it. */
#pragma once

#include <stint/pipeline.h>
#include <sys/queue.h>

#include "base/common.h"

struct item {
	uint64_t id, timeout_ns;
	void *input;
	size_t input_size;
	int fd;
	bool has_fd; /* can be read while a driver replaces the descriptor */
	size_t output_size;

	bool failed;
	struct stint_result result; /* once it has failed, or is left out */
	STAILQ_ENTRY(item) link;
};

STAILQ_HEAD(items, item);

/* NULL without memory. */
struct item *item_new(void);
void item_free(struct item *item);

/* Copies the bytes, and takes over the descriptor even if it fails. */
int item_fill(struct item *item, const struct stint_input *input);
void item_drop_input(struct item *item);

/* Leaves it with a descriptor through which a worker can do no more than read the input. */
int item_protect_fd(struct item *item);
