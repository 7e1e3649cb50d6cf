#include "base/sealed.h"

#include <sys/mman.h>

#include "base/error.h"
#include "base/io.h"

int sealed_copy(int file, off_t size, const char *name)
{
	const int seals = F_SEAL_SEAL | F_SEAL_SHRINK | F_SEAL_GROW | F_SEAL_WRITE;
	AUTO_CLOSE int copy = memfd_create(name, MFD_CLOEXEC | MFD_ALLOW_SEALING);

	if (copy < 0 || io_copy(file, copy, size) < 0 || fcntl(copy, F_ADD_SEALS, seals) < 0)
		return error_errno("cannot copy %s", name);
	return fd_take(&copy);
}
