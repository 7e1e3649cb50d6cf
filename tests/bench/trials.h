/* Measuring a command line of stint's at several sizes, through each interface that it has. */
#pragma once

#include "series.h"

/*
 * Lines are expanded as by a shell, before the clock starts, in an empty folder. $N is the size,
 * and $BWRAP is bubblewrap with that folder writable. `stint` and `load` are on PATH.
 */
struct trial {
	const char *what;
	const char *noun; /* as in struct series */
	/* The last is ten times the large input, or if `limited`, the large input itself. */
	uint64_t sizes[SIZES];
	const char *ours;
	const char *peer, *theirs;
	const char *setup; /* a script, for each size */
	void (*prepare)(uint64_t size);
	bool limited; /* ten times the last size is refused */
	bool flat;
	bool cli_only;
	int status;
	double own_ns; /* for each unit of size, the program's own time, which is left out */
};

#define AT(...) .sizes = {__VA_ARGS__}
/* In place of the noun and the sizes, for something that has no size. */
#define ONCE "", AT(0)

/* As root, it first moves this process to a mount namespace of its own. */
void trials_run(const struct trial *trials, size_t count);
