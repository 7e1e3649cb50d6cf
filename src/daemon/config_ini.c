#include "daemon/config_ini.h"

#include <ctype.h>
#include <ini.h>
#include <stdio.h>

#include "base/error.h"

#define BLANKS " \t\r"
#define BYTE_ORDER_MARK "\xef\xbb\xbf"

struct progress {
	const struct ini_handlers *handlers;
	const char *at, *end;
	unsigned line;
	bool pending; /* inih has a line that it has not handed back as a key */
	int result;
};

/* Leaves out a comment and the blanks around the rest: inih takes an indent for a continuation. */
static size_t take_line(struct progress *progress, const char **ret)
{
	const char *start = progress->at;
	const char *newline = memchr(start, '\n', (size_t)(progress->end - start));
	const char *limit = newline ?: progress->end, *stop;

	progress->at = newline ? newline + 1 : progress->end;
	progress->line++;
	while (start < limit && isspace((unsigned char)*start))
		start++;
	for (stop = start; stop < limit; stop++)
		if ((*stop == '#' || *stop == ';') &&
		    (stop == start || isblank((unsigned char)stop[-1])))
			break;
	while (stop > start && isspace((unsigned char)stop[-1]))
		stop--;
	*ret = start;
	return (size_t)(stop - start);
}

/* inih would cut a long name short, and pass over an empty section and what follows the bracket. */
static int take_section(const struct progress *progress, char *line)
{
	char *bracket = strchr(line, ']');

	if (!bracket || bracket[1])
		return error_set(EINVAL, "a section's name stands alone on its line, in [ and ]");
	*bracket = '\0';
	return progress->handlers->section(progress->handlers->data, line + 1);
}

static int copy_line(struct progress *progress, char *to, size_t room)
{
	const char *line;
	const size_t length = take_line(progress, &line);
	const char *carriage_return = memchr(line, '\r', (size_t)(progress->at - line));

	/* The rest of the file would be part of a comment. */
	if (carriage_return && carriage_return + strspn(carriage_return, BLANKS) < progress->at - 1)
		return error_set(EINVAL, "lines end with CR alone. Save the file with LF or CRLF");
	if (length >= room)
		return error_set(
			E2BIG,
			"the line is longer than the limit of %zu bytes. To go on with a list, repeat its key",
			room - 1);
	memcpy(to, line, length);
	to[length] = '\0';
	return 0;
}

static char *next_line(char *to, int room, void *data)
{
	struct progress *progress = data;

	while (progress->result >= 0 && !progress->pending && progress->at < progress->end) {
		progress->result = copy_line(progress, to, (size_t)room);
		if (progress->result >= 0 && *to == '[')
			progress->result = take_section(progress, to);
		else if (progress->result >= 0 && *to) {
			progress->pending = true;
			return to;
		}
	}
	return NULL;
}

static int take_key(void *data, const char *section, const char *key, const char *value)
{
	struct progress *progress = data;
	AUTO_FREE char *copy = strdup(value);

	(void)section;
	progress->pending = false;
	progress->result = copy ? progress->handlers->key(progress->handlers->data, key, copy)
				: error_no_memory();
	return progress->result >= 0;
}

int config_ini_parse(const char *name, const char *text, size_t size,
		     const struct ini_handlers *handlers)
{
	/* Ends with a NUL, whatever the caller's text does. */
	AUTO_FREE char *copy = strndup(text, size);
	struct progress progress = {.handlers = handlers};

	if (!copy)
		return error_no_memory();
	if (strlen(copy) < size)
		return error_set(EINVAL, "%s has a NUL byte. Save it as UTF-8", name);
	progress.at = after_prefix(copy, BYTE_ORDER_MARK) ?: copy;
	progress.end = copy + size;
	if (ini_parse_stream(next_line, &progress, take_key, &progress) < 0)
		return error_no_memory();
	if (progress.pending)
		progress.result = error_set(EINVAL, "expected KEY = VALUE, or [SECTION]");
	return progress.result < 0 ? error_wrap(progress.result, "%s:%u", name, progress.line) : 0;
}
