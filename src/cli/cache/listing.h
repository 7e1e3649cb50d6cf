/* Entries of the cache, as `stint cache list` shows them. */
#pragma once

#include "lib/cache/store.h"

/* The rows that these functions print. A condition goes between the two. */
#define LISTING_SELECT                                                                             \
	"SELECT key, name, code, fingerprint, text, verdict, failed_under, message, stored, size"  \
	" FROM entries JOIN fingerprints ON id = fingerprint"
#define LISTING_ORDER " ORDER BY key, name, code, fingerprint"

int listing_print_json(struct store *store, sqlite3_stmt *rows);
int listing_print_table(struct store *store, sqlite3_stmt *rows, bool verbose);
