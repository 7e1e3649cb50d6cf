/* A stand-in for a file, to hand to a program that must not change it. */
#pragma once

#include <sys/types.h>

/* Gives a file in memory with at most so many of its first bytes. `name` is for messages. */
int sealed_copy(int file, off_t size, const char *name);
