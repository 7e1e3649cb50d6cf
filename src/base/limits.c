#include "base/limits.h"

#include <sys/resource.h>

#include "base/error.h"

static struct rlimit original;

int limits_raise_files(void)
{
	if (getrlimit(RLIMIT_NOFILE, &original) < 0 ||
	    setrlimit(RLIMIT_NOFILE, &(struct rlimit){original.rlim_max, original.rlim_max}) < 0)
		return error_errno("cannot raise the limit on open files");
	return 0;
}

int limits_restore_files(void)
{
	if (setrlimit(RLIMIT_NOFILE, &original) < 0)
		return error_errno("cannot restore the limit on open files");
	return 0;
}
