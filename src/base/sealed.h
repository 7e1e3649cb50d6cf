/* A stand-in for a file, to hand to a program that must not change it. */
#pragma once

#include <sys/types.h>

/*
 * Gives a file in memory with the same contents and position. `size` is that of fstat. The kernel's
 * own files have a size of 0, and are read to their end, or refused if that would wait. `name` is
 * for messages.
 */
int sealed_copy(int file, off_t size, const char *name);
