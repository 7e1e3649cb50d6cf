/* The process that becomes the program. */
#pragma once

#include "box/init.h"

/* The places in the message that lets it go. Init sends /dev/null for what does not apply. */
enum program_fd {
	PROGRAM_DIRECTORY = STREAMS,
	PROGRAM_WORKER,
	PROGRAM_FDS = PROGRAM_WORKER + WORKER_FDS,
};

/*
 * In a new child of init. Confines itself, sends a byte and the seccomp listener over the link, and
 * waits there for its streams.
 */
_Noreturn void program_main(const struct init *init, int link);
