/* The kernel's lists of names, such as "cpu,cpuacct". */
#pragma once

#include "base/common.h"

/* The list ends at a colon, a newline or the end of the text. */
static inline bool commas_have(const char *list, const char *name)
{
	for (;; list++) {
		size_t length = strcspn(list, ",:\n");

		if (length == strlen(name) && memcmp(list, name, length) == 0)
			return true;
		list += length;
		if (*list != ',')
			return false;
	}
}
