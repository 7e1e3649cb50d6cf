#include "judge/tokens.h"

#include <inttypes.h>

#include "base/error.h"

#define SHOWN_MAX 32
#define END (-1)
#define BOM "\xef\xbb\xbf"

struct scanner {
	int fd;
	int error;
	off_t offset; /* of the block */
	size_t at, size;
	uint64_t line;
	unsigned char block[64 * KIB];
};

static int refill(struct scanner *scanner)
{
	ssize_t got;

	scanner->offset += (off_t)scanner->size;
	got = TEMP_FAILURE_RETRY(
		pread(scanner->fd, scanner->block, sizeof scanner->block, scanner->offset));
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

static inline bool is_space(int byte)
{
	return byte == ' ' || (byte >= '\t' && byte <= '\r');
}

static inline bool in_token(int byte)
{
	return byte != END && !is_space(byte);
}

/* Gives where the next token starts, or -1 at the end. */
static inline off_t skip_space(struct scanner *scanner)
{
	int byte;

	for (; is_space(byte = peek(scanner)); scanner->at++)
		scanner->line += byte == '\n';
	return byte == END ? -1 : scanner->offset + (off_t)scanner->at;
}

static inline bool take_equal_tokens(struct scanner *one, struct scanner *other)
{
	int byte;

	for (; in_token(byte = peek(one)) && byte == peek(other); other->at++)
		one->at++;
	return !in_token(byte) && !in_token(peek(other));
}

static void put_token(struct buffer *to, int fd, off_t start)
{
	unsigned char text[SHOWN_MAX + 1];
	ssize_t size = start < 0 ? 0 : pread(fd, text, sizeof text, start), length = 0;

	if (start < 0) {
		buffer_printf(to, "the end");
		return;
	}
	buffer_printf(to, "\"");
	for (; length < MIN(size, SHOWN_MAX) && !is_space(text[length]); length++)
		buffer_printf(to, text[length] ? "%c" : "\\x%02x", text[length]);
	buffer_printf(to, "%s\"", length < size && !is_space(text[length]) ? "..." : "");
}

int tokens_compare(int output, int answer, struct buffer *difference)
{
	struct scanner got = {.fd = output, .line = 1}, wanted = {.fd = answer};
	off_t got_start, wanted_start;
	uint64_t number = 0;

	do {
		number++;
		got_start = skip_space(&got);
		wanted_start = skip_space(&wanted);
	} while (got_start >= 0 && wanted_start >= 0 && take_equal_tokens(&got, &wanted));
	errno = got.error ?: wanted.error;
	if (errno)
		return error_errno("cannot compare the output with the answer");
	if (got_start < 0 && wanted_start < 0)
		return 1;
	buffer_printf(difference, "line %" PRIu64 ", token %" PRIu64 ": expected ", got.line,
		      number);
	put_token(difference, answer, wanted_start);
	buffer_printf(difference, ", got ");
	put_token(difference, output, got_start);
	return buffer_check(difference);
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
