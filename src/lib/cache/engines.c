#include "lib/cache/engines.h"

#include <dlfcn.h>
#include <stdatomic.h>

#include "base/error.h"

struct sqlite_functions sqlite;
struct snappy_functions snappy;

struct import {
	const char *name;
	void *_Atomic *pointer;
};

#define SQLITE_IMPORT(name) {"sqlite3_" #name, (void *_Atomic *)&sqlite.name},
#define SNAPPY_IMPORT(name) {"snappy_" #name, (void *_Atomic *)&snappy.name},

/* Threads that come together find the same addresses, so there is no lock for a fork to copy. */
static int load(const char *soname, const struct import *imports, size_t count)
{
	void *library = dlopen(soname, RTLD_NOW | RTLD_LOCAL);

	for (size_t i = 0; library && i < count; i++) {
		/* A program's own copy comes first, as in linking: two copies would undo each
		 * other's locks. */
		void *function =
			dlsym(RTLD_DEFAULT, imports[i].name) ?: dlsym(library, imports[i].name);
		void *unset = NULL;

		if (!function)
			return error_set(ELIBBAD, "the cache needs %s, which %s lacks",
					 imports[i].name, soname);
		atomic_compare_exchange_strong(imports[i].pointer, &unset, function);
	}
	return library ? 0 : error_set(ELIBACC, "the cache needs a library: %s", dlerror());
}

int engines_load(void)
{
	static const struct import from_sqlite[] = {SQLITE_FUNCTIONS(SQLITE_IMPORT)};
	static const struct import from_snappy[] = {SNAPPY_FUNCTIONS(SNAPPY_IMPORT)};

	return load("libsqlite3.so.0", from_sqlite, LENGTH(from_sqlite))
		       ?: load("libsnappy.so.1", from_snappy, LENGTH(from_snappy));
}
