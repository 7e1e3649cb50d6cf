#include "cli/batch/ledger.h"

#include <stdio.h>
#include <sys/file.h>

#include "base/error.h"
#include "base/io.h"
#include "base/path.h"

#define LINE_START "{\"id\": "
#define COPY_CHUNK (256 * KIB)

static int blame(const struct ledger *ledger, int r)
{
	return error_wrap(r, "%s", streq(ledger->path, "-") ? "standard output" : ledger->path);
}

/* Some cluster file systems have no locks. */
static int lock(int fd)
{
	if (flock(fd, LOCK_EX | LOCK_NB) < 0 && errno == EWOULDBLOCK)
		return error_set(EBUSY, "another batch is writing to it. To give each shard a file "
					"of its own, put {shard} in the name");
	return 0;
}

static int take_charge(struct ledger *ledger, enum ledger_mode mode)
{
	struct stat status;
	int r;

	if (fstat(ledger->fd, &status) < 0)
		return error_errno("cannot examine it");
	ledger->owned = S_ISREG(status.st_mode) && path_named_fd(ledger->path, STDOUT_FILENO) < 0;
	if (!ledger->owned && mode == LEDGER_RESUME)
		return error_set(EINVAL,
				 "--resume needs --results with the name of a regular file");
	r = ledger->owned ? lock(ledger->fd) : 0;
	if (r < 0)
		return r;
	if (ledger->owned && mode == LEDGER_FRESH && status.st_size > 0)
		return error_set(EEXIST,
				 "it exists. Add --resume to go on from it, or --overwrite");
	return 0;
}

int ledger_open(struct ledger *ledger, const struct fence *fence, const char *path,
		enum ledger_mode mode)
{
	int r = fence_open(fence, path, (mode == LEDGER_RESUME ? O_RDWR : O_WRONLY) | O_APPEND);

	*ledger = (struct ledger){fence, path, .fd = r < 0 ? -1 : r};
	if (r < 0)
		return error_wrap(r, "--results");
	r = take_charge(ledger, mode);
	return r < 0 ? blame(ledger, r) : 0;
}

int ledger_empty(struct ledger *ledger)
{
	if (ledger->owned && ftruncate(ledger->fd, 0) < 0)
		return blame(ledger, error_errno("cannot empty it"));
	return 0;
}

/* A run of bytes in the old file. */
struct span {
	off_t start, end;
};

static int copy_span(int from, struct span span, int to)
{
	AUTO_FREE char *chunk = malloc(COPY_CHUNK);
	int r = chunk ? 0 : error_no_memory();

	while (r >= 0 && span.start < span.end) {
		ssize_t got = pread(from, chunk, MIN((size_t)(span.end - span.start), COPY_CHUNK),
				    span.start);

		if (got <= 0)
			return got < 0 ? error_errno("cannot read")
				       : error_set(EIO, "it has shrunk");
		r = io_write_all(to, chunk, (size_t)got);
		span.start += got;
	}
	return r;
}

static int fill_draft(const struct ledger *ledger, const struct buffer *dropped, int draft)
{
	const struct span *gaps = (const struct span *)dropped->data;
	const size_t count = dropped->size / sizeof *gaps;
	struct stat status;
	int r = lock(draft);

	if (fstat(ledger->fd, &status) < 0 || fchmod(draft, status.st_mode & ACCESSPERMS) < 0)
		return error_errno("cannot copy its mode");
	for (size_t i = 0; r >= 0 && i <= count; i++)
		r = copy_span(ledger->fd,
			      (struct span){i > 0 ? gaps[i - 1].end : 0,
					    i < count ? gaps[i].start : status.st_size},
			      draft);
	return r >= 0 && fsync(draft) < 0 ? error_errno("cannot write") : r;
}

/* Through a new file, so that no result is lost wherever this is interrupted. */
static int rewrite_without(struct ledger *ledger, const struct buffer *dropped)
{
	const char *path = ledger->fence->own[FENCED_RESULTS];
	char name[PATH_MAX + 16];
	AUTO_CLOSE int draft = -1;
	int r;

	/* The file's own name may be as long as any can be. */
	snprintf(name, sizeof name, "%.*s.stint-XXXXXX", (int)(basename(path) - path), path);
	draft = mkostemp(name, O_APPEND | O_CLOEXEC);
	if (draft < 0)
		return error_errno("cannot make a file beside it");
	r = fill_draft(ledger, dropped, draft);
	if (r >= 0 && rename(name, path) < 0)
		r = error_errno("cannot replace it");
	if (r < 0) {
		unlink(name);
		return r;
	}
	fd_close(&ledger->fd);
	ledger->fd = fd_take(&draft);
	return 0;
}

/* After a power cut, what was not yet on the disk may read as zeros. */
static bool is_torn(const char *line, size_t size)
{
	return line[size - 1] != '\n' &&
	       strncmp(line, LINE_START, MIN(strlen(line), strlen(LINE_START))) == 0;
}

static int visit_line(const char *line, size_t size, ledger_visitor *visit, void *data)
{
	AUTO_JSON json_t *result = NULL;
	int r = jsonline_parse(line, size, &result);

	if (r < 0)
		return is_torn(line, size) ? 0 : r;
	return result ? visit(data, result) : 1;
}

static void close_stream(FILE **stream)
{
	if (*stream)
		fclose(*stream);
}

/* Gives 1 if the last line that is kept lacks its newline. */
static int visit_lines(int fd, ledger_visitor *visit, void *data, struct buffer *dropped)
{
	CLEANUP(close_stream) FILE *stream = fdopen(fcntl(fd, F_DUPFD_CLOEXEC, 0), "r");
	AUTO_FREE char *line = NULL;
	struct span span = {0};
	size_t capacity = 0, number = 1;
	bool unfinished = false;

	for (ssize_t size; stream && (size = getline(&line, &capacity, stream)) > 0; number++) {
		int r = visit_line(line, (size_t)size, visit, data);

		if (r < 0)
			return error_wrap(r, "line %zu", number);
		span = (struct span){span.end, span.end + size};
		if (r == 0)
			buffer_put(dropped, &span, sizeof span);
		unfinished = r > 0 && line[size - 1] != '\n';
	}
	if (!stream || !feof(stream))
		return error_errno("cannot read");
	return buffer_check(dropped) ?: unfinished;
}

int ledger_replay(struct ledger *ledger, ledger_visitor *visit, void *data)
{
	AUTO_BUFFER struct buffer dropped = {0};
	int r = visit_lines(ledger->fd, visit, data, &dropped);

	if (r > 0)
		r = io_write_all(ledger->fd, "\n", 1);
	if (r >= 0 && dropped.size > 0)
		r = rewrite_without(ledger, &dropped);
	return r < 0 ? blame(ledger, r) : 0;
}

int ledger_append(struct ledger *ledger, const struct buffer *line)
{
	int r = io_write_all(ledger->fd, line->data, line->size);

	return r < 0 ? blame(ledger, r) : fence_verify(ledger->fence, FENCED_RESULTS, ledger->fd);
}

int ledger_close(struct ledger *ledger)
{
	/* A network file system may tell of a full disk only now. */
	if (ledger->fd >= 0 && close(fd_take(&ledger->fd)) < 0)
		return blame(ledger, error_errno("cannot write"));
	return 0;
}
