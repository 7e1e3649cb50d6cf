#include "base/buffer.h"

#include <stdarg.h>
#include <stdio.h>

#include "base/error.h"
#include "base/strv.h"

void buffer_free(struct buffer *buffer)
{
	free(buffer->data);
	*buffer = (struct buffer){0};
}

void *buffer_reserve(struct buffer *buffer, size_t size)
{
	if (size > SIZE_MAX / 4 - buffer->size)
		buffer->failed = true;
	if (buffer->failed)
		return NULL;

	if (!buffer->data || buffer->size + size > buffer->capacity) {
		size_t capacity = MAX(MAX(buffer->size + size, 2 * buffer->capacity), 256);
		uint8_t *data = realloc(buffer->data, capacity);

		if (!data) {
			buffer->failed = true;
			return NULL;
		}
		buffer->data = data;
		buffer->capacity = capacity;
	}
	return buffer->data + buffer->size;
}

void buffer_put(struct buffer *buffer, const void *data, size_t size)
{
	void *room = buffer_reserve(buffer, size);

	if (room && size) {
		memcpy(room, data, size);
		buffer->size += size;
	}
}

void buffer_put_u64(struct buffer *buffer, uint64_t value)
{
	buffer_put(buffer, &value, sizeof value);
}

void buffer_put_string(struct buffer *buffer, const char *text)
{
	size_t size = text ? strlen(text) + 1 : 0;

	buffer_put_u64(buffer, size);
	buffer_put(buffer, text, size);
}

void buffer_put_strv(struct buffer *buffer, const char *const *strv)
{
	buffer_put_u64(buffer, strv ? strv_length(strv) + 1 : 0);
	FOR_EACH_STRING (text, strv)
		buffer_put_string(buffer, *text);
}

void buffer_append(struct buffer *buffer, const char *text, size_t length)
{
	char *room = buffer_reserve(buffer, length + 1);

	if (room) {
		*(char *)mempcpy(room, text, length) = '\0';
		buffer->size += length;
	}
}

void buffer_printf(struct buffer *buffer, const char *format, ...)
{
	char *room;

	for (size_t needed = 1; (room = buffer_reserve(buffer, needed));) {
		const size_t available = buffer->capacity - buffer->size;
		va_list arguments;
		int length;

		va_start(arguments, format);
		length = vsnprintf(room, available, format, arguments);
		va_end(arguments);
		if (length >= 0 && (size_t)length < available) {
			buffer->size += (size_t)length;
			return;
		}
		*room = '\0';
		buffer->failed = length < 0;
		needed = (size_t)length + 1;
	}
}

int buffer_check(const struct buffer *buffer)
{
	return buffer->failed ? error_no_memory() : 0;
}

const void *reader_bytes(struct reader *reader, size_t size)
{
	const uint8_t *bytes = reader->at;

	if (size > reader->left)
		reader->failed = true;
	if (reader->failed || !bytes)
		return NULL;
	reader->at += size;
	reader->left -= size;
	return bytes;
}

void reader_copy(struct reader *reader, void *to, size_t size)
{
	const void *bytes = reader_bytes(reader, size);

	if (bytes)
		memcpy(to, bytes, size);
	else
		memset(to, 0, size);
}

uint64_t reader_u64(struct reader *reader)
{
	uint64_t value;

	reader_copy(reader, &value, sizeof value);
	return value;
}

uint64_t reader_at_most(struct reader *reader, uint64_t most)
{
	const uint64_t value = reader_u64(reader);

	reader->failed |= value > most;
	return reader->failed ? 0 : value;
}

const char *reader_string(struct reader *reader)
{
	uint64_t size = reader_u64(reader);
	const char *text = size ? reader_bytes(reader, size) : NULL;

	if (text && strnlen(text, size) != size - 1) {
		reader->failed = true;
		return NULL;
	}
	return text;
}

const char **reader_strv(struct reader *reader)
{
	uint64_t slots = reader_u64(reader);
	const char **strv;

	if (slots == 0)
		return NULL;
	strv = slots - 1 <= reader->left / sizeof(uint64_t) ? calloc(slots, sizeof *strv) : NULL;
	if (!strv) {
		reader->failed = true;
		return NULL;
	}
	for (size_t i = 0; i < slots - 1; i++) {
		strv[i] = reader_string(reader);
		if (!strv[i])
			reader->failed = true;
	}
	return strv;
}

int reader_finish(const struct reader *reader)
{
	return reader->failed || reader->left ? error_set(EBADMSG, "malformed message") : 0;
}
