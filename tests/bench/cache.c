/* What the tuning cache costs as it grows. */
#include <stint/cache.h>
#include <sys/stat.h>

#include "bench.h"

#define FEW 1000
#define MANY 100000
#define CANDIDATES 50
#define BURST 1000

static void check(bool good)
{
	if (!good)
		errx(1, "the cache: %s", stint_last_error());
}

static stint_cache *open_cache(const char *directory)
{
	const struct stint_cache_options options =
		STINT_INIT(stint_cache_options, .directory = directory);
	stint_cache *cache = NULL;

	check(stint_cache_open(&options, &cache) == 0);
	return cache;
}

enum operation {
	PUT,
	GET,
	CLAIM,
	OPEN
};

static void operate(stint_cache *cache, enum operation operation, unsigned number)
{
	char problem[32], name[32], code[STINT_CODE_SIZE];
	const struct stint_cache_key key =
		STINT_INIT(stint_cache_key, .key = problem, .name = name, .code = code);
	const uint64_t value[8] = {clock_now()};
	struct stint_cache_entry entry = STINT_INIT(stint_cache_entry, .verdict = STINT_OK,
						    .data = value, .data_size = sizeof value);
	stint_claim *claim = NULL;

	snprintf(problem, sizeof problem, "matmul %u", number / CANDIDATES);
	snprintf(name, sizeof name, "%s %u", operation == CLAIM ? "new" : "tile",
		 number % CANDIDATES);
	snprintf(code, sizeof code, "%064u", number % CANDIDATES);
	if (operation == PUT)
		check(stint_cache_put(cache, &key, &entry) == 1);
	else if (operation == CLAIM)
		check(stint_cache_claim(cache, &key, true, &entry, &claim) == 0);
	else
		check(stint_cache_get(cache, &key, &entry) == 1);
	stint_claim_free(claim);
	stint_cache_entry_release(&entry);
}

static const char *fill(unsigned count)
{
	const char *directory = text_of("cache-%u", count);
	stint_cache *cache = open_cache(directory);

	for (unsigned i = 0; i < count; i++)
		operate(cache, PUT, i);
	stint_cache_close(cache);
	return directory;
}

/* OPEN is a whole visit: it opens the cache, gets an entry, and closes it. */
static double time_burst(const char *directory, enum operation operation, unsigned count)
{
	const int burst = operation == OPEN ? 1 : BURST;
	uint64_t start = clock_now(), end;
	stint_cache *cache = open_cache(directory);

	if (operation != OPEN)
		start = clock_now();
	for (int i = 0; i < burst; i++)
		operate(cache, operation, (unsigned)random() % count);
	end = clock_now();
	stint_cache_close(cache);
	return (double)((operation == OPEN ? clock_now() : end) - start) / burst;
}

SECTION(cache)
{
	static const char *const names[] = {"put", "get", "claim and free", "open, get, close"};
	const char *small = fill(FEW), *large = fill(MANY);

	for (enum operation operation = PUT; operation <= OPEN; operation++) {
		struct samples ours = {0}, few = {0};

		for (int i = 0; i < 15; i++) {
			samples_add(&ours, time_burst(large, operation, MANY));
			samples_add(&few, time_burst(small, operation, FEW));
		}
		table_add((struct row){text_of("%s, with 100,000 entries", names[operation]), C_API,
				       figure_of(&ours), "1,000 entries", figure_of(&few),
				       .target.slower = 2});
	}
}
