#include "lib/invoke/shared.h"

#include <fcntl.h>
#include <sys/mman.h>

#include "base/error.h"
#include "base/limits.h"

int shared_file(const char *name, size_t size)
{
	AUTO_CLOSE int file = -1;
	const int r = limits_check_file_size(size);

	if (r < 0)
		return r;
	file = memfd_create(name, MFD_CLOEXEC | MFD_ALLOW_SEALING);
	if (file < 0 || ftruncate(file, (off_t)size) < 0)
		return error_errno("cannot make a file in memory of %zu bytes", size);
	return fd_take(&file);
}

/*
 * mlockall and a core dump would each fill in every hole. So the mapping starts as one page, and
 * grows once it is exempt from both.
 */
static void *map_sparse(int file, size_t size)
{
	void *seed = mmap(NULL, 1, PROT_READ | PROT_WRITE, MAP_SHARED | MAP_NORESERVE, file, 0);
	void *base;

	if (seed == MAP_FAILED)
		return seed;
	munlock(seed, 1);
	madvise(seed, 1, MADV_DONTDUMP);
	base = mremap(seed, 1, size, MREMAP_MAYMOVE);
	if (base == MAP_FAILED)
		munmap(seed, 1);
	return base;
}

int shared_map(size_t size, enum shared_use use, void *ret)
{
	const int seals = F_SEAL_SHRINK | F_SEAL_GROW | F_SEAL_SEAL |
			  (use == SHARED_READ_ONLY ? F_SEAL_FUTURE_WRITE : 0);
	AUTO_CLOSE int file = shared_file("stint", size);
	void *base;
	int r;

	if (file < 0)
		return file;
	base = use == SHARED_SPARSE ? map_sparse(file, size)
				    : mmap(NULL, size, PROT_READ | PROT_WRITE,
					   MAP_SHARED | MAP_NORESERVE, file, 0);
	if (base != MAP_FAILED && fcntl(file, F_ADD_SEALS, seals) == 0 &&
	    madvise(base, size, MADV_DONTFORK) == 0) {
		*(void **)ret = base;
		return fd_take(&file);
	}
	r = error_errno("cannot make %zu bytes of shared memory", size);
	if (base != MAP_FAILED)
		munmap(base, size);
	return r;
}

int shared_add(struct shared_table *table, size_t size, bool writable, void **ret)
{
	struct shared_buffer *buffer = &table->places[1];
	int r;

	while (buffer->id && buffer < &table->places[CALL_BUFFERS_MAX])
		buffer++;
	if (buffer->id || size == 0)
		return error_set(size ? ENOSPC : EINVAL,
				 "an invoker may have %d shared buffers, of 1 byte or more",
				 CALL_BUFFERS_MAX);
	r = buffer->fd =
		shared_map(size, writable ? SHARED_WRITABLE : SHARED_READ_ONLY, &buffer->base);
	if (r < 0)
		return r;
	/* Whoever touches a page first is charged for it, and that must not be a worker. */
	if (madvise(buffer->base, size, MADV_POPULATE_WRITE) < 0) {
		r = error_errno("cannot get %zu bytes of shared memory", size);
		munmap(buffer->base, size);
		close(buffer->fd);
		return r;
	}
	buffer->size = size;
	buffer->writable = writable;
	buffer->id = table->epoch + 1;
	table->epoch++;
	table->last_used = MAX(table->last_used, (uint32_t)(buffer - table->places));
	*ret = buffer->base;
	return 0;
}

static void release(struct shared_table *table, struct shared_buffer *buffer)
{
	/* An idle worker still maps it. The seal of one that is not writable forbids this. */
	fallocate(buffer->fd, FALLOC_FL_PUNCH_HOLE | FALLOC_FL_KEEP_SIZE, 0, (off_t)buffer->size);
	munmap(buffer->base, buffer->size);
	close(buffer->fd);
	buffer->id = 0;
	table->epoch++;
}

void shared_remove(struct shared_table *table, const void *base)
{
	struct span span;

	if (shared_locate(table, base, 1, &span) && span.offset == 0)
		release(table, &table->places[span.buffer]);
}

void shared_clear(struct shared_table *table)
{
	for (uint32_t i = 1; i <= table->last_used; i++)
		if (table->places[i].id)
			release(table, &table->places[i]);
}

bool shared_locate(const struct shared_table *table, const void *start, size_t size,
		   struct span *ret)
{
	for (uint32_t i = 1; i <= table->last_used; i++) {
		const struct shared_buffer *buffer = &table->places[i];
		const uintptr_t offset = (uintptr_t)start - (uintptr_t)buffer->base;

		if (buffer->id && offset < buffer->size && size <= buffer->size - offset) {
			*ret = (struct span){offset, size, i};
			return true;
		}
	}
	return false;
}
