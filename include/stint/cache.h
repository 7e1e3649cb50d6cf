/* SPDX-License-Identifier: MIT */
/* Measurements that outlive the process, and are shared between processes. See stint_cache(3). */
#ifndef STINT_CACHE_H
#define STINT_CACHE_H

#include <stint/join.h>
#include <stint/report.h>
#include <stint/spec.h>
#include <stint/worker.h>

#ifdef __cplusplus
extern "C" {
#endif

/* The most bytes in each text of a key, and in a value. */
#define STINT_CACHE_TEXT_MAX ((size_t)64 << 10)
#define STINT_CACHE_DATA_MAX ((size_t)256 << 20)

/* A digest in hexadecimal, and its NUL. */
#define STINT_CODE_SIZE 65

typedef struct stint_cache stint_cache;
typedef struct stint_claim stint_claim;

struct stint_cache_options {
	size_t size;
	const char *directory; /* NULL: $XDG_CACHE_HOME/stint, or else ~/.cache/stint */
};

/* What was measured, and how. Only the name is required. The machine is always part of it. */
struct stint_cache_key {
	size_t size;
	const char *key;    /* the caller's: the problem, such as "matmul 512x512 f32" */
	const char *name;   /* the candidate's */
	const char *code;   /* from stint_code_of_*, or any text that changes with the code */
	const char *device; /* what else the result depends on, if it is not the spec's GPU */
	const struct stint_spec *spec; /* its placement, GPU, environment and limits */
	uint64_t timeout_ns;           /* a call's, in place of the spec's time_ns */
	const char *supervisor;        /* that runs the boxes, as in struct stint_options */

	stint_join *join; /* NULL: a second value replaces the first */
	void *join_data;
};

struct stint_cache_entry {
	size_t size;
	enum stint_verdict verdict; /* STINT_OK, or how the candidate failed */
	const void *data;           /* aligned for any type; a failure may have some too */
	size_t data_size;
	const char *message; /* may be NULL */

	/* The cache sets these, and ignores them in an entry that it is given. */
	uint64_t limit;   /* the one that the verdict names, in its unit; else 0 */
	int64_t stored_s; /* when it last changed, as time(2) gives it */
	void *storage;    /* private */
};

/* The options may be NULL. Needs no supervisor. */
STINT_API int stint_cache_open(const struct stint_cache_options *options, stint_cache **ret);

/* Free its claims first. Takes NULL. */
STINT_API void stint_cache_close(stint_cache *cache);

/*
 * Returns 1 with an entry, or 0 if there is none. A candidate that ran into a limit counts only if
 * the key allows it no more than it had then.
 */
STINT_API int stint_cache_get(stint_cache *cache, const struct stint_cache_key *key,
			      struct stint_cache_entry *entry);

/*
 * Stores a result that was got under the key's limits. Two successes are joined by the key's rule,
 * and running out of time never displaces another verdict. Returns 1 if the entry changed, else 0.
 */
STINT_API int stint_cache_put(stint_cache *cache, const struct stint_cache_key *key,
			      const struct stint_cache_entry *entry);

/* Returns 1 if there was an entry, else 0. */
STINT_API int stint_cache_forget(stint_cache *cache, const struct stint_cache_key *key);

/*
 * As stint_cache_get, but with 0 the caller alone gets a claim: it measures, puts, and frees the
 * claim. While another holds it, this waits for that one's result, or gives -EBUSY if told not to
 * wait. Callers that hold several claims must take them in one order, or not wait.
 */
STINT_API int stint_cache_claim(stint_cache *cache, const struct stint_cache_key *key, bool wait,
				struct stint_cache_entry *entry, stint_claim **ret);

/* A claim also ends with its process. Takes NULL. */
STINT_API void stint_claim_free(stint_claim *claim);

/* For an entry that the cache filled. Takes NULL, and one that was never filled. */
STINT_API void stint_cache_entry_release(struct stint_cache_entry *entry);

/* The machine, device and placement that a key stands for, as text for the caller to free. */
STINT_API int stint_cache_fingerprint(const struct stint_cache_key *key, char **ret);

/* The identity of code: a regular file's bytes, or the loaded object that holds a function. */
STINT_API int stint_code_of_file(const char *path, char code[STINT_CODE_SIZE]);
STINT_API int stint_code_of_fd(int fd, char code[STINT_CODE_SIZE]);
STINT_API int stint_code_of_function(stint_function *function, char code[STINT_CODE_SIZE]);

#ifdef __cplusplus
}
#endif

#endif
