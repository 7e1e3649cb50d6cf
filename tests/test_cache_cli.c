/* stint cache, and the stored format. */
#include "cache_support.h"

static stint_cache *fill(void)
{
	stint_cache *cache = cache_open();

	put_text(cache, KEY(.key = "conv[3]", .name = "direct", .code = "0123456789"), "12345");
	put_text(cache, KEY(.key = "matmul", .name = "tiled"), "fast");
	stint_cache_put(cache, KEY(.key = "matmul", .name = "naive", .timeout_ns = MS(250)),
			ENTRY(.verdict = STINT_TIME, .message = "cut off"));
	return cache;
}

static const char *names(const char *options)
{
	return shell_ok(CACHE_COMMAND("list --json") " %s | cut -d'\"' -f8 | xargs", options);
}

static void run_sql(const char *sql)
{
	file_write("script.sql", sql);
	shell_ok("mkdir -p cache; sqlite3 -bail " DATABASE " <script.sql");
}

TEST(list_shows_a_table_and_json)
{
	const char *verbose;
	json_t *line;

	fill();
	expect_equal(shell_ok(CACHE_COMMAND("list") " | cut -c19- | tr -s ' '"),
		     "RESULT SIZE SETUP CODE NAME KEY\n"
		     "ok 5 B 1 01234567 direct conv[3]\n"
		     "time > 250 ms 0 B 1 - naive matmul\n"
		     "ok 4 B 1 - tiled matmul\n");
	verbose = shell_ok(CACHE_COMMAND("list -v"));
	expect_contains(verbose, "matmul\n    cut off\n");
	expect_contains(verbose, "\nsetup 1\n    cpu: ");
	shell_ok(CACHE_COMMAND("list --json --failed") " >line");
	line = json_file("line");
	expect_equal(json_string_value(json_object_get(line, "verdict")), "time");
	expect_result(json_integer_value(json_object_get(line, "limit")), MS(250));
}

TEST(options_choose_what_is_listed_and_cleared)
{
	fill();
	run_sql("UPDATE entries SET stored = stored - 40 * 86400 WHERE name = 'tiled'");
	expect_equal(names(""), "direct naive tiled\n");
	expect_equal(names("--key 'mat*'"), "naive tiled\n");
	expect_equal(names("--key 'conv[3]'"), "direct\n");
	expect_equal(names("--key matmul --name '*d'"), "tiled\n");
	expect_equal(names("--older-than 30d"), "tiled\n");
	expect_status(shell(CACHE_COMMAND("clear --key ''")), 125);
	expect_equal(shell_ok(CACHE_COMMAND("clear --failed")), "removed 1 entry\n");
	expect_equal(names(""), "direct tiled\n");
	expect_equal(shell_ok(CACHE_COMMAND("clear")), "removed 2 entries\n");
}

TEST(a_misused_clear_removes_nothing)
{
	fill();
	FOR_EACH_STRING (misuse, WORDS("matmul", "--kye matmul", "--older-than 0",
				       "--older-than soon", "--key"))
		expect_status(shell(CACHE_COMMAND("clear") " %s", *misuse), 125);
	expect_contains(shell("$STINT cache")->err, "list or clear");
	expect_contains(shell("$STINT cache claer")->err, "list or clear");
	expect_contains(shell_ok("$STINT cache clear --help"), "--older-than");
	expect_equal(names(""), "direct naive tiled\n");
}

TEST(a_callers_text_stays_text)
{
	stint_cache *cache = cache_open();

	stint_cache_put(cache,
			KEY(.key = "'; DROP TABLE entries; --\n", .name = "\033[2J\xff",
			    .device = "\033]0;"),
			ENTRY(.verdict = STINT_FAILED, .message = "\033[H"));
	expect_lacks(shell_ok(CACHE_COMMAND("list -v")), "\033");
	shell_ok(CACHE_COMMAND("list --json") " >line");
	expect_equal(json_string_value(json_object_get(json_file("line"), "key")),
		     "'; DROP TABLE entries; --\n");
}

TEST(the_default_place_follows_the_environment)
{
	stint_cache *cache = NULL;
	const char *here = keep(getcwd(NULL, 0));

	expect_equal(
		shell_ok("export HOME=$PWD XDG_CACHE_HOME=; $STINT cache list; $STINT cache clear"),
		"removed 0 entries\n");
	expect_true(!file_exists(".cache"));
	expect_contains(shell("env -u HOME -u XDG_CACHE_HOME $STINT cache list")->err,
			"XDG_CACHE_HOME");

	setenv("XDG_CACHE_HOME", format("%s/.cache", here), 1);
	expect_success(stint_cache_open(NULL, &cache));
	defer(cache_close, cache);
	put_text(cache, KEY(.name = "at-home"), "");
	expect_contains(shell_ok("$STINT cache list"), "at-home");
	expect_contains(shell_ok("HOME=$PWD XDG_CACHE_HOME=relative $STINT cache list"), "at-home");
	expect_equal(shell_ok("stat -c %%a .cache/stint"), "700\n");
}

