#include "base/error.h"
#include "base/units.h"
#include "fuzz.h"

typedef int parser(const char *text, uint64_t *ret);
typedef const char *formatter(uint64_t value, char *text);

static void check(parser *parse, formatter *format, const char *text)
{
	char shown[UNITS_TEXT_MAX];
	uint64_t value, back;
	const char *meant;

	if (parse(text, &value) == 0) {
		assert(value > 0);
		if (value < UINT64_MAX / 2) {
			assert(parse(format(value, shown), &back) == 0);
			assert(MAX(value, back) - MIN(value, back) <= value / 1000);
		}
		return;
	}
	meant = strstr(error_message(), "Did you mean ");
	if (meant && !strstr(text, "Did you mean ")) {
		AUTO_FREE char *spelling = strdup(meant + strlen("Did you mean "));

		*strrchr(spelling, '?') = '\0';
		assert(parse(spelling, &value) == 0);
	}
}

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
	AUTO_FREE char *text = fuzz_text(data, size);
	uint64_t count;

	check(units_parse_duration, units_format_duration, text);
	check(units_parse_size, units_format_size, text);
	if (units_parse_count(text, 1000, &count) == 0)
		assert(count > 0 && count <= 1000 && count == strtoull(text, NULL, 10));
	return 0;
}
