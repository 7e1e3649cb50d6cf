/*
 * Writing and reading packed bytes. Both remember their first failure, so that a caller does a run
 * of steps and checks once.
 */
#pragma once

#include "base/common.h"

struct buffer {
	uint8_t *data;
	size_t size;
	size_t capacity;
	bool failed;
};

void buffer_free(struct buffer *buffer);
#define AUTO_BUFFER CLEANUP(buffer_free)

/* Room for this many more bytes, not yet counted in the size; NULL on failure. */
void *buffer_reserve(struct buffer *buffer, size_t size);
void buffer_put(struct buffer *buffer, const void *data, size_t size);
void buffer_put_u64(struct buffer *buffer, uint64_t value);
/* Both keep NULL apart from empty. */
void buffer_put_string(struct buffer *buffer, const char *text);
void buffer_put_strv(struct buffer *buffer, const char *const *strv);
/* These append text, which may not lie in the buffer. A NUL follows, not counted in the size. */
void buffer_append(struct buffer *buffer, const char *text, size_t length);
void buffer_printf(struct buffer *buffer, const char *format, ...) PRINTF_LIKE(2, 3);
int buffer_check(const struct buffer *buffer);

static inline void buffer_puts(struct buffer *buffer, const char *text)
{
	buffer_append(buffer, text, strlen(text));
}

struct reader {
	const uint8_t *at;
	size_t left;
	bool failed;
};

static inline struct reader reader_of(const struct buffer *buffer)
{
	return (struct reader){.at = buffer->data, .left = buffer->size};
}

/* After a failure these give NULL or zeros. Bytes and strings point into what is being read. */
const void *reader_bytes(struct reader *reader, size_t size);
void reader_copy(struct reader *reader, void *to, size_t size);
uint64_t reader_u64(struct reader *reader);
/* A greater number is a failure. */
uint64_t reader_at_most(struct reader *reader, uint64_t most);
const char *reader_string(struct reader *reader);
/* The caller frees the array, and not its strings. */
const char **reader_strv(struct reader *reader);
/* Fails unless everything was well formed and has been read. */
int reader_finish(const struct reader *reader);
