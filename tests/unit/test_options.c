#include <limits.h>

#include "base/strv.h"
#include "cli/arguments.h"
#include "refusal.h"

static struct stint_spec spec;

static int parse_words(const char *const *words)
{
	const struct usage usage = {
		.name = "stint run",
		.operands = "COMMAND",
		.sets = (const struct option_set[]){{spec_options, &spec}, {0}},
	};

	options_free(spec_options, &spec);
	spec = (struct stint_spec){0};
	return arguments_parse(&usage, (int)strv_length(words), (char **)words);
}

#define parse(...) parse_words((const char *[]){"run", __VA_ARGS__, NULL})

UNIT_TEST(every_spelling_of_an_option_sets_its_field)
{
	assert_int_equal(parse("-t", "1s", "-m64M", "--cpu-time=2", "--pids", "8", "--cores", "all",
			       "--net", "--ro", "a", "--ro", "b:/c", "true"),
			 14);
	assert_int_equal(spec.time_ns, STINT_SEC);
	assert_int_equal(spec.memory_bytes, 64 * MIB);
	assert_int_equal(spec.cpu_time_ns, 2 * STINT_SEC);
	assert_int_equal(spec.pids, 8);
	assert_int_equal(spec.cores, STINT_CORES_ALL);
	assert_true(spec.net && !spec.smt);
	assert_int_equal(strv_length(spec.ro), 2);
	assert_string_equal(spec.ro[1], "b:/c");
}

UNIT_TEST(options_end_at_the_command)
{
	assert_int_equal(parse("ls", "-t", "--net"), 1);
	assert_false(spec.net);
	assert_int_equal(parse("--", "--net"), 2);
	assert_false(spec.net);
}

UNIT_TEST(the_last_value_wins)
{
	assert_int_equal(parse("-t1", "-t2"), 3);
	assert_int_equal(spec.time_ns, 2 * STINT_SEC);
}

UNIT_TEST(a_mistyped_option_gets_a_suggestion)
{
	assert_refused(parse("--memroy=1G"), "mean --memory?");
	assert_refused(parse("--timeout", "1"), "mean --time?");
	assert_refused(parse("--cpu_time", "1"), "mean --cpu-time?");
	assert_refused(parse("-env", "A"), "mean --env?");
	assert_refused(parse("-net"), "mean --net?");
	assert_refused(parse("-Z"), "stint run --help");
	assert_refused(parse("--show-cwd"), "unknown option");
}

UNIT_TEST(a_missing_or_extra_value_is_refused)
{
	assert_refused(parse("-t"), "--time needs a value");
	assert_refused(parse("--stdout", "--", "true"), "--stdout needs a value");
	assert_refused(parse("--stdout", "--net", "true"), "--stdout needs a value");
	assert_refused(parse("--net=no"), "--net takes no value");
	assert_refused(parse("--root", ""), "--root: the value is empty");
}

UNIT_TEST(a_size_that_lacks_its_unit_is_refused)
{
	assert_refused(parse("-m", "256"), "mean 256M");
	assert_refused(parse("-m", "262144"), "262144K?");
	assert_refused(parse("--stack", "8192"), "8192K?");
	assert_int_equal(parse("-m", "1048576", "--max-output", "100"), 5);
	assert_int_equal(spec.memory_bytes, MIB);
	assert_int_equal(spec.max_output_bytes, 100);
}

UNIT_TEST(a_bad_value_is_refused_under_its_option)
{
	assert_refused(parse("-m", "256K"), "--memory: 256 KiB is too little");
	assert_refused(parse("-t", "400d"), "--time: ");
	assert_refused(parse("--pids", "4294967297"), "--pids: ");
	assert_refused(parse("--cores", "4294967295"), "--cores: ");
	assert_refused(parse("--cpuset", "3-1"), "--cpuset: ");
	assert_refused(parse("-e", "=1"), "NAME=VALUE");
	assert_refused(parse("--rw", "a:"), "PATH:DEST");
}

UNIT_TEST(lists_and_paths_have_limits)
{
	const char *words[259] = {"run"};
	char path[PATH_MAX + 1] = {0};

	for (size_t i = 1; i <= 256; i++)
		words[i] = "--hide=x";
	assert_int_equal(parse_words(words), 257);
	words[257] = "--hide=x";
	assert_refused(parse_words(words), "limit of 256");
	memset(path, 'x', PATH_MAX);
	assert_refused(parse("--chdir", path), "limit of 4095");
}

UNIT_TEST(no_two_rows_share_a_name_a_letter_or_a_field)
{
	FOR_EACH_OPTION (row, spec_options)
		FOR_EACH_OPTION (other, row + 1) {
			assert_string_not_equal(row->name, other->name);
			assert_int_not_equal(row->offset, other->offset);
			assert_true(!row->letter || row->letter != other->letter);
		}
}

int main(void)
{
	const struct CMUnitTest tests[] = {
		cmocka_unit_test(every_spelling_of_an_option_sets_its_field),
		cmocka_unit_test(options_end_at_the_command),
		cmocka_unit_test(the_last_value_wins),
		cmocka_unit_test(a_mistyped_option_gets_a_suggestion),
		cmocka_unit_test(a_missing_or_extra_value_is_refused),
		cmocka_unit_test(a_size_that_lacks_its_unit_is_refused),
		cmocka_unit_test(a_bad_value_is_refused_under_its_option),
		cmocka_unit_test(lists_and_paths_have_limits),
		cmocka_unit_test(no_two_rows_share_a_name_a_letter_or_a_field),
	};

	return cmocka_run_group_tests(tests, NULL, NULL);
}
