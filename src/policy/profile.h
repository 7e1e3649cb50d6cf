/* Reads a policy in the format of OCI, Docker and Podman. */
#pragma once

#include "policy/ruleset.h"

/* The warnings may be NULL. The set starts as zeros; free it after a failure too. */
int profile_read(const char *name, const char *text, size_t size, struct buffer *warnings,
		 struct ruleset *set);
