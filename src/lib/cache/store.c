#include "lib/cache/store.h"

#include <assert.h>
#include <linux/magic.h>
#include <stdio.h>
#include <sys/vfs.h>

#include "base/clock.h"
#include "base/error.h"
#include "base/io.h"

#define DATABASE "measurements.db"
#define LOCKS "measurements.lock"
/* SQLite opens no path of more than 512 bytes. */
#define DIRECTORY_MAX (512 - (int)sizeof "/" DATABASE "-journal")
#define APPLICATION_ID 1937010292 /* "stnt" */
#define PATIENCE (60 * STINT_SEC)
#define PAUSE_MAX (100 * STINT_MSEC)
#define ZFS_MAGIC 0x2fc12fc1

#define QUOTE(number) #number
#define TEXT_OF(number) QUOTE(number)
#define APPLICATION_ID_TEXT TEXT_OF(APPLICATION_ID)
#define VERSION_TEXT TEXT_OF(STORE_VERSION)

static const char schema[] =
	"CREATE TABLE fingerprints (id INTEGER PRIMARY KEY, text TEXT NOT NULL UNIQUE);"
	"CREATE TABLE entries (key TEXT NOT NULL, name TEXT NOT NULL, code TEXT NOT NULL,"
	" fingerprint INTEGER NOT NULL REFERENCES fingerprints, verdict TEXT NOT NULL,"
	" failed_under INTEGER NOT NULL, message TEXT, stored INTEGER NOT NULL,"
	" size INTEGER NOT NULL, compressed INTEGER NOT NULL, value BLOB NOT NULL,"
	" UNIQUE (key, name, code, fingerprint));"
	"PRAGMA application_id = " APPLICATION_ID_TEXT "; PRAGMA user_version = " VERSION_TEXT;

struct store_path {
	char text[PATH_MAX + sizeof LOCKS];
};

static struct store_path path_in(const struct store *store, const char *name)
{
	struct store_path path;

	snprintf(path.text, sizeof path.text, "%s/%s", store->directory, name);
	return path;
}

/* The path is made absolute, since the database is opened again after a fork. */
int store_locate(struct store *store, const char *directory)
{
	const char *cache = secure_getenv("XDG_CACHE_HOME"), *home = secure_getenv("HOME");
	char here[PATH_MAX];
	const char *base = "", *rest = directory;

	if (directory && !*directory)
		return error_set(EINVAL, "the name of the cache's directory is empty");
	if (directory && *directory != '/' && !(base = getcwd(here, sizeof here)))
		return error_errno("cannot find the working directory");
	if (!directory && cache && *cache == '/')
		base = cache, rest = "stint";
	else if (!directory && home && *home == '/')
		base = home, rest = ".cache/stint";
	else if (!directory)
		return error_set(ENOENT, "the cache has no place: set XDG_CACHE_HOME or HOME to an "
					 "absolute path");
	if (snprintf(store->directory, PATH_MAX, "%s%s%s", base, *base ? "/" : "", rest) >
	    DIRECTORY_MAX)
		return error_set(
			ENAMETOOLONG,
			"the path of the cache's directory is too long: SQLite leaves it %d bytes",
			DIRECTORY_MAX);
	return engines_load();
}

bool store_exists(const struct store *store)
{
	return access(path_in(store, DATABASE).text, F_OK) == 0 || errno != ENOENT;
}

int store_damaged(const struct store *store, const char *why)
{
	return error_set(EBADMSG,
			 "the cache %s is damaged: %s. Empty it with \"stint cache clear "
			 "--directory %s\"",
			 path_in(store, DATABASE).text, why, store->directory);
}

static int errno_of(sqlite3 *db)
{
	switch (sqlite.errcode(db)) {
	case SQLITE_NOMEM:
		return ENOMEM;
	case SQLITE_BUSY:
		return ETIMEDOUT;
	case SQLITE_FULL:
		return ENOSPC;
	case SQLITE_READONLY:
		return EACCES;
	case SQLITE_CANTOPEN:
	case SQLITE_IOERR:
		return sqlite.system_errno(db) ?: EIO;
	default:
		return EIO;
	}
}

