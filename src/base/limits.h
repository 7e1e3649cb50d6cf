/* The caller's limits on files. A supervisor needs many open, and a program expects no change. */
#pragma once

#include <stdint.h>
#include <sys/resource.h>

int limits_raise_files(void);
const struct rlimit *limits_original_files(void);

/* The limit on a file's size holds in memory too, and the kernel enforces it with SIGXFSZ. */
int limits_check_file_size(uint64_t size);
