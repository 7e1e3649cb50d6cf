/* What the tests of the cache share. The cache lies in the test's own directory. */
#pragma once

#include <stint/cache.h>
#include <sys/mman.h>
#include <sys/wait.h>

#include "support/support.h"

#define DATABASE "cache/measurements.db"
#define CACHE_COMMAND(action) "$STINT cache " action " --directory cache"
#define KEY(...) (&(struct stint_cache_key){.size = sizeof(struct stint_cache_key), __VA_ARGS__})
#define ENTRY(...)                                                                                 \
	(&(struct stint_cache_entry){.size = sizeof(struct stint_cache_entry), __VA_ARGS__})

static inline int cache_try_open(stint_cache **ret)
{
	const struct stint_cache_options options =
		STINT_INIT(stint_cache_options, .directory = "cache");

	return stint_cache_open(&options, ret);
}

static inline void cache_close(void *cache)
{
	stint_cache_close(cache);
}

static inline stint_cache *cache_open(void)
{
	stint_cache *cache = NULL;

	expect_success(cache_try_open(&cache));
	defer(cache_close, cache);
	return cache;
}

static inline void entry_release(void *entry)
{
	stint_cache_entry_release(entry);
}

static inline struct stint_cache_entry *entry_new(void)
{
	struct stint_cache_entry *entry = keep(calloc(1, sizeof *entry));

	entry->size = sizeof *entry;
	defer(entry_release, entry);
	return entry;
}

/* NULL if there is none. */
static inline const struct stint_cache_entry *entry_at(stint_cache *cache,
						       const struct stint_cache_key *key)
{
	struct stint_cache_entry *entry = entry_new();
	const int r = stint_cache_get(cache, key, entry);

	expect_success(MIN(r, 0));
	return r ? entry : NULL;
}

/* The text of a success, the name of a failure, or "nothing". */
static inline const char *held_at(stint_cache *cache, const struct stint_cache_key *key)
{
	const struct stint_cache_entry *entry = entry_at(cache, key);

	if (!entry || entry->verdict != STINT_OK)
		return entry ? stint_verdict_name(entry->verdict) : "nothing";
	return format("%.*s", (int)entry->data_size, (const char *)entry->data);
}

static inline int put_text(stint_cache *cache, const struct stint_cache_key *key, const char *text)
{
	return stint_cache_put(cache, key,
			       ENTRY(.verdict = STINT_OK, .data = text, .data_size = strlen(text)));
}

#define expect_result(call, wanted) expect_between(call, wanted, wanted)
#define expect_refusal(call, code, part)                                                           \
	(expect_result(call, -(code)), expect_contains(stint_last_error(), part))