static int failure(const struct store *store)
{
	const int code = sqlite.errcode(store->db);

	/* The statements are constants, so a plain error means that the tables are not ours. */
	if (code == SQLITE_CORRUPT || code == SQLITE_NOTADB || code == SQLITE_ERROR)
		return store_damaged(store, sqlite.errmsg(store->db));
	errno = errno_of(store->db);
	return error_errno("cannot use the cache %s: %s", path_in(store, DATABASE).text,
			   sqlite.errmsg(store->db));
}

static int execute(struct store *store, const char *script)
{
	return sqlite.exec(store->db, script, NULL, NULL, NULL) == SQLITE_OK ? 0 : failure(store);
}

int store_prepare(struct store *store, const char *sql, sqlite3_stmt **ret)
{
	size_t i = 0;

	while (store->prepared[i].sql && store->prepared[i].sql != sql) {
		i++;
		assert(i < STORE_STATEMENTS);
	}
	if (!store->prepared[i].sql &&
	    sqlite.prepare_v2(store->db, sql, -1, &store->prepared[i].statement, NULL) != SQLITE_OK)
		return failure(store);
	store->prepared[i].sql = sql;
	*ret = store->prepared[i].statement;
	return 0;
}

void statement_reset(sqlite3_stmt **statement)
{
	if (!*statement)
		return;
	sqlite.reset(*statement);
	sqlite.clear_bindings(*statement);
}

int store_step(struct store *store, sqlite3_stmt *statement)
{
	const int code = sqlite.step(statement);

	return code == SQLITE_ROW || code == SQLITE_DONE ? code == SQLITE_ROW : failure(store);
}

int store_run(struct store *store, const char *sql)
{
	AUTO_RESET sqlite3_stmt *statement = NULL;
	int r = store_prepare(store, sql, &statement);

	return r < 0 ? r : store_step(store, statement);
}

int store_begin(struct store *store)
{
	return store_run(store, "BEGIN IMMEDIATE");
}

int store_end(struct store *store, int result)
{
	int r = result < 0 ? result : store_run(store, "COMMIT");

	if (r >= 0)
		return result;
	sqlite.exec(store->db, "ROLLBACK", NULL, NULL, NULL);
	return r;
}

static int make_directory(const struct store *store)
{
	struct store_path path = path_in(store, "");

	for (char *slash = path.text; (slash = strchr(slash + 1, '/')); *slash = '/') {
		*slash = '\0';
		if (mkdir(path.text, 0700) < 0 && errno != EEXIST)
			return error_errno("cannot make %s for the cache", path.text);
	}
	return 0;
}

int store_open_locks(const struct store *store)
{
	const struct store_path path = path_in(store, LOCKS);
	const int flags = O_RDWR | O_CREAT | O_NOFOLLOW | O_CLOEXEC;
	int r, fd = open(path.text, flags, 0666);

	if (fd < 0 && errno == ENOENT) {
		if ((r = make_directory(store)) < 0)
			return r;
		fd = open(path.text, flags, 0666);
	}
	return fd < 0 ? error_errno("cannot open the cache's %s", path.text) : fd;
}

int store_lock(int fd, int command, short type, off_t byte)
{
	struct flock range = {.l_type = type, .l_start = byte, .l_len = 1};

	return fcntl(fd, command, &range) < 0 ? error_negative(errno) : 0;
}

/* A write-ahead log is indexed in shared memory, which the hosts of a cluster do not share. */
static bool is_local(const struct store *store)
{
	static const uint32_t local[] = {EXT4_SUPER_MAGIC, XFS_SUPER_MAGIC, BTRFS_SUPER_MAGIC,
					 F2FS_SUPER_MAGIC, TMPFS_MAGIC,     OVERLAYFS_SUPER_MAGIC,
					 ZFS_MAGIC};
	struct statfs system = {0};

	statfs(store->directory, &system);
	for (size_t i = 0; i < LENGTH(local); i++)
		if ((uint32_t)system.f_type == local[i])
			return true;
	return false;
}