TEST(a_database_of_format_1_still_opens)
{
	const struct stint_cache_key *slow =
		KEY(.key = "matmul 512", .name = "naive", .code = "c0de", .timeout_ns = MS(250));
	const struct stint_cache_entry *large;
	char *fingerprint = NULL;
	stint_cache *cache;

	skip_unless(getenv("STINT_TEST_SOURCE"), "needs the source tree");
	run_sql(file_text(format("%s/tests/data/cache-1.sql", getenv("STINT_TEST_SOURCE"))));
	expect_success(stint_cache_fingerprint(KEY(), &fingerprint));
	file_write("fingerprint", keep(fingerprint));
	run_sql("UPDATE fingerprints SET text = CAST(readfile('fingerprint') AS TEXT) WHERE id = 1");

	cache = cache_open();
	expect_equal(held_at(cache, KEY(.key = "matmul 512", .name = "tiled", .code = "c0de")),
		     "fast");
	expect_equal(held_at(cache, KEY(.key = "matmul 512", .name = "elsewhere", .code = "c0de")),
		     "nothing");
	expect_equal(held_at(cache, slow), "time");
	expect_equal(entry_at(cache, slow)->message, "cut off");
	large = entry_at(cache, KEY(.name = "large"));
	expect_result(large->data_size, KIB);
	expect_result(strspn(large->data, "z"), KIB);
	expect_result(put_text(cache, slow, "slow"), 1);
	expect_equal(names(""), "large elsewhere naive tiled\n");
}

static void expect_left_alone(int code, const char *cause)
{
	const char *before = shell_ok("sha256sum " DATABASE);
	stint_cache *cache = NULL;

	expect_refusal(cache_try_open(&cache), code, cause);
	expect_contains(shell(CACHE_COMMAND("list"))->err, cause);
	expect_status(shell(CACHE_COMMAND("clear")), 125);
	expect_equal(shell_ok("sha256sum " DATABASE), before);
}

TEST(a_newer_format_is_refused_and_left_alone)
{
	run_sql("CREATE TABLE future (x); PRAGMA application_id = 1937010292; PRAGMA user_version = 2");
	expect_left_alone(EPROTONOSUPPORT, "has format 2, and this stint reads up to 1");
}

TEST(another_programs_database_is_refused_and_left_alone)
{
	run_sql("CREATE TABLE entries (x); INSERT INTO entries VALUES ('precious')");
	expect_left_alone(EEXIST, "another program's");
}

TEST(damage_is_named_and_clear_repairs_it)
{
	static const char *const damages[] = {
		"seq 5000 >" DATABASE,
		"truncate -s 5000 " DATABASE,
		"yes | dd of=" DATABASE " bs=4096 seek=1 count=4 conv=notrunc iflag=fullblock",
		"sqlite3 " DATABASE " 'DROP TABLE entries'",
		"sqlite3 " DATABASE " 'UPDATE entries SET compressed = 1'",
		"sqlite3 " DATABASE " 'UPDATE entries SET size = 1 << 40'",
		"sqlite3 " DATABASE " 'UPDATE entries SET size = 1'",
		"sqlite3 " DATABASE " 'UPDATE entries SET verdict = 0'",
		NULL,
	};

	FOR_EACH_STRING (damage, damages) {
		stint_cache *cache = NULL;
		int r;

		expect_success(cache_try_open(&cache));
		expect_result(put_text(cache, KEY(.name = "a"), "value"), 1);
		stint_cache_close(pointer_take(&cache));
		shell_ok("%s", *damage);
		r = cache_try_open(&cache) ?: stint_cache_get(cache, KEY(.name = "a"), entry_new());
		stint_cache_close(cache);
		expect_refusal(r, EBADMSG, "stint cache clear");
		shell_ok(CACHE_COMMAND("clear"));
	}
	expect_equal(held_at(cache_open(), KEY(.name = "a")), "nothing");
}

TEST(a_place_that_cannot_hold_the_cache_is_named)
{
	stint_cache *cache = NULL;

	file_write("cache", "a file");
	expect_refusal(cache_try_open(&cache), ENOTDIR, "/cache/");
	expect_equal(file_text("cache"), "a file");
}

int main(void)
{
	return tests_main();
}
