#include "base/sealed.h"

#include <poll.h>
#include <sys/mman.h>

#include "base/error.h"
#include "base/io.h"
#include "base/limits.h"

#define UNSIZED_MAX ((off_t)GIB)

/* A file such as /proc/kmsg has no end: reading it waits, and no signal or limit would be heard. */
static int copy_unsized(int file, int copy)
{
	char chunk[16 * KIB];
	ssize_t got;
	int r;

	for (off_t at = 0; at < UNSIZED_MAX; at += got) {
		if (TEMP_FAILURE_RETRY(poll(&(struct pollfd){file, POLLIN, 0}, 1, 0)) == 0)
			return error_set(EINVAL, "it has no end, and waits for more data");
		got = TEMP_FAILURE_RETRY(pread(file, chunk, sizeof chunk, at));
		if (got <= 0)
			return got < 0 ? error_errno("cannot read") : 0;
		if ((r = limits_check_file_size((uint64_t)(at + got))) < 0 ||
		    (r = io_write_all(copy, chunk, (size_t)got)) < 0)
			return r;
	}
	return error_set(EFBIG, "it has no size, and no end within 1 GiB");
}

int sealed_copy(int file, off_t size, const char *name)
{
	const int seals = F_SEAL_SEAL | F_SEAL_SHRINK | F_SEAL_GROW | F_SEAL_WRITE;
	AUTO_CLOSE int copy = memfd_create(name, MFD_CLOEXEC | MFD_ALLOW_SEALING);
	const off_t position = lseek(file, 0, SEEK_CUR);
	int r;

	if (copy < 0 || position < 0)
		return error_errno("cannot copy %s", name);
	r = size == 0 ? copy_unsized(file, copy)
		      : limits_check_file_size((uint64_t)size) ?: io_copy(file, copy, size);
	if (r < 0)
		return error_wrap(r, "cannot copy %s", name);
	if (fcntl(copy, F_ADD_SEALS, seals) < 0 || lseek(copy, position, SEEK_SET) < 0)
		return error_errno("cannot seal %s", name);
	return fd_take(&copy);
}
