#include "base/units.h"

#include <ctype.h>
#include <inttypes.h>
#include <stdio.h>
#include <stint/core.h>

#include "base/error.h"

#define DIGITS "0123456789"
/* Keeps the digits of a fraction, times any unit, within 128 bits. */
#define FRACTION_SCALE_MAX UINT64_C(1000000000000000000)

struct unit {
	const char *name;
	uint64_t scale;
};

struct quantity {
	const char *noun;
	const char *examples;
	/* These give 0 for a name that is no unit, and NULL for one that suggests none. */
	uint64_t (*scale_of)(const char *unit);
	const char *(*unit_meant)(const char *unit);
};

static const struct unit durations[] = {
	{"ns", 1},
	{"us", STINT_USEC},
	{"µs", STINT_USEC},
	{"ms", STINT_MSEC},
	{"s", STINT_SEC},
	{"", STINT_SEC},
	{"m", 60 * STINT_SEC},
	{"min", 60 * STINT_SEC},
	{"h", 3600 * STINT_SEC},
	{"d", 86400 * STINT_SEC},
};

static uint64_t duration_scale(const char *unit)
{
	for (size_t i = 0; i < LENGTH(durations); i++)
		if (streq(unit, durations[i].name))
			return durations[i].scale;
	return 0;
}

static uint64_t size_scale(const char *unit)
{
	static const char prefixes[] = "KMGTPE";
	const char *prefix = strchr(prefixes, toupper((unsigned char)*unit));
	uint64_t base, scale = 1;

	if (!*unit || strcasecmp(unit, "B") == 0)
		return 1;
	if (!prefix)
		return 0;
	if (!unit[1] || strcasecmp(unit + 1, "iB") == 0 || strcasecmp(unit + 1, "i") == 0)
		base = 1024;
	else if (strcasecmp(unit + 1, "B") == 0)
		base = 1000;
	else
		return 0;
	for (const char *at = prefixes; at <= prefix; at++)
		scale *= base;
	return scale;
}

static uint64_t count_scale(const char *unit)
{
	return *unit ? 0 : 1;
}

/* The list holds pairs: how a word starts, and the unit that it stands for. */
static const char *match_start(const char *word, const char *const *pairs)
{
	for (; *pairs; pairs += 2)
		if (strncasecmp(word, pairs[0], strlen(pairs[0])) == 0)
			return pairs[1];
	return NULL;
}

static const char *duration_meant(const char *unit)
{
	static const char *const pairs[] = {"n",  "ns",  "u",  "us", "μ",  "us",  "mic",
					    "us", "mil", "ms", "ms", "ms", "min", "m",
					    "s",  "s",   "h",  "h",  "d",  "d",   NULL};

	return match_start(unit, pairs);
}

static const char *size_meant(const char *unit)
{
	static const char *const pairs[] = {"b", "B", "k", "K", "m", "M", "g", "G", "t", "T", NULL};

	return match_start(unit, pairs);
}

static const char *count_meant(const char *unit)
{
	(void)unit;
	return NULL;
}

static const struct quantity duration = {"duration", "500us, 250ms, 1.5s, 2m or 1h", duration_scale,
					 duration_meant};
static const struct quantity size = {"size", "512K, 256M or 1.5G", size_scale, size_meant};
static const struct quantity count = {"whole number", "1 or 64", count_scale, count_meant};

static const char *skip_number(const char *text)
{
	const char *at = text + strspn(text, DIGITS);

	if (*at == '.' && isdigit((unsigned char)at[1]))
		at += 1 + strspn(at + 1, DIGITS);
	return at;
}

/* Exact, and rounded down. Sets no message. */
static int evaluate(const struct quantity *quantity, const char *text, uint64_t *ret)
{
	const char *end = skip_number(text), *at = text;
	uint64_t scale = quantity->scale_of(end + (end[0] == ' ' && end[1]));
	uint64_t value = 0, numerator = 0, denominator = 1;

	if (end == text || scale == 0)
		return -EINVAL;
	for (; at < end && *at != '.'; at++)
		if (__builtin_mul_overflow(value, 10, &value) ||
		    __builtin_add_overflow(value, *at - '0', &value))
			return -ERANGE;
	if (at < end && scale == 1)
		return -EINVAL;
	while (++at < end && denominator < FRACTION_SCALE_MAX) {
		numerator = 10 * numerator + (uint64_t)(*at - '0');
		denominator *= 10;
	}
	if (__builtin_mul_overflow(value, scale, &value) ||
	    __builtin_add_overflow(value, (__uint128_t)numerator * scale / denominator, &value))
		return -ERANGE;
	*ret = value;
	return 0;
}

