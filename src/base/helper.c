#include "base/helper.h"

#include <stdio.h>
#include <sys/mman.h>
#include <sys/wait.h>

#include "base/config.h"
#include "base/error.h"
#include "base/io.h"
#include "base/private.h"
#include "base/rundir.h"

#define ANSWER_MAX (16 * MIB)
/* Entries replace each other, so that the cache needs no cleaning. */
#define CACHE_SLOTS 256

/* The helper ends its answer with the task's result. Before a failure stands its message. */
static int read_answer(const char *task, int fd, struct buffer *output)
{
	int result, r;

	r = lseek(fd, 0, SEEK_SET) < 0 ? error_errno("cannot seek")
				       : io_read_all(fd, ANSWER_MAX, output);
	if (r < 0)
		return error_wrap(r, "stint-helper %s", task);
	if (output->size < sizeof result)
		return error_set(EIO, "stint-helper %s ended without an answer", task);
	output->size -= sizeof result;
	memcpy(&result, output->data + output->size, sizeof result);
	output->data[output->size] = '\0';
	return result < 0 ? error_set(-result, "%s", (const char *)output->data) : 0;
}

int helper_call(const char *task, const struct buffer *input, struct buffer *output)
{
	AUTO_CLOSE int in = memfd_create("question", MFD_CLOEXEC);
	AUTO_CLOSE int out = memfd_create("answer", MFD_CLOEXEC);
	int r = rundir_fd(), status = 0;
	pid_t pid;

	if (r < 0 || (r = buffer_check(input)) < 0)
		return r;
	if (in < 0 || out < 0 || io_write_all(in, input->data, input->size) < 0 ||
	    lseek(in, 0, SEEK_SET) < 0)
		return error_errno("cannot call stint-helper");
	/* The rest of the environment could steer the libraries, and so spoil the cache. */
	r = private_spawn((const char *[]){"stint-helper", task, config_source_hash, NULL},
			  (const char *[]){rundir_assignment(), NULL}, in, out, &pid);
	if (r < 0)
		return r;
	TEMP_FAILURE_RETRY(waitpid(pid, &status, 0));
	if (status != 0)
		return error_set(EIO, "stint-helper %s failed with wait status %d", task, status);
	return read_answer(task, out, output);
}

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
	if (io_read_file(rundir_fd(), name, 2 * ANSWER_MAX, output) < 0 ||
	    output->size < key->size || memcmp(output->data, key->data, key->size) != 0) {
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

	snprintf(draft, sizeof draft, "%s.%d", name, gettid());
	fd = openat(rundir_fd(), draft, O_WRONLY | O_CREAT | O_EXCL | O_CLOEXEC, 0600);
	if (fd >= 0 && (io_write_all(fd, key->data, key->size) < 0 ||
			io_write_all(fd, value->data, value->size) < 0 ||
			renameat(rundir_fd(), draft, rundir_fd(), name) < 0))
		unlinkat(rundir_fd(), draft, 0);
}

int helper_call_cached(const char *task, const struct buffer *input, struct buffer *output)
{
	static char boot[40];
	AUTO_BUFFER struct buffer key = {0};
	char name[40];
	int r = rundir_fd();

	if (r >= 0 && !boot[0])
		r = io_read_text_at(AT_FDCWD, "/proc/sys/kernel/random/boot_id", boot, sizeof boot);
	if (r < 0 || (r = buffer_check(input)) < 0)
		return r;
	buffer_printf(&key, "%s %s %zu\n", boot, config_source_hash, input->size);
	buffer_put(&key, input->data, input->size);
	r = buffer_check(&key);
	if (r < 0)
		return r;

	snprintf(name, sizeof name, "%s-%02x", task,
		 (unsigned)(hash_bytes(key.data, key.size) % CACHE_SLOTS));
	if (cache_get(name, &key, output))
		return 0;
	r = helper_call(task, input, output);
	if (r >= 0)
		cache_put(name, &key, output);
	return r;
}
