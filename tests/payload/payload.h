/* The program that the tests run in boxes: `payload COMMAND [ARG]...`. */
#pragma once

#include <fcntl.h>
#include <inttypes.h>
#include <signal.h>
#include <stdio.h>

#include "base/clock.h"
#include "base/common.h"

/* The status of a command whose attempt the kernel refused. It prints the errno's name. */
#define REFUSED 3

/* Defines a command that takes this many arguments. It returns the exit status. */
#define COMMAND(name, count)                                                                       \
	static int command_##name(char **args);                                                    \
	__attribute__((constructor)) static void add_##name(void)                                  \
	{                                                                                          \
		command_add(#name, count, command_##name);                                         \
	}                                                                                          \
	static int command_##name(char **args __attribute__((unused)))

void command_add(const char *name, int argument_count, int (*function)(char **args));

int64_t integer(const char *text);
/* Exits with REFUSED if the result is negative. */
long must(long result);
/* Tells the test that the program is under way. */
void say_ready(void);
_Noreturn void sleep_forever(void);
void touch_memory(size_t size);
