/* The cache's database: where it lies, its format, and its statements. See stint-cache(5). */
#pragma once

#include "base/path.h"
#include "lib/cache/engines.h"

#define STORE_VERSION 1
#define STORE_STATEMENTS 12

/* One thread at a time may use it. */
struct store {
	char directory[PATH_MAX];
	uint64_t busy_since; /* when another connection began to hold this one up */
	sqlite3 *db;         /* NULL until it is needed */
	struct {
		const char *sql;
		sqlite3_stmt *statement;
	} prepared[STORE_STATEMENTS];
};

/* The first step. Chooses the directory, or the default for NULL, and touches nothing in it. */
int store_locate(struct store *store, const char *directory);
bool store_exists(const struct store *store);

/* Makes what is missing. -EBADMSG for a damaged file, -EPROTONOSUPPORT for a newer format. */
int store_connect(struct store *store);
void store_disconnect(struct store *store);

/* Empties a database that store_connect or a statement has found damaged. */
int store_reset(struct store *store);

/* A new descriptor of the file whose bytes are locked. Byte 0 is the store's own. */
int store_open_locks(const struct store *store);
/* Takes the command and the type of fcntl. Gives a negative errno without a message. */
int store_lock(int fd, int command, short type, off_t byte);

/* The SQL is a constant. The statement is kept for the next time: declare it AUTO_RESET. */
int store_prepare(struct store *store, const char *sql, sqlite3_stmt **ret);
void statement_reset(sqlite3_stmt **statement);
#define AUTO_RESET CLEANUP(statement_reset)

/* 1 for a row, 0 at the end. */
int store_step(struct store *store, sqlite3_stmt *statement);
int store_run(struct store *store, const char *sql);

/* Takes the right to write. store_end commits unless `result` is negative, and gives it back. */
int store_begin(struct store *store);
int store_end(struct store *store, int result);

/* Sets the message, and gives -EBADMSG. */
int store_damaged(const struct store *store, const char *why);

/* Never NULL. */
static inline const char *column_text(sqlite3_stmt *row, int column)
{
	return (const char *)sqlite.column_text(row, column) ?: "";
}
