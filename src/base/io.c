#include "base/io.h"

#include <poll.h>
#include <sys/sendfile.h>

#include "base/error.h"

/* A descriptor that was inherited may be in non-blocking mode. */
static bool worth_retrying(int fd, short events)
{
	if (errno != EAGAIN)
		return errno == EINTR;
	poll(&(struct pollfd){.fd = fd, .events = events}, 1, -1);
	return true;
}

static ssize_t read_some(int fd, void *to, size_t size)
{
	ssize_t got;

	do
		got = read(fd, to, size);
	while (got < 0 && worth_retrying(fd, POLLIN));
	return got < 0 ? error_errno("cannot read") : got;
}

static int too_large(size_t limit)
{
	return error_set(EFBIG, "larger than the limit of %zu bytes", limit);
}

int io_read_all(int fd, size_t limit, struct buffer *to)
{
	for (const size_t start = to->size; to->size - start <= limit;) {
		char *room = buffer_reserve(to, 4 * KIB);
		ssize_t got;

		if (!room)
			return error_no_memory();
		got = read_some(fd, room, to->capacity - to->size);
		if (got <= 0) {
			*room = '\0';
			return (int)got;
		}
		to->size += (size_t)got;
	}
	return too_large(limit);
}

int io_read_file(int dir, const char *path, size_t limit, struct buffer *to)
{
	AUTO_CLOSE int fd = openat(dir, path, O_RDONLY | O_CLOEXEC | O_NOCTTY);
	int r;

	if (fd < 0)
		return error_errno("cannot open %s", path);
	r = io_read_all(fd, limit, to);
	return r < 0 ? error_wrap(r, "%s", path) : 0;
}

int io_write_all(int fd, const void *data, size_t size)
{
	const char *at = data;

	while (size > 0) {
		ssize_t wrote = write(fd, at, size);

		if (wrote >= 0) {
			at += wrote;
			size -= (size_t)wrote;
		} else if (!worth_retrying(fd, POLLOUT)) {
			return error_errno("cannot write");
		}
	}
	return 0;
}

const char *io_last_line(int fd, char *text, size_t size)
{
	const off_t start = lseek(fd, 0, SEEK_END) - (off_t)(size - 1);
	ssize_t length = pread(fd, text, size - 1, MAX(start, 0));
	const char *line;

	while (length > 0 && strchr(" \t\r\n", text[length - 1]))
		length--;
	text[MAX(length, 0)] = '\0';
	line = strrchr(text, '\n');
	return line ? line + 1 : text;
}

int io_read_text(int fd, char *text, size_t size)
{
	ssize_t got = TEMP_FAILURE_RETRY(pread(fd, text, size - 1, 0));

	if (got > 0 && text[got - 1] == '\n')
		got--;
	text[MAX(got, 0)] = '\0';
	return got < 0 ? error_errno("cannot read") : 0;
}

int io_read_text_at(int dir, const char *path, char *text, size_t size)
{
	AUTO_CLOSE int fd = openat(dir, path, O_RDONLY | O_CLOEXEC);
	int r;

	text[0] = '\0';
	if (fd < 0)
		return error_errno("cannot open %s", path);
	r = io_read_text(fd, text, size);
	return r < 0 ? error_wrap(r, "%s", path) : 0;
}

int io_write_text_at(int dir, const char *path, const char *text)
{
	AUTO_CLOSE int fd = openat(dir, path, O_WRONLY | O_CLOEXEC);

	if (fd < 0 || TEMP_FAILURE_RETRY(write(fd, text, strlen(text))) < 0)
		return error_errno("cannot write to %s", path);
	return 0;
}

int64_t io_keyed_number(const char *text, const char *key)
{
	for (const char *line = text; *line; line += strspn(line, "\n")) {
		const char *rest = after_prefix(line, key);

		if (rest && (*rest == ' ' || *rest == ':'))
			return strtoll(rest + 1, NULL, 10);
		line = strchrnul(line, '\n');
	}
	return -1;
}

static int compare_ints(const void *a, const void *b)
{
	return *(const int *)a - *(const int *)b;
}

int io_close_others(int *keep, size_t count)
{
	int next = 0, r = 0;

	qsort(keep, count, sizeof *keep, compare_ints);
	for (size_t i = 0; r == 0 && i < count; i++) {
		if (keep[i] > next)
			r = close_range((unsigned)next, (unsigned)keep[i] - 1, 0);
		next = MAX(next, keep[i] + 1);
	}
	if (r < 0 || close_range((unsigned)next, ~0U, 0) < 0)
		return error_errno("cannot close descriptors");
	return 0;
}

/* As sendfile, which refuses some files: most of those in /proc/PID. */
static ssize_t send_by_hand(int to, int from, off_t *at, size_t size)
{
	char chunk[4 * KIB];
	const ssize_t got = TEMP_FAILURE_RETRY(pread(from, chunk, MIN(size, sizeof chunk), *at));

	if (got < 0 || io_write_all(to, chunk, (size_t)got) < 0)
		return -1;
	*at += got;
	return got;
}

int io_copy(int from, int to, off_t size)
{
	ssize_t sent = 1;

	for (off_t at = 0; sent > 0 && at < size;) {
		sent = TEMP_FAILURE_RETRY(sendfile(to, from, &at, (size_t)(size - at)));
		if (sent < 0 && errno == EINVAL)
			sent = send_by_hand(to, from, &at, (size_t)(size - at));
	}
	return sent < 0 ? error_errno("cannot copy") : 0;
}

int io_dup_named(const char *name, int fd, int access)
{
	AUTO_CLOSE int copy = fcntl(fd, F_DUPFD_CLOEXEC, STDERR_FILENO + 1);
	const int mode = copy < 0 ? -1 : fcntl(copy, F_GETFL) & O_ACCMODE;

	if (copy < 0 && errno != EBADF)
		return error_errno("cannot use %s", name);
	if (mode != access && mode != O_RDWR)
		return error_set(EBADF, "%s is not open for %s", name,
				 access == O_RDONLY ? "reading" : "writing");
	return fd_take(&copy);
}
