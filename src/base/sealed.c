#include "base/sealed.h"

#include <sys/mman.h>

#include "base/error.h"
#include "base/io.h"

#define UNSIZED_MAX ((off_t)GIB)

int sealed_copy(int file, off_t size, const char *name)
{
	const int seals = F_SEAL_SEAL | F_SEAL_SHRINK | F_SEAL_GROW | F_SEAL_WRITE;
	AUTO_CLOSE int copy = memfd_create(name, MFD_CLOEXEC | MFD_ALLOW_SEALING);
	const off_t position = lseek(file, 0, SEEK_CUR);

	if (copy < 0 || position < 0 || io_copy(file, copy, size ?: UNSIZED_MAX) < 0 ||
	    fcntl(copy, F_ADD_SEALS, seals) < 0)
		return error_errno("cannot copy %s", name);
	if (size == 0 && lseek(copy, 0, SEEK_CUR) == UNSIZED_MAX)
		return error_set(EFBIG, "cannot copy %s: it has no size, and no end within 1 GiB",
				 name);
	if (lseek(copy, position, SEEK_SET) < 0)
		return error_errno("cannot seek in %s", name);
	return fd_take(&copy);
}
