#include <stint/core.h>

#include "base/units.h"
#include "refusal.h"

struct accepted {
	const char *text;
	uint64_t value;
};

struct refused {
	const char *text, *message;
};

typedef int parser(const char *text, uint64_t *ret);

static void expect_values(parser *parse, const struct accepted *cases, size_t count)
{
	for (size_t i = 0; i < count; i++) {
		uint64_t value = 0;

		assert_int_equal(parse(cases[i].text, &value), 0);
		assert_int_equal(value, cases[i].value);
	}
}

static void expect_refusals(parser *parse, const struct refused *cases, size_t count)
{
	for (size_t i = 0; i < count; i++) {
		uint64_t value = 7;

		assert_refused(parse(cases[i].text, &value), cases[i].message);
		assert_int_equal(value, 7);
	}
}

UNIT_TEST(durations_are_exact)
{
	static const struct accepted cases[] = {
		{"500us", 500000},
		{"500µs", 500000},
		{"250ms", 250000000},
		{"250 ms", 250000000},
		{"1.5s", 1500000000},
		{"2m", 120 * STINT_SEC},
		{"1h", 3600 * STINT_SEC},
		{"3", 3 * STINT_SEC},
		{"010", 10 * STINT_SEC},
		{".5", 500000000},
		{"0.29", 290000000},
		{"1.000000001", 1000000001},
		{"0.99999999999999999999999999", 999999999},
		{"18446744073709551615ns", UINT64_MAX},
	};

	expect_values(units_parse_duration, cases, LENGTH(cases));
}

UNIT_TEST(a_bad_duration_gets_its_likely_spelling)
{
	static const struct refused cases[] = {
		{"1,5", "mean 1.5?"},
		{"1,500ms", "mean 1500ms?"},
		{"-1", "mean 1?"},
		{"=2s", "mean 2s?"},
		{"2sec", "mean 2s?"},
		{"5 minutes", "mean 5m?"},
		{"250MS", "mean 250ms?"},
		{"1.s", "mean 1s?"},
		{"256M", "such as"},
		{"1m30s", "such as"},
		{"1e3", "such as"},
		{"0x10", "such as"},
		{"inf", "such as"},
		{"", "such as"},
		{"s", "such as"},
		{"0", "is zero"},
		{"0.0000000001", "is zero"},
		{"18446744073709551616ns", "too large"},
		{"18446744074", "too large"},
		{"18446744073.8", "too large"},
	};

	expect_refusals(units_parse_duration, cases, LENGTH(cases));
}

UNIT_TEST(sizes_follow_coreutils_in_any_case)
{
	static const struct accepted cases[] = {
		{"256M", 256 * MIB},     {"256m", 256 * MIB},  {"256MiB", 256 * MIB},
		{"256mib", 256 * MIB},   {"256Mi", 256 * MIB}, {"256MB", 256000000},
		{"256mb", 256000000},    {"1.5G", 1536 * MIB}, {"4k", 4096},
		{"4kB", 4000},           {"100", 100},         {"100B", 100},
		{"15E", 15 * GIB * GIB},
	};

	expect_values(units_parse_size, cases, LENGTH(cases));
}

UNIT_TEST(a_bad_size_gets_its_likely_spelling)
{
	static const struct refused cases[] = {
		{"1,5G", "mean 1.5G?"}, {"256megs", "mean 256M?"}, {"-64M", "mean 64M?"},
		{"1.5", "such as"},     {"1s", "such as"},         {"50%", "such as"},
		{"0M", "is zero"},      {"16E", "too large"},
	};

	expect_refusals(units_parse_size, cases, LENGTH(cases));
}

UNIT_TEST(counts_are_whole_and_bounded)
{
	uint64_t value;

	assert_int_equal(units_parse_count("64", 64, &value), 0);
	assert_int_equal(value, 64);
	assert_refused(units_parse_count("65", 64, &value), "limit of 64");
	assert_refused(units_parse_count("1.5", 64, &value), "whole number");
	assert_refused(units_parse_count("1k", 64, &value), "whole number");
	assert_refused(units_parse_count("0", 64, &value), "is zero");
}

UNIT_TEST(figures_are_shown_in_the_largest_unit_reached)
{
	char text[UNITS_TEXT_MAX];

	assert_string_equal(units_format_duration(0, text), "0 ns");
	assert_string_equal(units_format_duration(250004100, text), "250 ms");
	assert_string_equal(units_format_duration(1500000000, text), "1.5 s");
	assert_string_equal(units_format_duration(999999999, text), "1 s");
	assert_string_equal(units_format_duration(UINT64_MAX, text), "18446744074 s");
	assert_string_equal(units_format_size(64 * MIB, text), "64 MiB");
	assert_string_equal(units_format_size(1000 * MIB, text), "1000 MiB");
	assert_string_equal(units_format_size(1310720, text), "1.25 MiB");
}

int main(void)
{
	const struct CMUnitTest tests[] = {
		cmocka_unit_test(durations_are_exact),
		cmocka_unit_test(a_bad_duration_gets_its_likely_spelling),
		cmocka_unit_test(sizes_follow_coreutils_in_any_case),
		cmocka_unit_test(a_bad_size_gets_its_likely_spelling),
		cmocka_unit_test(counts_are_whole_and_bounded),
		cmocka_unit_test(figures_are_shown_in_the_largest_unit_reached),
	};

	return cmocka_run_group_tests(tests, NULL, NULL);
}
