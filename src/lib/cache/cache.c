/* stint/cache.h: the handle, keys, and which of two results stands. */
#include "lib/cache/cache.h"

#include <stint/fork.h>

#include "base/error.h"
#include "lib/join/join.h"
#include "lib/sized.h"
#include "model/defaults.h"
#include "model/spec.h"

/* It tells a join rule that calls the cache from another thread that does. */
#define NEW_LOCK ((pthread_mutex_t)PTHREAD_ERRORCHECK_MUTEX_INITIALIZER_NP)

static LIST_HEAD(, stint_cache) caches;
static pthread_mutex_t caches_lock = PTHREAD_MUTEX_INITIALIZER;
static bool survives_forks;

/*
 * A child that inherits a connection believes that it holds the parent's locks, even through a
 * connection of its own, and would damage the database. So none is open during a fork.
 */
static void before_fork(void *unused)
{
	stint_cache *cache;

	(void)unused;
	pthread_mutex_lock(&caches_lock);
	LIST_FOREACH (cache, &caches, link) {
		pthread_mutex_lock(&cache->lock);
		store_disconnect(&cache->store);
	}
}

static void in_parent(void *unused)
{
	stint_cache *cache;

	(void)unused;
	LIST_FOREACH (cache, &caches, link)
		pthread_mutex_unlock(&cache->lock);
	pthread_mutex_unlock(&caches_lock);
}

static void in_child(void *unused)
{
	stint_cache *cache;

	(void)unused;
	LIST_FOREACH (cache, &caches, link) {
		cache->lock = NEW_LOCK;
		cache_disown_claims(cache);
	}
	pthread_mutex_unlock(&caches_lock);
}

/*
 * At load, since a fork that has begun skips hooks that come later. The priority makes these the
 * innermost, so that other hooks may use a cache.
 */
__attribute__((constructor(101))) static void survive_forks(void)
{
	survives_forks = stint_fork_register(&caches, before_fork, in_parent, in_child) >= 0;
}

int stint_cache_open(const struct stint_cache_options *options, stint_cache **ret)
{
	stint_cache *cache;
	int r = options ? sized_check_input(options, stint_cache_options) : 0;

	if (r < 0)
		return r;
	cache = survives_forks ? malloc(sizeof *cache) : NULL;
	if (!cache)
		return error_no_memory();
	*cache = (stint_cache){.lock = NEW_LOCK, .locks = -1};
	r = store_locate(&cache->store, options ? options->directory : NULL);
	if (r < 0) {
		free(cache);
		return r;
	}
	pthread_mutex_lock(&caches_lock);
	LIST_INSERT_HEAD(&caches, cache, link);
	pthread_mutex_unlock(&caches_lock);

	pthread_mutex_lock(&cache->lock);
	r = cache_leave(cache, store_connect(&cache->store));
	if (r < 0)
		stint_cache_close(cache);
	else
		*ret = cache;
	return r;
}

void stint_cache_close(stint_cache *cache)
{
	if (!cache)
		return;
	pthread_mutex_lock(&cache->lock);
	store_disconnect(&cache->store);
	cache_disown_claims(cache);
	pthread_mutex_unlock(&cache->lock);

	pthread_mutex_lock(&caches_lock);
	LIST_REMOVE(cache, link);
	pthread_mutex_unlock(&caches_lock);
	fingerprinter_free(&cache->fingerprinter);
	free(cache);
}

static int check_length(const char *what, const char *text)
{
	if (text && strnlen(text, STINT_CACHE_TEXT_MAX + 1) > STINT_CACHE_TEXT_MAX)
		return error_set(E2BIG, "the cache takes a %s of at most %zu bytes", what,
				 STINT_CACHE_TEXT_MAX);
	return 0;
}

static int make_address(struct fingerprinter *known, const struct stint_cache_key *key,
			struct cache_address *ret)
{
	const struct provision *provision = &known->provision;
	int r = sized_check_input(key, stint_cache_key);

