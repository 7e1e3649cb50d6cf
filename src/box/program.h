/* The process that becomes the program. */
#pragma once

#include "box/page.h"
#include "model/filter.h"

/* The places in the message that lets it go. Init sends /dev/null for what does not apply. */
enum program_fd {
	PROGRAM_DIRECTORY = STREAMS,
	PROGRAM_WORKER,
	PROGRAM_FDS = PROGRAM_WORKER + WORKER_FDS,
};

/*
 * Confines itself, sends a byte and the seccomp listener over the link, and waits there for its
 * streams. The filter is NULL without a sandbox. `proc` is the supervisor's.
 */
_Noreturn void program_main(const struct blueprint *blueprint, struct page *page,
			    const struct group *group, const struct filter *filter, int link,
			    int proc);
