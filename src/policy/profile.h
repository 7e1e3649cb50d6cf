/* Reads a policy in the format of OCI, Docker and Podman into libseccomp. */
#pragma once

#include "base/buffer.h"

struct profile {
	/* What libseccomp made of it, as struct sock_filter. The caller frees it. */
	struct buffer program;
	/* A bit for each entry of `abis` that it lists. */
	unsigned abis;
};

/* The warnings may be NULL. */
int profile_read(const char *name, const char *text, size_t size, struct buffer *warnings,
		 struct profile *ret);
