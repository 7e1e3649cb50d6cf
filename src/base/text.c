#include "base/text.h"

#include <ctype.h>

#define GUESS_LENGTH_MAX 48

/* The length of the UTF-8 character at the start, or 0 if it is not a valid one. */
static size_t decode(const uint8_t *at, uint32_t *ret)
{
	static const uint32_t least[] = {0, 0, 0x80, 0x800, 0x10000};
	size_t length = (size_t)__builtin_clz(~((uint32_t)at[0] << 24));
	uint32_t code = at[0] & (0x7f >> length);

	if (length == 1 || length > 4)
		return 0;
	for (size_t i = 1; i < length; i++) {
		if ((at[i] & 0xc0) != 0x80)
			return 0;
		code = code << 6 | (at[i] & 0x3f);
	}
	if (code < least[length] || code > 0x10ffff || (code >= 0xd800 && code <= 0xdfff))
		return 0;
	*ret = code;
	return MAX(length, 1);
}

/* Control characters, and those that break a line or reorder it. */
static bool steers_display(uint32_t code)
{
	return code < 0x20 || (code >= 0x7f && code <= 0x9f) ||
	       (code >= 0x2028 && code <= 0x202e) || (code >= 0x2066 && code <= 0x2069);
}

/* How many bytes at the start can be shown as they are. JSON also reserves two characters. */
static size_t plain_length(const char *text, bool json)
{
	const char *at = text;
	uint32_t code;
	size_t length;

	while ((length = decode((const uint8_t *)at, &code)) > 0 && !steers_display(code) &&
	       !(json && (code == '"' || code == '\\')))
		at += length;
	return (size_t)(at - text);
}

/* Gives how many bytes the escape stands for. */
static size_t put_json_escape(struct buffer *to, const char *at)
{
	uint32_t code = 0xfffd;
	const size_t length = decode((const uint8_t *)at, &code);

	if (code == '\n' || code == '\t')
		buffer_puts(to, code == '\n' ? "\\n" : "\\t");
	else if (code == '"' || code == '\\')
		buffer_printf(to, "\\%c", *at);
	else
		buffer_printf(to, "\\u%04x", code);
	return MAX(length, 1);
}

void text_put_json(struct buffer *to, const char *text)
{
	buffer_puts(to, text ? "\"" : "null");
	if (!text)
		return;
	while (*text) {
		const size_t length = plain_length(text, true);

		buffer_append(to, text, length);
		text += length ?: put_json_escape(to, text);
	}
	buffer_puts(to, "\"");
}

void text_put_escaped(struct buffer *to, const char *text)
{
	do {
		const size_t length = plain_length(text, false);

		buffer_append(to, text, length);
		text += length;
		if (*text)
			buffer_printf(to, "\\x%02x", (uint8_t)*text++);
	} while (*text);
}

/* Insertions, deletions, replacements and swaps of neighbours, whatever the letter case. */
static size_t edit_distance(const char *a, size_t a_length, const char *b, size_t b_length)
{
	uint8_t cost[GUESS_LENGTH_MAX + 1][GUESS_LENGTH_MAX + 1] = {{0}};

	for (size_t i = 0; i <= a_length; i++)
		for (size_t j = 0; j <= b_length; j++) {
			int best = (int)MAX(i, j);

			if (i > 0 && j > 0) {
				best = cost[i - 1][j - 1] + (tolower((unsigned char)a[i - 1]) !=
							     tolower((unsigned char)b[j - 1]));
				best = MIN(best, MIN(cost[i - 1][j], cost[i][j - 1]) + 1);
			}
			if (i > 1 && j > 1 && a[i - 1] == b[j - 2] && a[i - 2] == b[j - 1])
				best = MIN(best, cost[i - 2][j - 2] + 1);
			cost[i][j] = (uint8_t)best;
		}
	return cost[a_length][b_length];
}

void text_guess_offer(struct text_guess *guess, const char *name)
{
	size_t typed_length = strlen(guess->typed), name_length = strlen(name), distance;
	bool nested;

	if (MAX(typed_length, name_length) > GUESS_LENGTH_MAX)
		return;
	distance = edit_distance(guess->typed, typed_length, name, name_length);
	nested = MIN(typed_length, name_length) >= 3 &&
		 (strstr(name, guess->typed) || strstr(guess->typed, name));
	if (!nested && distance > MAX(typed_length / 3, 1))
		return;
	if (!guess->best || distance < guess->distance) {
		guess->best = name;
		guess->distance = distance;
	}
}