/* Gives 1 for a database that has nothing in it yet. */
static int check_format(struct store *store)
{
	AUTO_RESET sqlite3_stmt *row = NULL;
	int version,
		r = store_prepare(store,
				  "SELECT application_id, user_version, (SELECT count(*) FROM "
				  "sqlite_master) FROM pragma_application_id, pragma_user_version",
				  &row);

	if (r < 0 || (r = store_step(store, row)) < 0)
		return r;
	version = sqlite.column_int(row, 1);
	if (sqlite.column_int(row, 0) == APPLICATION_ID && version > STORE_VERSION)
		return error_set(EPROTONOSUPPORT,
				 "the cache %s has format %d, and this stint reads up to %d. Use a "
				 "newer stint or another directory, or remove the file",
				 path_in(store, DATABASE).text, version, STORE_VERSION);
	if (sqlite.column_int(row, 0) == APPLICATION_ID && version > 0)
		return 0;
	if (sqlite.column_int(row, 2) == 0)
		return 1;
	return error_set(EEXIST,
			 "%s is another program's database. Give the cache another directory",
			 path_in(store, DATABASE).text);
}

static int set_up(struct store *store)
{
	const bool local = is_local(store);
	const int empty = check_format(store);
	int r = empty;

	if (r >= 0 && !local)
		r = execute(store, "PRAGMA journal_mode = DELETE");
	/* With a log, this risks only the latest entries, and only when the power fails. */
	if (r >= 0 && local)
		r = execute(store,
			    "PRAGMA synchronous = NORMAL; PRAGMA journal_size_limit = 8388608");
	if (r >= 0 && local && empty)
		r = execute(store, "PRAGMA journal_mode = WAL");
	if (r >= 0 && empty && (r = store_begin(store)) >= 0)
		r = store_end(store, execute(store, schema));
	return r;
}

/* Unlike removing the file, this is safe while other processes have it open. */
static int wipe(struct store *store)
{
	int r;

	/* SQLite keeps the journal's mode only if it has tried to read the file. */
	check_format(store);
	sqlite.db_config(store->db, SQLITE_DBCONFIG_RESET_DATABASE, 1, NULL);
	r = execute(store, "VACUUM");
	sqlite.db_config(store->db, SQLITE_DBCONFIG_RESET_DATABASE, 0, NULL);
	return r < 0 ? r : set_up(store);
}

/* SQLite's own handler adds up the pauses that it asked for, which any signal cuts short. */
static int wait_while_busy(void *data, int earlier_tries)
{
	struct store *store = data;
	const uint64_t now = clock_now();
	struct timespec pause;

	if (earlier_tries == 0)
		store->busy_since = now;
	pause = clock_timespec(MIN(STINT_MSEC + (now - store->busy_since) / 4, PAUSE_MAX));
	nanosleep(&pause, NULL);
	return now - store->busy_since < PATIENCE;
}

/* One process at a time: SQLite does not wait for others when it changes the journal's mode. */
static int connect_and(struct store *store, int (*prepare)(struct store *store))
{
	const int flags = SQLITE_OPEN_READWRITE | SQLITE_OPEN_CREATE | SQLITE_OPEN_NOMUTEX;
	AUTO_CLOSE int locks = store_open_locks(store);
	int r;

	if (locks < 0)
		return locks;
	do
		r = store_lock(locks, F_OFD_SETLKW, F_WRLCK, 0);
	while (r == -EINTR);
	if (r < 0)
		return error_errno("cannot lock the cache in %s. It needs a file system with locks",
				   store->directory);
	if (sqlite.open_v2(path_in(store, DATABASE).text, &store->db, flags, NULL) == SQLITE_OK) {
		sqlite.busy_handler(store->db, wait_while_busy, store);
		r = prepare(store);
	} else {
		r = failure(store);
	}
	if (r < 0)
		store_disconnect(store);
	store_lock(locks, F_OFD_SETLK, F_UNLCK, 0);
	return MIN(r, 0);
}

int store_connect(struct store *store)
{
	return store->db ? 0 : connect_and(store, set_up);
}

int store_reset(struct store *store)
{
	store_disconnect(store);
	return connect_and(store, wipe);
}

void store_disconnect(struct store *store)
{
	if (!store->db)
		return;
	for (size_t i = 0; i < STORE_STATEMENTS; i++)
		sqlite.finalize(store->prepared[i].statement);
	memset(store->prepared, 0, sizeof store->prepared);
	sqlite.close(store->db);
	store->db = NULL;
}
