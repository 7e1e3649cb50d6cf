#include "judge/tokens.h"

#include <inttypes.h>

#include "base/error.h"

#define SHOWN_MAX 32
#define END (-1)
#define BOM "\xef\xbb\xbf"
#define BLOCK (64 * KIB)

struct scanner {
	int fd;
	int error;
	off_t offset; /* of the block */
	size_t at, size;
	unsigned char *block;
};

static int refill(struct scanner *scanner)
{
	ssize_t got;

	scanner->offset += (off_t)scanner->size;
	got = TEMP_FAILURE_RETRY(pread(scanner->fd, scanner->block, BLOCK, scanner->offset));
	scanner->error = got < 0 ? errno : scanner->error;
	scanner->size = (size_t)MAX(got, 0);
	scanner->at =
		scanner->offset == 0 && scanner->size >= 3 && memcmp(scanner->block, BOM, 3) == 0
			? 3
			: 0;
	return scanner->at < scanner->size ? scanner->block[scanner->at] : END;
}

static inline int peek(struct scanner *scanner)
{
	return scanner->at < scanner->size ? scanner->block[scanner->at] : refill(scanner);
}

static off_t position(const struct scanner *scanner)
{
	return scanner->offset + (off_t)scanner->at;
}

static inline bool is_space(int byte)
{
	return byte == ' ' || (byte >= '\t' && byte <= '\r');
}

static inline bool in_token(int byte)
{
	return byte != END && !is_space(byte);
}

/* Gives the byte that follows. */
static inline int skip_space(struct scanner *scanner)
{
	while (is_space(peek(scanner)))
		scanner->at++;
	return peek(scanner);
}

static inline size_t common_length(const unsigned char *one, const unsigned char *other,
				   size_t size)
{
	size_t length = 0;

	while (length + sizeof(uint64_t) <= size &&
	       memcmp(one + length, other + length, sizeof(uint64_t)) == 0)
		length += sizeof(uint64_t);
	while (length < size && one[length] == other[length])
		length++;
	return length;
}

/* Passes over bytes that are the same in both. Gives whether the last was part of a token. */
static inline bool skip_common(struct scanner *one, struct scanner *other)
{
	bool inside = false;

	while (peek(one) != END && peek(one) == peek(other)) {
		const size_t length =
			common_length(one->block + one->at, other->block + other->at,
				      MIN(one->size - one->at, other->size - other->at));

		one->at += length;
		other->at += length;
		inside = !is_space(one->block[one->at - 1]);
	}
	return inside;
}

/* Stops both at their first difference. `ret_inside` says whether that is past a token's start. */
static bool find_difference(struct scanner *one, struct scanner *other, bool *ret_inside)
{
	for (;;) {
		*ret_inside = skip_common(one, other);
		if (*ret_inside && (in_token(peek(one)) || in_token(peek(other))))
			return true;
		*ret_inside = false;
		if (skip_space(one) != skip_space(other))
			return true;
		if (peek(one) == END)
			return false;
	}
}

struct place {
	uint64_t line, tokens;
	off_t token_start; /* of the last of those */
};

/* Counting is left until there is a difference to tell of, since it takes longer than comparing. */
static struct place count_up_to(struct scanner *scanner, off_t end)
{
	struct place place = {.line = 1};
	bool inside = false;

	scanner->offset = 0;
	scanner->size = 0;
	while (refill(scanner) != END && position(scanner) < end) {
		const size_t stop = (size_t)MIN((off_t)scanner->size, end - scanner->offset);

		for (size_t at = scanner->at; at < stop; at++) {
			const bool space = is_space(scanner->block[at]);

			place.line += scanner->block[at] == '\n';
			place.tokens += !space & !inside;
			place.token_start =
				inside ? place.token_start : scanner->offset + (off_t)at;
			inside = !space;
		}
	}
	return place;
}

static void put_token(struct buffer *to, int fd, off_t start)
{
	unsigned char text[SHOWN_MAX + 1];
	ssize_t size = pread(fd, text, sizeof text, start), length = 0;

	if (size <= 0) {
		buffer_puts(to, "the end");
		return;
	}
	buffer_puts(to, "\"");
	for (; length < MIN(size, SHOWN_MAX) && !is_space(text[length]); length++)
		buffer_printf(to, text[length] ? "%c" : "\\x%02x", text[length]);
	buffer_printf(to, "%s\"", length < size && !is_space(text[length]) ? "..." : "");
}

static void put_difference(struct buffer *to, struct scanner *got, const struct scanner *wanted,
			   bool inside)
{
	const off_t at = position(got);
	const struct place place = count_up_to(got, at);
	const off_t shared = inside ? at - place.token_start : 0;

	buffer_printf(to, "line %" PRIu64 ", token %" PRIu64 ": expected ", place.line,
		      place.tokens + !inside);
	put_token(to, wanted->fd, position(wanted) - shared);
	buffer_puts(to, ", got ");
	put_token(to, got->fd, at - shared);
}

int tokens_compare(int output, int answer, struct buffer *difference)
{
	AUTO_FREE unsigned char *blocks = malloc(2 * BLOCK);
	struct scanner got = {.fd = output}, wanted = {.fd = answer};
	bool differs, inside;

	if (!blocks)
		return error_no_memory();
	got.block = blocks;
	wanted.block = blocks + BLOCK;
	differs = find_difference(&got, &wanted, &inside);
	if (differs)
		put_difference(difference, &got, &wanted, inside);
	errno = got.error ?: wanted.error;
	if (errno)
		return error_errno("cannot compare the output with the answer");
	return differs ? buffer_check(difference) : 1;
}

int tokens_check_answer(int answer)
{
	char mark[2] = "";

	if (pread(answer, mark, sizeof mark, 0) < 0)
		return error_errno("cannot read it");
	if (memcmp(mark, "\xff\xfe", 2) == 0 || memcmp(mark, "\xfe\xff", 2) == 0)
		return error_set(EILSEQ, "it is in UTF-16; save it as UTF-8");
	return 0;
}
