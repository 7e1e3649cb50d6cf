/* What the files behind stint/cache.h share. */
#pragma once

#include <pthread.h>
#include <stint/cache.h>
#include <sys/queue.h>

#include "lib/cache/fingerprint.h"
#include "lib/cache/store.h"

struct stint_cache {
	LIST_ENTRY(stint_cache) link; /* among all that are open */
	pthread_mutex_t lock;         /* over all the rest */
	struct store store;
	struct fingerprinter fingerprinter;
	int locks; /* holds the claims; -1 until the first */
	LIST_HEAD(, stint_claim) claims;
};

/* A caller's key, checked and completed. No text is NULL. */
struct cache_address {
	const char *key, *name, *code;
	struct buffer fingerprint;
	struct stint_spec spec; /* with the call's timeout as its time, and default limits */
};

void cache_address_free(struct cache_address *address);
#define AUTO_ADDRESS CLEANUP(cache_address_free)

/* cache.c */

/* Takes the lock and connects, or does neither. Free the address after a failure too. */
int cache_enter(stint_cache *cache, const struct stint_cache_key *key, struct cache_address *ret);
/* Drops the lock, and gives the result back. */
int cache_leave(stint_cache *cache, int result);

/* As stint_cache_get, under the lock. */
int cache_find(stint_cache *cache, const struct cache_address *address,
	       struct stint_cache_entry *ret);

/* rows.c. Those that look for an entry give 1 if there is one. */

int cache_row_read(struct store *store, const struct cache_address *address,
		   struct stint_cache_entry *ret);
int cache_row_write(struct store *store, const struct cache_address *address,
		    const struct stint_cache_entry *entry);
int cache_row_delete(struct store *store, const struct cache_address *address);

/* claim.c */

/* Leaves the claims to the parent of a fork, or ends them at a close. */
void cache_disown_claims(stint_cache *cache);
