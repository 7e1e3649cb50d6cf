#include "lib/sized.h"

#include "base/error.h"

/* No version of a struct will be larger; a size beyond it was never set. */
#define SIZED_MAX 4096

int sized_check(const void *theirs, size_t size, const char *type)
{
	const size_t *their_size = theirs;

	if (!theirs)
		return error_set(EINVAL, "the struct %s is NULL", type);
	if (*their_size < size || *their_size > SIZED_MAX)
		return error_set(EINVAL,
				 "the struct's size is %zu: initialise it with STINT_INIT(%s)",
				 *their_size, type);
	return 0;
}

int sized_check_known(const void *theirs, size_t size, const char *type)
{
	int r = sized_check(theirs, size, type);

	for (size_t at = size; r >= 0 && at < *(const size_t *)theirs; at++)
		if (((const uint8_t *)theirs)[at])
			r = error_set(
				E2BIG,
				"the struct %s sets a field that this libstint is too old to know",
				type);
	return r;
}
