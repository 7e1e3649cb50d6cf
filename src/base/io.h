/*
 * Whole reads and writes, which also wait on a descriptor that is in non-blocking mode. A failure's
 * message names the path where there is one.
 */
#pragma once

#include <fcntl.h>
#include <sys/stat.h>

#include "base/buffer.h"

/* Appends up to the end of the file; -EFBIG past the limit. A NUL follows, not in the size. */
int io_read_all(int fd, size_t limit, struct buffer *to);
int io_read_file(int dir, const char *path, size_t limit, struct buffer *to);

int io_write_all(int fd, const void *data, size_t size);

/* Where programs give their reason: a file's last line that is not blank, or the end of it. */
const char *io_last_line(int fd, char *text, size_t size);

/* Duplicates a descriptor that the user named, if it is open for O_RDONLY or O_WRONLY. */
int io_dup_named(const char *name, int fd, int access);

/* Copies a file's first bytes, or all if it is shorter, and leaves its position alone. */
int io_copy(int from, int to, off_t size);

/* For the kernel's small files: one read from the start, as a string without its last newline. */
int io_read_text(int fd, char *text, size_t size);
int io_read_text_at(int dir, const char *path, char *text, size_t size);
int io_write_text_at(int dir, const char *path, const char *text);

/* The number on the line that starts with "key " or "key:", or -1. */
int64_t io_keyed_number(const char *text, const char *key);

/* Closes every descriptor but those listed. Sorts the list, and passes over negative entries. */
int io_close_others(int *keep, size_t count);

static inline bool io_same_file(const struct stat *a, const struct stat *b)
{
	return a->st_dev == b->st_dev && a->st_ino == b->st_ino;
}
