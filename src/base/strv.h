/* Lists of strings that end with NULL. A NULL list is an empty one. */
#pragma once

#include "base/common.h"

#define FOR_EACH_STRING(item, strv)                                                                \
	for (const char *const *(item) = (const char *const *)(strv); (item) && *(item); (item)++)

size_t strv_length(const char *const *strv);
bool strv_contains(const char *const *strv, const char *text);

/* A new array of the same strings, with room for so many more. */
const char **strv_borrow(const char *const *strv, size_t room);

/* These lists own their strings. Appending goes through the whole list. */
int strv_append(char ***strv, const char *text);
char **strv_copy(const char *const *strv);
void strv_free(char ***strv);
#define AUTO_STRV CLEANUP(strv_free)

static inline const char *const *strv_const(char **strv)
{
	return (const char *const *)strv;
}
