/* INI as people save it, with the line of each fault. */
#pragma once

#include <stddef.h>

/* Each may change its text, which lasts only for the call. */
struct ini_handlers {
	int (*section)(void *data, char *name);
	int (*key)(void *data, const char *key, char *value);
	void *data;
};

/* Stops at the first failure, and puts "NAME:LINE: " before its message. */
int config_ini_parse(const char *name, const char *text, size_t size,
		     const struct ini_handlers *handlers);