/* Mends a sign, a decimal comma, separators of thousands, spaces, and a unit that is spelt out. */
static bool respell(const struct quantity *quantity, const char *text, char meant[UNITS_TEXT_MAX])
{
	const char *unit;
	size_t length = 0;
	uint64_t value;

	for (text += strspn(text, " =+-"); *text && strchr(DIGITS ".,_ ", *text); text++) {
		if (length == UNITS_TEXT_MAX / 2)
			return false;
		if (*text == ',' && strspn(text + 1, DIGITS) != 3)
			meant[length++] = '.';
		else if (strchr(DIGITS ".", *text))
			meant[length++] = *text;
	}
	if (length > 0 && meant[length - 1] == '.')
		length--;
	unit = quantity->scale_of(text) ? text : quantity->unit_meant(text);
	if (!unit || strpbrk(text, DIGITS))
		return false;
	snprintf(meant + length, UNITS_TEXT_MAX - length, "%s", unit);
	return evaluate(quantity, meant, &value) == 0 && value > 0;
}

static int parse(const struct quantity *quantity, const char *text, uint64_t *ret)
{
	char meant[UNITS_TEXT_MAX];
	uint64_t value;
	int r = evaluate(quantity, text, &value);

	if (r == -ERANGE)
		return error_set(ERANGE, "\"%.64s\" is too large", text);
	if (r < 0 && respell(quantity, text, meant))
		return error_set(EINVAL, "\"%.64s\" is not a %s%s. Did you mean %s?", text,
				 quantity->noun, *text == '-' ? " above zero" : "", meant);
	if (r < 0)
		return error_set(EINVAL, "\"%.64s\" is not a %s such as %s", text, quantity->noun,
				 quantity->examples);
	if (value == 0)
		return error_set(ERANGE,
				 "\"%.64s\" is zero. Give a %s such as %s, or leave the option out",
				 text, quantity->noun, quantity->examples);
	*ret = value;
	return 0;
}

int units_parse_duration(const char *text, uint64_t *ret_ns)
{
	return parse(&duration, text, ret_ns);
}

int units_parse_size(const char *text, uint64_t *ret_bytes)
{
	return parse(&size, text, ret_bytes);
}

int units_parse_count(const char *text, uint64_t max, uint64_t *ret)
{
	uint64_t value;
	int r = parse(&count, text, &value);

	if (r < 0)
		return r;
	if (value > max)
		return error_set(ERANGE, "%" PRIu64 " is more than the limit of %" PRIu64, value,
				 max);
	*ret = value;
	return 0;
}

/* Four significant digits without trailing zeros, in the largest unit that is reached. */
static const char *format(uint64_t value, const struct unit *units, size_t unit_count, char *text)
{
	const struct unit *unit = units;
	double scaled;

	while (unit + 1 < units + unit_count &&
	       value >= unit[1].scale - unit[1].scale / UINT64_C(20000))
		unit++;
	scaled = (double)value / (double)unit->scale;
	snprintf(text, UNITS_TEXT_MAX, scaled < 1000 ? "%.4g %s" : "%.0f %s", scaled, unit->name);
	return text;
}

const char *units_format_duration(uint64_t ns, char text[UNITS_TEXT_MAX])
{
	static const struct unit units[] = {
		{"ns", 1}, {"us", STINT_USEC}, {"ms", STINT_MSEC}, {"s", STINT_SEC}};

	return format(ns, units, LENGTH(units), text);
}

const char *units_format_size(uint64_t bytes, char text[UNITS_TEXT_MAX])
{
	static const struct unit units[] = {{"B", 1},     {"KiB", KIB},       {"MiB", MIB},
					    {"GiB", GIB}, {"TiB", GIB * KIB}, {"PiB", GIB * MIB}};

	return format(bytes, units, LENGTH(units), text);
}
