/* What the tuning cache costs as it grows. */
#include <stint/cache.h>

#include "series.h"

#define CANDIDATES 50

static void check(bool good)
{
	if (!good)
		errx(1, "the cache: %s", stint_last_error());
}

static stint_cache *cache;

static const char *directory_of(uint64_t count)
{
	return text_of("cache-%ju", (uintmax_t)count);
}

static void open_cache(uint64_t count)
{
	const struct stint_cache_options options =
		STINT_INIT(stint_cache_options, .directory = directory_of(count));

	must(stint_cache_open(&options, &cache));
}

enum operation {
	PUT,
	GET,
	CLAIM,
	OPEN
};

static enum operation operation;

static void operate(unsigned number)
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

/* OPEN is a whole visit: it opens the cache, gets an entry, and closes it. */
static double time_operation(uint64_t count)
{
	const uint64_t start = clock_now();

	if (operation == OPEN)
		open_cache(count);
	operate((unsigned)((uint64_t)random() % count));
	if (operation == OPEN)
		stint_cache_close(cache);
	return since(start);
}

static double time_list(uint64_t count)
{
	return run_or_die(WORDS(stint_path, "cache", "list", "--directory", directory_of(count)));
}

static double time_dump(uint64_t count)
{
	const struct command dump = command_of(
		WORDS("sqlite3", text_of("%s/measurements.db", directory_of(count)), ".dump"));

	return command_try(&dump, 0);
}

static double time_clear(uint64_t count)
{
	run_or_die(WORDS("cp", "-rT", directory_of(count), "cache-copy"));
	return run_or_die(WORDS(stint_path, "cache", "clear", "--directory", "cache-copy"));
}

static void measure_entries(const uint64_t sizes[SIZES])
{
	static const char *const names[] = {"put", "get", "claim and free", "open, get, close"};

	operation = PUT;
	for (size_t i = 0; i < SIZES; i++) {
		open_cache(sizes[i]);
		for (unsigned number = 0; number < sizes[i]; number++)
			operate(number);
		stint_cache_close(cache);
	}
	for (; operation <= OPEN; operation++) {
		struct series series = {text_of("stint_cache_%s", names[operation]), "entries",
					C_API, .flat = true};

		for (size_t i = 0; i < SIZES; i++) {
			if (operation != OPEN)
				open_cache(sizes[i]);
			series_add(&series, sizes[i], repeat(time_operation, sizes[i]),
				   (struct figure){0});
			if (operation != OPEN)
				stint_cache_close(cache);
		}
	}
	series_measure((struct series){"stint cache list", "entries", .peer = "sqlite3 .dump"},
		       sizes, time_list, time_dump);
	series_measure((struct series){"stint cache clear", "entries", .via = CLI}, sizes,
		       time_clear, NULL);
	run_or_die(WORDS("sh", "-c", "rm -r cache-*"));
}

static uint64_t *large_value;

static double try_value(uint64_t size)
{
	const struct stint_cache_key key =
		STINT_INIT(stint_cache_key, .key = "large", .name = text_of("%ju", (uintmax_t)size),
			   .code = "1");
	struct stint_cache_entry entry = STINT_INIT(stint_cache_entry, .verdict = STINT_OK,
						    .data = large_value, .data_size = size);
	const uint64_t start = clock_now();

	large_value[0]++;
	if (stint_cache_put(cache, &key, &entry) < 0)
		return NAN;
	check(stint_cache_get(cache, &key, &entry) == 1);
	stint_cache_entry_release(&entry);
	return since(start);
}

static void measure_values(void)
{
	const size_t most = STINT_CACHE_DATA_MAX;
	const struct series series = {"stint_cache_put and get, a value", .via = C_API};

	large_value = shared_zeros(10 * most);
	for (size_t i = 0; i < most / sizeof *large_value; i++)
		large_value[i] = i * i;
	open_cache(0);
	series_measure(series, (uint64_t[]){8, most / 16, most}, try_value, NULL);
	series_refuse(&series, 10 * most, try_value);
	stint_cache_close(cache);
}

SECTION(cache)
{
	measure_values();
	measure_entries((uint64_t[]){100, 10000, 100000});
}

NAMED_SECTION(cache_scale, "a cache of 1,000,000 entries")
{
	measure_entries((uint64_t[]){100, 100000, 1000000});
}
