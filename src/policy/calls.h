/* What stint knows about this machine's ABIs and their system calls, without any library. */
#pragma once

#include "base/common.h"

struct call_range {
	uint32_t first;
	uint32_t count;
};

struct abi {
	/* libseccomp's token, and what the kernel reports. They differ for x32. */
	uint32_t token;
	uint32_t arch;
	/* All the numbers that belong to it, and those among them that may have a name. */
	struct call_range owned;
	struct call_range named[2];
};

/* The native one is first. Those of one arch are adjacent, in the order of their numbers. */
extern const struct abi abis[];
extern const size_t abi_count;
/* How the "arches" of a Docker profile spell the native one. */
extern const char abi_docker_name[];

/* Whether the name is in a list of names that are separated by spaces. */
bool call_listed(const char *name, const char *list);

/* A bit for each argument of which the kernel reads only the low 32 bits. */
unsigned call_narrow_arguments(const char *name);
