#include "base/strv.h"

#include "base/error.h"

size_t strv_length(const char *const *strv)
{
	size_t length = 0;

	FOR_EACH_STRING (text, strv)
		length++;
	return length;
}

bool strv_contains(const char *const *strv, const char *text)
{
	FOR_EACH_STRING (item, strv)
		if (streq(*item, text))
			return true;
	return false;
}

int strv_append(char ***strv, const char *text)
{
	size_t length = strv_length(strv_const(*strv));
	char **longer = reallocarray(*strv, length + 2, sizeof *longer);

	if (!longer)
		return error_no_memory();
	*strv = longer;
	longer[length] = strdup(text);
	longer[length + 1] = NULL;
	return longer[length] ? 0 : error_no_memory();
}

char **strv_copy(const char *const *strv)
{
	size_t length = strv_length(strv);
	char **copy = calloc(length + 1, sizeof *copy);

	for (size_t i = 0; copy && i < length; i++) {
		copy[i] = strdup(strv[i]);
		if (!copy[i])
			strv_free(&copy);
	}
	return copy;
}

const char **strv_borrow(const char *const *strv, size_t room)
{
	const size_t length = strv_length(strv);
	const char **copy = calloc(length + room + 1, sizeof *copy);

	if (copy && length)
		memcpy(copy, strv, length * sizeof *copy);
	return copy;
}

void strv_free(char ***strv)
{
	for (char **text = *strv; text && *text; text++)
		free(*text);
	free(*strv);
	*strv = NULL;
}
