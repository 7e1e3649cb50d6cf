/* What the libFuzzer targets share. */
#pragma once

#include <assert.h>

#include "base/buffer.h"

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size);

/* A copy that ends where its allocation does, so that a read past the end is caught. */
static inline struct buffer fuzz_bytes(const uint8_t *data, size_t size)
{
	struct buffer copy = {.data = malloc(MAX(size, 1)), .size = size, .capacity = size};

	assert(copy.data);
	memcpy(copy.data, data, size);
	return copy;
}

static inline char *fuzz_text(const uint8_t *data, size_t size)
{
	char *text = strndup((const char *)data, size);

	assert(text);
	return text;
}

/*
 * Takes the input as edits to a valid message, which reach deeper than bytes made from nothing, and
 * need no seeds in a binary format. Three bytes are a place and its new value; two left over cut
 * the message short.
 */
static inline struct buffer fuzz_edited(const struct buffer *valid, const uint8_t *data,
					size_t size)
{
	size_t kept = size % 3 == 2 ? (size_t)(data[size - 2] << 8 | data[size - 1]) : SIZE_MAX;
	struct buffer copy = fuzz_bytes(valid->data, MIN(kept, valid->size));

	for (; size >= 3 && copy.size > 0; data += 3, size -= 3)
		copy.data[(size_t)(data[0] << 8 | data[1]) % copy.size] = data[2];
	return copy;
}
