/* stint/join.h */
#include "lib/join/join.h"

#include "base/error.h"

#define ERRNO_MAX 4095

int stint_value_set(struct stint_value *kept, const void *bytes, size_t size)
{
	void *copy;

	if (!kept || (size > 0 && !bytes))
		return error_set(EINVAL, "the value, or its %zu bytes, is NULL", size);
	copy = malloc(MAX(size, 1));
	if (!copy)
		return error_no_memory();
	/* Before the free, since the bytes may be part of the old value. */
	if (size > 0)
		memcpy(copy, bytes, size);
	free(kept->data);
	*kept = (struct stint_value){copy, size};
	return 1;
}

static int replace(struct stint_value *kept, const void *offered, size_t size, void *data)
{
	(void)data;
	if (size == kept->size && (size == 0 || memcmp(kept->data, offered, size) == 0))
		return 0;
	return stint_value_set(kept, offered, size);
}

int join_values(stint_join *rule, void *data, const struct stint_value *kept, const void *offered,
		size_t size, struct stint_value *ret)
{
	struct stint_value joined = {0};
	int r = stint_value_set(&joined, kept->data, kept->size);

	if (r < 0)
		return r;
	r = (rule ?: replace)(&joined, offered, size, data);
	if (r > 0) {
		*ret = joined;
		return 1;
	}
	free(joined.data);
	if (r == 0)
		return 0;
	errno = r < -ERRNO_MAX ? EINVAL : -r;
	return error_errno("the join rule refused the value");
}
