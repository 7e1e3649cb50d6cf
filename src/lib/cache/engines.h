/*
 * SQLite and Snappy, which are loaded with the first cache. Linking them would bring them and
 * libstdc++ into every caller and worker, which would take twice as long to start and to die.
 */
#pragma once

#include <snappy-c.h>
#include <sqlite3.h>

/* clang-format off */
#define SQLITE_FUNCTIONS(X) \
	X(bind_blob64) X(bind_int) X(bind_int64) X(bind_text) X(busy_handler) X(changes) \
	X(clear_bindings) X(close) X(column_blob) X(column_bytes) X(column_int) X(column_int64) \
	X(column_text) X(db_config) X(errcode) X(errmsg) X(exec) X(finalize) X(open_v2) \
	X(prepare_v2) X(reset) X(step) X(system_errno)
/* clang-format on */
#define SNAPPY_FUNCTIONS(X) X(compress) X(max_compressed_length) X(uncompress)

#define SQLITE_POINTER(name) typeof(sqlite3_##name) *(name);
#define SNAPPY_POINTER(name) typeof(snappy_##name) *(name);

extern struct sqlite_functions {
	SQLITE_FUNCTIONS(SQLITE_POINTER)
} sqlite;

extern struct snappy_functions {
	SNAPPY_FUNCTIONS(SNAPPY_POINTER)
} snappy;

/* Fills in both, for the life of the process. */
int engines_load(void);
