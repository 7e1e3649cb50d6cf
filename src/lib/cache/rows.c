/* An entry as a row of the database. */
#include <time.h>

#include "base/error.h"
#include "lib/cache/cache.h"

/* Smaller values share a page with their key either way. */
#define COMPRESS_FROM KIB

#define AT_ADDRESS                                                                                 \
	" WHERE key = ?1 AND name = ?2 AND code = ?3 AND"                                          \
	" fingerprint = (SELECT id FROM fingerprints WHERE text = ?4)"

enum column {
	VERDICT,
	FAILED_UNDER,
	MESSAGE,
	STORED,
	SIZE,
	COMPRESSED,
	VALUE
};

#define COLUMNS "verdict, failed_under, message, stored, size, compressed, value"
#define PARAMETER(column) (5 + (column))

static int prepare_at(struct store *store, const char *sql, const struct cache_address *address,
		      sqlite3_stmt **ret)
{
	const char *const parts[] = {address->key, address->name, address->code,
				     (const char *)address->fingerprint.data};
	int r = store_prepare(store, sql, ret);

	for (int i = 0; r >= 0 && i < (int)LENGTH(parts); i++)
		sqlite.bind_text(*ret, i + 1, parts[i], -1, SQLITE_STATIC);
	return r;
}

/* STINT_ERROR, which is never stored, for an unknown name. */
static enum stint_verdict verdict_named(const char *name)
{
	for (enum stint_verdict verdict = STINT_OK; stint_verdict_name(verdict); verdict++)
		if (streq(name, stint_verdict_name(verdict)))
			return verdict;
	return STINT_ERROR;
}

static bool unpack_value(sqlite3_stmt *row, char *to, size_t size)
{
	const char *packed = sqlite.column_blob(row, VALUE) ?: "";
	const size_t packed_size = (size_t)sqlite.column_bytes(row, VALUE);
	size_t unpacked_size = size;

	if (sqlite.column_int(row, COMPRESSED))
		return snappy.uncompress(packed, packed_size, to, &unpacked_size) == SNAPPY_OK &&
		       unpacked_size == size;
	memcpy(to, packed, MIN(size, packed_size));
	return packed_size == size;
}

/* The storage is the value, a NUL, and the message. */
static int unpack_row(const struct store *store, sqlite3_stmt *row, struct stint_cache_entry *ret)
{
	const enum stint_verdict verdict = verdict_named(column_text(row, VERDICT));
	const uint64_t size = (uint64_t)sqlite.column_int64(row, SIZE);
	const char *message = (const char *)sqlite.column_text(row, MESSAGE);
	const size_t message_size = message ? strlen(message) + 1 : 0;
	AUTO_FREE char *storage = NULL;

	if (verdict == STINT_ERROR || size > STINT_CACHE_DATA_MAX)
		return store_damaged(store, "an entry has an impossible verdict or size");
	storage = malloc(size + 1 + message_size);
	if (!storage)
		return error_no_memory();
	if (!unpack_value(row, storage, size))
		return store_damaged(store, "an entry's value cannot be unpacked");
	storage[size] = '\0';
	*ret = (struct stint_cache_entry){
		.size = sizeof *ret,
		.verdict = verdict,
		.data = storage,
		.data_size = size,
		.message = message ? memcpy(storage + size + 1, message, message_size) : NULL,
		.limit = (uint64_t)sqlite.column_int64(row, FAILED_UNDER),
		.stored_s = sqlite.column_int64(row, STORED),
	};
	ret->storage = pointer_take(&storage);
	return 1;
}

int cache_row_read(struct store *store, const struct cache_address *address,
		   struct stint_cache_entry *ret)
{
	AUTO_RESET sqlite3_stmt *row = NULL;
	int r = prepare_at(store, "SELECT " COLUMNS " FROM entries" AT_ADDRESS, address, &row);

	if (r < 0 || (r = store_step(store, row)) <= 0)
		return r;
	return unpack_row(store, row, ret);
}

/* Leaves the buffer empty unless compression saves an eighth. */
static int compress_value(const struct stint_cache_entry *entry, struct buffer *to)
{
	size_t size = snappy.max_compressed_length(entry->data_size);

	if (entry->data_size >= COMPRESS_FROM && buffer_reserve(to, size) &&
	    snappy.compress(entry->data, entry->data_size, (char *)to->data, &size) == SNAPPY_OK &&
	    size <= entry->data_size - entry->data_size / 8)
		to->size = size;
	return buffer_check(to);
}

static int add_fingerprint(struct store *store, const struct cache_address *address)
{
	AUTO_RESET sqlite3_stmt *insert = NULL;
	int r = prepare_at(store, "INSERT OR IGNORE INTO fingerprints (text) VALUES (?4)", address,
			   &insert);

	return r < 0 ? r : store_step(store, insert);
}

int cache_row_write(struct store *store, const struct cache_address *address,
		    const struct stint_cache_entry *entry)
{
	AUTO_BUFFER struct buffer packed = {0};
	AUTO_RESET sqlite3_stmt *row = NULL;
	int r = compress_value(entry, &packed);

	if (r < 0 || (r = add_fingerprint(store, address)) < 0 ||
	    (r = prepare_at(store,
			    "REPLACE INTO entries (key, name, code, fingerprint, " COLUMNS ")"
			    " SELECT ?1, ?2, ?3, id, ?5, ?6, ?7, ?8, ?9, ?10, ?11"
			    " FROM fingerprints WHERE text = ?4",
			    address, &row)) < 0)
		return r;
	sqlite.bind_text(row, PARAMETER(VERDICT), stint_verdict_name(entry->verdict), -1,
			 SQLITE_STATIC);
	sqlite.bind_int64(row, PARAMETER(FAILED_UNDER), (int64_t)entry->limit);
	sqlite.bind_text(row, PARAMETER(MESSAGE), entry->message, -1, SQLITE_STATIC);
	sqlite.bind_int64(row, PARAMETER(STORED), time(NULL));
	sqlite.bind_int64(row, PARAMETER(SIZE), (int64_t)entry->data_size);
	sqlite.bind_int(row, PARAMETER(COMPRESSED), packed.size > 0);
	sqlite.bind_blob64(row, PARAMETER(VALUE), packed.size ? packed.data : entry->data ?: "",
			    packed.size ?: entry->data_size, SQLITE_STATIC);
	return store_step(store, row);
}

int cache_row_delete(struct store *store, const struct cache_address *address)
{
	AUTO_RESET sqlite3_stmt *removal = NULL;
	int r = prepare_at(store, "DELETE FROM entries" AT_ADDRESS, address, &removal);

	if (r < 0 || (r = store_step(store, removal)) < 0)
		return r;
	return sqlite.changes(store->db) > 0;
}