	if (r < 0 || (r = check_length("key", key->key)) < 0 ||
	    (r = check_length("name", key->name)) < 0 ||
	    (r = check_length("code", key->code)) < 0 ||
	    (r = check_length("device", key->device)) < 0 ||
	    (r = spec_import(key->spec, &ret->spec)) < 0 ||
	    (r = fingerprinter_consult(known, key->supervisor)) < 0)
		return r;
	ret->key = key->key ?: "";
	ret->name = key->name ?: "";
	ret->code = key->code ?: "";
	r = fingerprint_make(known, &ret->spec, key->device, &ret->fingerprint);
	/* Only now: a default varies with where the caller runs, and a success does not. */
	ret->spec = defaults_apply(ret->spec, (struct means){provision->memory_bytes,
							     provision->pids, provision->time_ns});
	ret->spec.time_ns = key->timeout_ns ?: ret->spec.time_ns;
	return r;
}

void cache_address_free(struct cache_address *address)
{
	buffer_free(&address->fingerprint);
}

int stint_cache_fingerprint(const struct stint_cache_key *key, char **ret)
{
	CLEANUP(fingerprinter_free) struct fingerprinter known = {0};
	AUTO_ADDRESS struct cache_address address = {0};
	int r = make_address(&known, key, &address);

	if (r < 0)
		return r;
	*ret = pointer_take(&address.fingerprint.data);
	return 0;
}

int cache_enter(stint_cache *cache, const struct stint_cache_key *key, struct cache_address *ret)
{
	int r;

	if (!cache)
		return error_set(EINVAL, "the cache is NULL");
	if (pthread_mutex_lock(&cache->lock) != 0)
		return error_set(EDEADLK, "a join rule may not use the cache");
	r = make_address(&cache->fingerprinter, key, ret);
	if (r >= 0 && !*ret->name)
		r = error_set(EINVAL, "the cache's key needs the candidate's name");
	if (r >= 0)
		r = store_connect(&cache->store);
	return r < 0 ? cache_leave(cache, r) : 0;
}

int cache_leave(stint_cache *cache, int result)
{
	pthread_mutex_unlock(&cache->lock);
	return result;
}

void stint_cache_entry_release(struct stint_cache_entry *entry)
{
	if (!entry || entry->size < sizeof *entry)
		return;
	free(entry->storage);
	*entry = (struct stint_cache_entry){.size = entry->size};
}

static bool is_timeout(enum stint_verdict verdict)
{
	return verdict == STINT_TIME || verdict == STINT_CPU_TIME;
}

static uint64_t limit_behind(enum stint_verdict verdict, const struct stint_spec *spec)
{
	switch (verdict) {
	case STINT_TIME:
		return spec_wall_limit(spec);
	case STINT_CPU_TIME:
		return spec->cpu_time_ns;
	case STINT_MEMORY:
		return spec->memory_bytes;
	case STINT_OUTPUT:
		return spec->max_output_bytes;
	case STINT_PIDS:
		return spec->pids;
	case STINT_DISK:
		return spec->disk_bytes;
	default:
		return 0;
	}
}

/* Whether a failure would recur under this spec's limit. */
static bool holds_under(const struct stint_cache_entry *entry, const struct stint_spec *spec)
{
	const uint64_t allowed = limit_behind(entry->verdict, spec);

	return allowed > 0 ? allowed <= entry->limit : !is_timeout(entry->verdict);
}

int cache_find(stint_cache *cache, const struct cache_address *address,
	       struct stint_cache_entry *ret)
{
	struct stint_cache_entry found;
	int r = cache_row_read(&cache->store, address, &found);

	if (r <= 0)
		return r;
	if (!holds_under(&found, &address->spec)) {
		stint_cache_entry_release(&found);
		return 0;
	}
	found.size = ret->size;
	*ret = found;
	return 1;
}

int stint_cache_get(stint_cache *cache, const struct stint_cache_key *key,
		    struct stint_cache_entry *entry)
{
	AUTO_ADDRESS struct cache_address address = {0};
	int r = sized_check_output(entry, stint_cache_entry);

