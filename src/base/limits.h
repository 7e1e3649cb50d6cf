/* This process's resource limits. */
#pragma once

#include <stdint.h>
#include <sys/resource.h>

/* A supervisor needs many open, and a program expects no change. */
int limits_raise_files(void);
const struct rlimit *limits_original_files(void);

/* For good, to at most that value. Fails as setrlimit does. */
int limits_lower(int resource, rlim_t value);

/* The limit on a file's size holds in memory too, and the kernel enforces it with SIGXFSZ. */
int limits_check_file_size(uint64_t size);
