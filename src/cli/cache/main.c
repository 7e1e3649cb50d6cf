/* stint cache */
#include <stdio.h>
#include <time.h>

#include "base/clock.h"
#include "base/error.h"
#include "cli/arguments.h"
#include "cli/cache/listing.h"
#include "cli/entry.h"
#include "cli/output.h"

const char private_dir_from_program[] = ".";

static struct choices {
	const char *directory, *key, *name;
	bool failed;
	uint64_t older_than_ns;
	bool json, verbose;
} choices;

#define AT(field) offsetof(struct choices, field)

static const struct option_row which_options[] = {
	{"directory", 0, OPTION_TEXT, AT(directory), "DIR",
	 .help = "the cache's directory (default: $XDG_CACHE_HOME/stint, or ~/.cache/stint)"},
	{"key", 0, OPTION_TEXT, AT(key), "GLOB", .help = "only entries whose key matches"},
	{"name", 0, OPTION_TEXT, AT(name), "GLOB", .help = "only candidates whose name matches"},
	{"failed", 0, OPTION_FLAG, AT(failed), .help = "only failures"},
	{"older-than", 0, OPTION_DURATION, AT(older_than_ns), "DUR",
	 .help = "only entries that have not changed for that long, such as 30d", .max = INT64_MAX},
	{0},
};

static const struct option_row list_options[] = {
	{"verbose", 'v', OPTION_FLAG, AT(verbose), .help = "add messages and fingerprints"},
	{"json", 0, OPTION_FLAG, AT(json), .help = "print a line of JSON for each entry"},
	{0},
};

/* A text that has brackets also matches itself. */
#define CHOSEN                                                                                         \
	" WHERE (?1 IS NULL OR key = ?1 OR key GLOB ?1) AND (?2 IS NULL OR name = ?2 OR name GLOB ?2)" \
	" AND NOT (?3 AND verdict = 'ok') AND (?4 = 0 OR stored <= ?5 - ?4)"

static int prepare_chosen(struct store *store, const char *sql, sqlite3_stmt **ret)
{
	int r = store_connect(store);

	if (r < 0 || (r = store_prepare(store, sql, ret)) < 0)
		return r;
	sqlite3_bind_text(*ret, 1, choices.key, -1, SQLITE_STATIC);
	sqlite3_bind_text(*ret, 2, choices.name, -1, SQLITE_STATIC);
	sqlite3_bind_int(*ret, 3, choices.failed);
	sqlite3_bind_int64(*ret, 4, (int64_t)howmany(choices.older_than_ns, STINT_SEC));
	sqlite3_bind_int64(*ret, 5, time(NULL));
	return 0;
}

static int list(struct store *store)
{
	AUTO_RESET sqlite3_stmt *rows = NULL;
	int r;

	if (!store_exists(store))
		return 0;
	r = prepare_chosen(store, LISTING_SELECT CHOSEN LISTING_ORDER, &rows);
	if (r < 0)
		return r;
	return choices.json ? listing_print_json(store, rows)
			    : listing_print_table(store, rows, choices.verbose);
}

/* Gives how many. */
static int remove_chosen(struct store *store)
{
	AUTO_RESET sqlite3_stmt *removal = NULL;
	int count, r = prepare_chosen(store, "DELETE FROM entries" CHOSEN, &removal);

	if (r < 0 || (r = store_step(store, removal)) < 0)
		return r;
	count = sqlite3_changes(store->db);
	r = store_run(store,
		      "DELETE FROM fingerprints WHERE id NOT IN (SELECT fingerprint FROM entries)");
	if (r >= 0)
		r = store_run(store, "VACUUM");
	/* Both need room. Without them the space is still used again. */
	return r < 0 && r != -ENOSPC ? r : count;
}

static int clear(struct store *store)
{
	const bool all = !choices.key && !choices.name && !choices.failed && !choices.older_than_ns;
	int r = store_exists(store) ? remove_chosen(store) : 0;

	if (r >= 0)
		printf("removed %d %s\n", r, r == 1 ? "entry" : "entries");
	else if (r == -EBADMSG && all && (r = store_reset(store)) >= 0)
		printf("the cache was damaged, and is now empty\n");
	return r;
}

static const struct option_set list_sets[] = {
	{which_options, &choices}, {list_options, &choices}, {0}};
static const struct option_set clear_sets[] = {{which_options, &choices}, {0}};

static const struct usage list_usage = {"stint cache list", .purpose = "List stored measurements.",
					.sets = list_sets};
static const struct usage clear_usage = {
	"stint cache clear", .purpose = "Remove stored measurements: all, unless options choose.",
	.sets = clear_sets};

static const struct usage usage = {
	"stint cache",
	"list|clear [OPTION]...",
	"Work with the measurements that tuners have stored.",
	.notes = "Actions:\n"
		 "  list     list them\n"
		 "  clear    remove them, or repair a damaged cache\n"
		 "\n"
		 "Example:\n"
		 "  stint cache list --key 'matmul*'\n"
		 "  stint cache clear --failed\n"
		 "\n"
		 "See \"stint cache list --help\" and stint-cache(1).",
};

static int run_action(int argc, char **argv)
{
	CLEANUP(store_disconnect) struct store store = {0};
	const bool lists = streq(argv[0], "list");
	int r;

	if (!lists && !streq(argv[0], "clear"))
		return error_set(EINVAL, "unknown action \"%.64s\". Use list or clear", argv[0]);
	r = arguments_parse(lists ? &list_usage : &clear_usage, argc, argv);
	if (r <= 0 || (r = store_locate(&store, choices.directory)) < 0)
		return r;
	return lists ? list(&store) : clear(&store);
}

static int work(int argc, char **argv)
{
	int r = arguments_parse(&usage, argc, argv);

	if (r == argc)
		r = error_set(EINVAL, "no action given. Use list or clear");
	if (r > 0)
		r = run_action(argc - r, argv + r);
	return r < 0 ? output_failure() : EXIT_SUCCESS;
}

int main(int argc, char **argv)
{
	return cli_enter(work, argc, argv);
}
