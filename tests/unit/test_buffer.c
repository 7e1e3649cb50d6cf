#include "base/buffer.h"
#include "refusal.h"

UNIT_TEST(null_and_empty_stay_apart)
{
	AUTO_BUFFER struct buffer buffer = {0};
	AUTO_FREE const char **empty = NULL;
	struct reader from;

	buffer_put_string(&buffer, NULL);
	buffer_put_string(&buffer, "");
	buffer_put_strv(&buffer, NULL);
	buffer_put_strv(&buffer, (const char *[]){NULL});
	from = reader_of(&buffer);
	assert_null(reader_string(&from));
	assert_string_equal(reader_string(&from), "");
	assert_null(reader_strv(&from));
	empty = reader_strv(&from);
	assert_true(empty && !empty[0]);
	assert_int_equal(reader_finish(&from), 0);
}

UNIT_TEST(text_stays_terminated_as_it_grows)
{
	AUTO_BUFFER struct buffer buffer = {0};

	for (int i = 0; i < 1000; i++) {
		buffer_printf(&buffer, "%03d", i);
		assert_int_equal(strlen((const char *)buffer.data), 3 * (i + 1));
	}
	assert_int_equal(buffer.size, 3000);
}

UNIT_TEST(a_buffer_remembers_its_failure)
{
	AUTO_BUFFER struct buffer buffer = {0};

	assert_null(buffer_reserve(&buffer, SIZE_MAX));
	buffer_put_u64(&buffer, 1);
	assert_int_equal(buffer.size, 0);
	assert_int_equal(buffer_check(&buffer), -ENOMEM);
}

UNIT_TEST(a_length_that_lies_is_refused)
{
	static const uint64_t lengths[] = {2, 5, 1000, UINT64_MAX};

	for (size_t i = 0; i < LENGTH(lengths); i++) {
		AUTO_BUFFER struct buffer buffer = {0};
		struct reader string, strv;

		buffer_put_u64(&buffer, lengths[i]);
		buffer_put(&buffer, "abc", 4);
		string = strv = reader_of(&buffer);
		assert_null(reader_string(&string));
		assert_null(reader_strv(&strv));
		assert_true(string.failed && strv.failed);
	}
}

UNIT_TEST(bytes_left_over_or_lacking_fail_a_reader)
{
	struct reader from = {.at = (const uint8_t *)"12345678901", .left = 12};

	assert_int_not_equal(reader_u64(&from), 0);
	assert_int_equal(reader_finish(&from), -EBADMSG);
	assert_int_equal(reader_u64(&from), 0);
	assert_null(reader_bytes(&from, 1));
}

int main(void)
{
	const struct CMUnitTest tests[] = {
		cmocka_unit_test(null_and_empty_stay_apart),
		cmocka_unit_test(text_stays_terminated_as_it_grows),
		cmocka_unit_test(a_buffer_remembers_its_failure),
		cmocka_unit_test(a_length_that_lies_is_refused),
		cmocka_unit_test(bytes_left_over_or_lacking_fail_a_reader),
	};

	return cmocka_run_group_tests(tests, NULL, NULL);
}
