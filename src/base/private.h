/* Starting stint's private programs, which lie in libexec/stint. */
#pragma once

#include <limits.h>

#include "base/common.h"

void private_path(const char *name, char path[PATH_MAX]);

/*
 * Starts argv[0] in a session of its own, with `input` and `output` as its stdin and stdout,
 * /dev/null as its stderr, and no other descriptor.
 */
int private_spawn(const char *const argv[], const char *const environment[], int input, int output,
		  pid_t *ret);
