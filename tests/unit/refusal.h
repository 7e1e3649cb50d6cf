/* cmocka, and a check on a failure's message. */
#pragma once

#include <setjmp.h>
#include <stdarg.h>
#include <stddef.h>
#include <stdint.h>

#include <cmocka.h>

#include "base/error.h"

#define assert_contains(text, part) assert_string_equal(strstr(text, part) ? (part) : (text), part)

#define assert_refused(result, part)                                                               \
	do {                                                                                       \
		assert_true((result) < 0);                                                         \
		assert_contains(error_message(), part);                                            \
	} while (0)

#define UNIT_TEST(name) static void name(void **state __attribute__((unused)))
