/* Checking a caller's struct, which leads with its size. */
#pragma once

#include <stddef.h>

/* For one that the library fills in. Refuses NULL. */
#define sized_check_output(pointer, type) sized_check(pointer, sizeof(struct type), #type)

/* For one that it reads. Also refuses a later version's field that is set, and would be ignored. */
#define sized_check_input(pointer, type) sized_check_known(pointer, sizeof(struct type), #type)

int sized_check(const void *theirs, size_t size, const char *type);
int sized_check_known(const void *theirs, size_t size, const char *type);
