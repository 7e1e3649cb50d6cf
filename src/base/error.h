/* A failure is a negative errno, with a message that is kept for the calling thread. */
#pragma once

#include "base/common.h"

#define ERROR_MAX 1024
/* A daemon that runs is passed over in silence by one who is not yet in its group. */
#define ADVICE_STINTD "use stintd (\"stint status\" says what that needs)"

void error_format(const char *format, ...) PRINTF_LIKE(1, 2);
int error_format_errno(const char *format, ...) PRINTF_LIKE(1, 2);
void error_prepend(const char *format, ...) PRINTF_LIKE(1, 2);
const char *error_message(void);

/* A failure that has to outlast other calls. `code` is 0 while there is none. */
struct kept_error {
	int code;
	char message[ERROR_MAX];
};

/* Keeps the current message with this negative errno, unless one is kept already. */
void error_keep(struct kept_error *kept, int code);
/* Makes it current again, and gives its code. */
int error_recall(const struct kept_error *kept);

/* These are macros so that compilers and analysers see that the result is negative. */

/* Sets the message, and gives -code. */
#define error_set(code, ...) (error_format(__VA_ARGS__), -(code))

/* Sets "message: what errno says", and gives -errno. */
#define error_errno(...) error_negative(error_format_errno(__VA_ARGS__))

/* Puts "message: " before the current message, and gives r. */
#define error_wrap(r, ...) (error_prepend(__VA_ARGS__), (r))

#define error_no_memory() error_set(ENOMEM, "out of memory")

static inline int error_negative(int code)
{
	int r = -code;

	return r < 0 ? r : -EIO;
}
