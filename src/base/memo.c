#include "base/memo.h"

#include <stdio.h>

#include "base/config.h"
#include "base/error.h"
#include "base/io.h"
#include "base/limits.h"
#include "base/rundir.h"

#define ENTRY_MAX (32 * MIB)
/* Entries replace each other, so that the cache needs no cleaning. */
#define CACHE_SLOTS 256

static uint64_t hash_bytes(const uint8_t *data, size_t size)
{
	uint64_t hash = size;

	for (size_t at = 0; at < size; at += sizeof hash) {
		uint64_t word = 0;

		memcpy(&word, data + at, MIN(sizeof word, size - at));
		hash = (hash ^ word) * UINT64_C(0x9e3779b97f4a7c15);
		hash ^= hash >> 32;
	}
	return hash;
}

static bool cache_get(const char *name, const struct buffer *key, struct buffer *output)
{
	buffer_reserve(output, key->size + 32 * KIB);
	if (io_read_file(rundir_fd(), name, ENTRY_MAX, output) < 0 || output->size < key->size ||
	    memcmp(output->data, key->data, key->size) != 0) {
		buffer_free(output);
		return false;
	}
	output->size -= key->size;
	memmove(output->data, output->data + key->size, output->size + 1);
	return true;
}

/* A cache that cannot be written only costs time. */
static void cache_put(const char *name, const struct buffer *key, const struct buffer *value)
{
	char draft[64];
	AUTO_CLOSE int fd = -1;

	if (limits_check_file_size(key->size + value->size) < 0)
		return;
	snprintf(draft, sizeof draft, "%s.%d", name, gettid());
	fd = openat(rundir_fd(), draft, O_WRONLY | O_CREAT | O_EXCL | O_CLOEXEC, 0600);
	if (fd >= 0 && (io_write_all(fd, key->data, key->size) < 0 ||
			io_write_all(fd, value->data, value->size) < 0 ||
			renameat(rundir_fd(), draft, rundir_fd(), name) < 0))
		unlinkat(rundir_fd(), draft, 0);
}

int memo_call(memo_work *work, const char *task, const struct buffer *input, struct buffer *output)
{
	static char boot[40];
	AUTO_BUFFER struct buffer key = {0};
	char name[40];
	int r = rundir_fd();

	if (r >= 0 && !boot[0])
		r = io_read_text_at(AT_FDCWD, "/proc/sys/kernel/random/boot_id", boot, sizeof boot);
	if (r < 0 || buffer_check(input) < 0)
		return work(task, input, output);
	buffer_printf(&key, "%s %s %zu\n", boot, config_source_hash, input->size);
	buffer_put(&key, input->data, input->size);
	r = buffer_check(&key);
	if (r < 0)
		return r;

	snprintf(name, sizeof name, "%s-%02x", task,
		 (unsigned)(hash_bytes(key.data, key.size) % CACHE_SLOTS));
	if (cache_get(name, &key, output))
		return 0;
	r = work(task, input, output);
	if (r >= 0)
		cache_put(name, &key, output);
	return r;
}
