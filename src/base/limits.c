#include "base/limits.h"

#include "base/error.h"

static struct rlimit original;

int limits_raise_files(void)
{
	if (getrlimit(RLIMIT_NOFILE, &original) < 0 ||
	    setrlimit(RLIMIT_NOFILE, &(struct rlimit){original.rlim_max, original.rlim_max}) < 0)
		return error_errno("cannot raise the limit on open files");
	return 0;
}

const struct rlimit *limits_original_files(void)
{
	return &original;
}

int limits_lower(int resource, rlim_t value)
{
	struct rlimit limit;

	if (getrlimit(resource, &limit) < 0)
		return -1;
	limit.rlim_cur = limit.rlim_max = MIN(value, limit.rlim_max);
	return setrlimit(resource, &limit);
}

int limits_check_file_size(uint64_t size)
{
	struct rlimit limit;

	if (getrlimit(RLIMIT_FSIZE, &limit) < 0 || size <= limit.rlim_cur)
		return 0;
	return error_set(EFBIG,
			 "a file of %ju bytes is needed, and the limit on a file's size is %ju. "
			 "Raise it with \"ulimit -f\"",
			 (uintmax_t)size, (uintmax_t)limit.rlim_cur);
}
