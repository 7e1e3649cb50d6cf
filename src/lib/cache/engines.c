#include "lib/cache/engines.h"

#include <dlfcn.h>
#include <stdatomic.h>

#include "base/error.h"

struct sqlite_functions sqlite;
struct snappy_functions snappy;

/*
 * A program's own copy comes first, since two copies of SQLite would undo each other's locks. Weak
 * references make the linker export all of it that the cache needs, and bring in no library.
 */
#define SQLITE_WEAK(name) extern typeof(sqlite3_##name) sqlite3_##name __attribute__((weak));
#define SNAPPY_WEAK(name) extern typeof(snappy_##name) snappy_##name __attribute__((weak));
SQLITE_FUNCTIONS(SQLITE_WEAK) /* NOLINT(readability-redundant-declaration) */
SNAPPY_FUNCTIONS(SNAPPY_WEAK) /* NOLINT(readability-redundant-declaration) */

struct import {
	const char *name;
	void *linked; /* NULL unless the program has it */
	void *_Atomic *pointer;
};

#define SQLITE_IMPORT(name) {"sqlite3_" #name, sqlite3_##name, (void *_Atomic *)&sqlite.name},
#define SNAPPY_IMPORT(name) {"snappy_" #name, snappy_##name, (void *_Atomic *)&snappy.name},

static bool is_linked(const struct import *imports, size_t count)
{
	for (size_t i = 0; i < count; i++)
		if (!imports[i].linked)
			return false;
	return true;
}

/* Threads that come together find the same addresses, so there is no lock for a fork to copy. */
static int load(const char *soname, const struct import *imports, size_t count)
{
	void *library = NULL;

	if (!is_linked(imports, count) && !(library = dlopen(soname, RTLD_NOW | RTLD_LOCAL)))
		return error_set(ELIBACC, "the cache needs a library: %s", dlerror());
	for (size_t i = 0; i < count; i++) {
		void *function = library ? dlsym(library, imports[i].name) : imports[i].linked;
		void *unset = NULL;

		if (!function)
			return error_set(ELIBBAD, "the cache needs %s, which %s lacks",
					 imports[i].name, soname);
		atomic_compare_exchange_strong(imports[i].pointer, &unset, function);
	}
	return 0;
}

int engines_load(void)
{
	static const struct import from_sqlite[] = {SQLITE_FUNCTIONS(SQLITE_IMPORT)};
	static const struct import from_snappy[] = {SNAPPY_FUNCTIONS(SNAPPY_IMPORT)};

	return load("libsqlite3.so.0", from_sqlite, LENGTH(from_sqlite))
		       ?: load("libsnappy.so.1", from_snappy, LENGTH(from_snappy));
}
