/* Taking a spec from a caller, and carrying it between processes. */
#pragma once

#include <stint/spec.h>

#include "base/buffer.h"

#define DEFAULT_PIDS 1024
/* In each of a spec's lists of paths. */
#define SPEC_PATHS_MAX 256

/* Copies a caller's struct of any size, or NULL, and checks it. Strings are not copied. */
int spec_import(const struct stint_spec *theirs, struct stint_spec *ret);

/* Refuses values out of range and options that contradict each other. Reads no file. */
int spec_check(const struct stint_spec *spec);

/* Also where the CPU limit implies it. 0 for none. */
uint64_t spec_wall_limit(const struct stint_spec *spec);

/* Leaves out the standard streams, which travel as descriptors. */
void spec_pack(const struct stint_spec *spec, struct buffer *to);

/* Strings point into what is being read. spec_unpacked_free also follows a failure. */
void spec_unpack(struct reader *from, struct stint_spec *ret);
void spec_unpacked_free(struct stint_spec *spec);