	if (r < 0 || (r = cache_enter(cache, key, &address)) < 0)
		return r;
	return cache_leave(cache, cache_find(cache, &address, entry));
}

static int check_result(const struct stint_cache_entry *entry)
{
	const char *verdict = stint_verdict_name(entry->verdict);

	if (!verdict || entry->verdict == STINT_ERROR || entry->verdict == STINT_CANCELLED ||
	    entry->verdict == STINT_SKIPPED)
		return error_set(EINVAL,
				 "the verdict \"%s\" says nothing about a candidate, and is not "
				 "stored. For a success, set the entry's verdict to STINT_OK",
				 verdict ?: "unknown");
	if (entry->data_size > STINT_CACHE_DATA_MAX)
		return error_set(EFBIG, "the cache takes a value of at most %zu MiB",
				 STINT_CACHE_DATA_MAX >> 20);
	if (entry->data_size > 0 && !entry->data)
		return error_set(EINVAL, "the entry has %zu bytes of data at NULL",
				 entry->data_size);
	if (is_timeout(entry->verdict) && entry->limit == 0)
		return error_set(
			EINVAL,
			"the verdict is \"%s\", and the key has no such limit: give it the "
			"timeout or the spec that the candidate ran under",
			verdict);
	return check_length("message", entry->message);
}

static int write_result(struct store *store, const struct cache_address *address,
			const struct stint_cache_entry *entry)
{
	int r = check_result(entry);

	return r < 0 || (r = cache_row_write(store, address, entry)) < 0 ? r : 1;
}

/* For a pair that is not two successes. */
static bool displaces(const struct stint_cache_entry *offered, const struct stint_cache_entry *kept,
		      const struct stint_spec *spec)
{
	if (is_timeout(offered->verdict))
		return !holds_under(kept, spec);
	return offered->verdict != kept->verdict || offered->limit != kept->limit ||
	       offered->data_size != kept->data_size ||
	       !streq(offered->message ?: "", kept->message ?: "") ||
	       (kept->data_size > 0 && memcmp(offered->data, kept->data, kept->data_size) != 0);
}

static int merge(struct store *store, const struct cache_address *address,
		 const struct stint_cache_key *key, struct stint_cache_entry offered)
{
	CLEANUP(stint_cache_entry_release)
	struct stint_cache_entry kept = STINT_INIT(stint_cache_entry);
	struct stint_value joined;
	int r = cache_row_read(store, address, &kept);

	if (r <= 0)
		return r < 0 ? r : write_result(store, address, &offered);
	if (kept.verdict != STINT_OK || offered.verdict != STINT_OK)
		return displaces(&offered, &kept, &address->spec)
			       ? write_result(store, address, &offered)
			       : 0;
	r = join_values(key->join, key->join_data,
			&(struct stint_value){kept.storage, kept.data_size}, offered.data,
			offered.data_size, &joined);
	if (r <= 0)
		return r;
	offered.data = joined.data;
	offered.data_size = joined.size;
	r = write_result(store, address, &offered);
	free(joined.data);
	return r;
}

int stint_cache_put(stint_cache *cache, const struct stint_cache_key *key,
		    const struct stint_cache_entry *entry)
{
	AUTO_ADDRESS struct cache_address address = {0};
	struct stint_cache_entry offered;
	int r = sized_check_input(entry, stint_cache_entry);

	if (r < 0 || (r = cache_enter(cache, key, &address)) < 0)
		return r;
	offered = *entry;
	offered.limit = limit_behind(offered.verdict, &address.spec);
	if ((r = check_result(&offered)) >= 0 && (r = store_begin(&cache->store)) >= 0)
		r = store_end(&cache->store, merge(&cache->store, &address, key, offered));
	return cache_leave(cache, r);
}

int stint_cache_forget(stint_cache *cache, const struct stint_cache_key *key)
{
	AUTO_ADDRESS struct cache_address address = {0};
	int r = cache_enter(cache, key, &address);

	return r < 0 ? r : cache_leave(cache, cache_row_delete(&cache->store, &address));
}
