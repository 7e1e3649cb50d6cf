/* Where results go: a line for each job, written as it ends. */
#pragma once

#include "cli/batch/fence.h"

enum ledger_mode {
	LEDGER_FRESH, /* refuses a file that holds anything */
	LEDGER_OVERWRITE,
	LEDGER_RESUME,
};

struct ledger {
	const struct fence *fence;
	const char *path;
	int fd;
	bool owned; /* a regular file that was opened by name, and is locked */
};

/* The path may be "-". The file is left as it is; ledger_close also follows a failure. */
int ledger_open(struct ledger *ledger, const struct fence *fence, const char *path,
		enum ledger_mode mode);
int ledger_empty(struct ledger *ledger);

/* Gives 1 to keep the result's line, and 0 to drop it. */
typedef int ledger_visitor(void *data, const json_t *result);

/* Goes through an earlier run's results, and drops a last line that was only partly written. */
int ledger_replay(struct ledger *ledger, ledger_visitor *visit, void *data);

int ledger_append(struct ledger *ledger, const struct buffer *line);
int ledger_close(struct ledger *ledger);
