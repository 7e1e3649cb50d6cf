/* SPDX-License-Identifier: MIT */
/* What every topic of the API shares: units, initialisers, errors and the supervisor. */
#ifndef STINT_CORE_H
#define STINT_CORE_H

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

#ifdef __cplusplus
/* C++ compilers would otherwise warn about each field that STINT_INIT leaves at its default. */
#pragma GCC system_header
extern "C" {
#endif

#define STINT_API __attribute__((visibility("default")))

#define STINT_USEC UINT64_C(1000)
#define STINT_MSEC UINT64_C(1000000)
#define STINT_SEC UINT64_C(1000000000)

/* Initialises a struct of this API: STINT_INIT(stint_spec, .time_ns = STINT_SEC). */
#define STINT_INIT(...) STINT_INIT_FIELDS(__VA_ARGS__, )
#define STINT_INIT_FIELDS(type, ...)                                                               \
	{                                                                                          \
		.size = sizeof(struct type), __VA_ARGS__                                           \
	}

typedef struct stint_supervisor stint_supervisor;

struct stint_options {
	size_t size;
	const char *supervisor; /* "private", "system" or a socket's path; NULL for the default */
};

/* Starts a supervisor. The options may be NULL. */
STINT_API int stint_open(const struct stint_options *options, stint_supervisor **ret);

/* Cancels what still runs, and returns when every box is gone. Takes NULL. */
STINT_API void stint_close(stint_supervisor *supervisor);

/* What the calling thread's last failed call was doing, and why it failed. */
STINT_API const char *stint_last_error(void);

STINT_API const char *stint_version(void);

#ifdef __cplusplus
}
#endif

#endif
