#include "base/cpus.h"
#include "refusal.h"

static const char *normalised(const char *list)
{
	static char text[CPUS_TEXT_MAX];
	cpu_set_t set;

	assert_int_equal(cpus_parse(list, &set), 0);
	return cpus_format(&set, text);
}

UNIT_TEST(lists_are_sorted_and_merged)
{
	assert_string_equal(normalised("0"), "0");
	assert_string_equal(normalised("8,0-2,3,2"), "0-3,8");
	assert_string_equal(normalised("1, 3"), "1,3");
	assert_string_equal(normalised("0-1023"), "0-1023");
}

UNIT_TEST(what_is_not_a_list_is_refused)
{
	static const char *const bad[] = {"",    ",",     "1,",  "-1",  "1-",
					  "3-1", "1-2-3", "0x1", "1 2", "a"};
	cpu_set_t set;

	for (size_t i = 0; i < LENGTH(bad); i++)
		assert_refused(cpus_parse(bad[i], &set), "0-3,8");
	assert_refused(cpus_parse("1024", &set), "limit of 1023");
	assert_refused(cpus_parse("0-99999999999999999999", &set), "limit of 1023");
}

UNIT_TEST(the_longest_list_fits_and_reads_back)
{
	char text[CPUS_TEXT_MAX];
	cpu_set_t set, back;

	CPU_ZERO(&set);
	for (int cpu = 0; cpu < CPU_SETSIZE; cpu++)
		if (cpu % 3 != 2)
			CPU_SET(cpu, &set);
	assert_int_equal(cpus_parse(cpus_format(&set, text), &back), 0);
	assert_true(CPU_EQUAL(&set, &back));
}

int main(void)
{
	const struct CMUnitTest tests[] = {
		cmocka_unit_test(lists_are_sorted_and_merged),
		cmocka_unit_test(what_is_not_a_list_is_refused),
		cmocka_unit_test(the_longest_list_fits_and_reads_back),
	};

	return cmocka_run_group_tests(tests, NULL, NULL);
}
