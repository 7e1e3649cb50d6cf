/*
 * One measurement for all who want a key at once. A claim is a lock on the byte of the lock file
 * that the key's digest names, so the kernel ends it when its process dies.
 */
#include <fcntl.h>

#include "base/error.h"
#include "lib/cache/cache.h"
#include "lib/cache/digest.h"
#include "lib/sized.h"

struct stint_claim {
	stint_cache *cache; /* NULL once it has been disowned */
	LIST_ENTRY(stint_claim) link;
	off_t byte;
	pthread_t claimant;
};

static off_t byte_of(const struct cache_address *address)
{
	struct sha256_ctx digest = digest_begin();
	uint64_t bits;

	digest_add_text(&digest, address->key);
	digest_add_text(&digest, address->name);
	digest_add_text(&digest, address->code);
	digest_add_text(&digest, (const char *)address->fingerprint.data);
	sha256_digest(&digest, sizeof bits, (uint8_t *)&bits);
	/* Odd, since the kernel merges locks that touch, and splitting them can fail. */
	return (off_t)(le64toh(bits) >> 2 | 1);
}

static const stint_claim *find_claim(const stint_cache *cache, off_t byte)
{
	const stint_claim *claim;

	LIST_FOREACH (claim, &cache->claims, link)
		if (claim->byte == byte)
			break;
	return claim;
}

static int busy(const struct cache_address *address)
{
	return error_set(EBUSY, "another caller is measuring \"%.200s\"", address->name);
}

/* Under the lock. Gives 1 if an entry has come since the caller looked. */
static int take(stint_cache *cache, const struct cache_address *address, bool wait,
		struct stint_cache_entry *entry, stint_claim **ret)
{
	const off_t byte = byte_of(address);
	const stint_claim *held = find_claim(cache, byte);
	stint_claim *claim;
	int r;

	if (held && wait && pthread_equal(held->claimant, pthread_self()))
		return error_set(EDEADLK, "this thread has claimed \"%.200s\" already",
				 address->name);
	if (cache->locks < 0 && (cache->locks = store_open_locks(&cache->store)) < 0)
		return cache->locks;
	r = held ? -EAGAIN : store_lock(cache->locks, F_OFD_SETLK, F_WRLCK, byte);
	if (r < 0)
		return r == -EAGAIN || r == -EACCES ? busy(address)
						    : error_errno("cannot claim a key");

	r = cache_find(cache, address, entry);
	claim = r == 0 ? malloc(sizeof *claim) : NULL;
	if (!claim) {
		store_lock(cache->locks, F_OFD_SETLK, F_UNLCK, byte);
		return r ?: error_no_memory();
	}
	*claim = (stint_claim){.cache = cache, .byte = byte, .claimant = pthread_self()};
	LIST_INSERT_HEAD(&cache->claims, claim, link);
	*ret = claim;
	return 0;
}

/* With a descriptor of its own, so that it also waits for another thread's claim. */
static int await_release(const stint_cache *cache, const struct cache_address *address)
{
	const off_t byte = byte_of(address);
	AUTO_CLOSE int locks = store_open_locks(&cache->store);

	if (locks < 0)
		return locks;
	if (store_lock(locks, F_OFD_SETLKW, F_WRLCK, byte) < 0)
		return error_errno("cannot wait for the measurement of \"%.200s\"", address->name);
	/* Closing is not enough if another thread has forked meanwhile. */
	store_lock(locks, F_OFD_SETLK, F_UNLCK, byte);
	return 0;
}

int stint_cache_claim(stint_cache *cache, const struct stint_cache_key *key, bool wait,
		      struct stint_cache_entry *entry, stint_claim **ret)
{
	int r = sized_check_output(entry, stint_cache_entry);

	if (r >= 0 && !ret)
		r = error_set(EINVAL, "there is nowhere to put the claim");
	while (r >= 0) {
		AUTO_ADDRESS struct cache_address address = {0};

		if ((r = cache_enter(cache, key, &address)) < 0)
			break;
		r = cache_leave(cache, cache_find(cache, &address, entry)
					       ?: take(cache, &address, wait, entry, ret));
		if (r != -EBUSY || !wait)
			break;
		r = await_release(cache, &address);
	}
	if (r > 0)
		*ret = NULL;
	return r;
}

void stint_claim_free(stint_claim *claim)
{
	stint_cache *cache = claim ? claim->cache : NULL;

	if (cache) {
		pthread_mutex_lock(&cache->lock);
		store_lock(cache->locks, F_OFD_SETLK, F_UNLCK, claim->byte);
		LIST_REMOVE(claim, link);
		pthread_mutex_unlock(&cache->lock);
	}
	free(claim);
}

void cache_disown_claims(stint_cache *cache)
{
	stint_claim *claim;

	LIST_FOREACH (claim, &cache->claims, link)
		claim->cache = NULL;
	LIST_INIT(&cache->claims);
	fd_close(&cache->locks);
}
