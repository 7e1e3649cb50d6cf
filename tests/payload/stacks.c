/* Commands whose stacks, or whose switches, are known. */
#include "payload.h"

#include <sys/prctl.h>

#define SEPARATE __attribute__((noinline))
/* Asking for its address makes a function keep a frame pointer, whatever the options. */
#define KEEP_FRAME() __asm__ volatile("" : : "r"(__builtin_frame_address(0)) : "memory")

static SEPARATE uint64_t used_ns(void)
{
	struct timespec used;

	clock_gettime(CLOCK_THREAD_CPUTIME_ID, &used);
	return used.tv_sec * STINT_SEC + used.tv_nsec;
}

static inline __attribute__((always_inline)) void spin_here(int64_t milliseconds)
{
	for (uint64_t until = used_ns() + milliseconds * STINT_MSEC; used_ns() < until;)
		for (int i = 0; i < 500000; i++)
			__asm__ volatile("");
}

/* The tests overwrite some of these symbols in copies of the payload. */
#define SPINNER(function, symbol)                                                                  \
	void function(int64_t milliseconds) __asm__(symbol);                                       \
	SEPARATE void function(int64_t milliseconds)                                               \
	{                                                                                          \
		KEEP_FRAME();                                                                      \
		spin_here(milliseconds);                                                           \
		__asm__ volatile("# " symbol);                                                     \
	}

#define ROOM "________________________________________________________________"
#define MORE_ROOM ROOM ROOM ROOM ROOM ROOM ROOM

SPINNER(seventy, "seventy")
SPINNER(twenty, "twenty")
SPINNER(ten, "ten")
SPINNER(area, "_ZNK6shapes6CircleIdE4areaEv")
SPINNER(placeholder, "placeholder" MORE_ROOM MORE_ROOM MORE_ROOM)

/* In milliseconds of CPU time. */
COMMAND(split, 1)
{
	KEEP_FRAME();
	seventy(integer(args[0]) * 7 / 10);
	twenty(integer(args[0]) * 2 / 10);
	ten(integer(args[0]) / 10);
	return 0;
}

COMMAND(spin_in_cpp, 1)
{
	area(integer(args[0]));
	return 0;
}

/* NAME MILLISECONDS */
COMMAND(spin_as, 2)
{
	must(prctl(PR_SET_NAME, args[0]));
	placeholder(integer(args[1]));
	return 0;
}

/* Its frame is too large to see past. */
static SEPARATE void without_pointer(int64_t milliseconds)
{
	char bulk[4096];

	spin_here(milliseconds);
	__asm__ volatile("" : : "r"(bulk) : "memory");
}

COMMAND(spin_without_frame_pointer, 1)
{
	without_pointer(integer(args[0]));
	return 0;
}

static SEPARATE void frameless_leaf(void)
{
	for (int i = 0; i < 500000; i++)
		__asm__ volatile("");
}

static SEPARATE void descend(int64_t depth, int64_t milliseconds) /* NOLINT(misc-no-recursion) */
{
	const uint64_t until = used_ns() + milliseconds * STINT_MSEC;

	if (depth > 1)
		descend(depth - 1, milliseconds);
	while (used_ns() < until)
		frameless_leaf();
	KEEP_FRAME();
}

/* DEPTH MILLISECONDS */
COMMAND(spin_deep, 2)
{
	KEEP_FRAME();
	descend(integer(args[0]), integer(args[1]));
	return 0;
}

/* Two processes pass a byte there and back, so many times. */
COMMAND(rally, 1)
{
	int there[2], back[2];
	char byte = 0;

	must(pipe(there));
	must(pipe(back));
	if (must(fork()) == 0)
		while (read(there[0], &byte, 1) == 1)
			must(write(back[1], &byte, 1));
	for (int64_t left = integer(args[0]); left > 0; left--) {
		must(write(there[1], &byte, 1));
		must(read(back[0], &byte, 1));
	}
	return 0;
}
