#include "support.h"

#include <sys/mman.h>
#include <sys/stat.h>

int capture_open(void)
{
	int fd = memfd_create("output", MFD_CLOEXEC);

	assert_return_code(fcntl(fd, F_SETFL, O_APPEND), errno);
	return fd;
}

const char *fd_text(int fd)
{
	size_t size = 0, capacity = 0;
	char *text = NULL;
	ssize_t got = 0;

	do {
		size += got;
		if (capacity - size < 2) {
			capacity = capacity * 2 + 256;
			text = realloc(text, capacity);
			if (!text)
				abort();
		}
		got = pread(fd, text + size, capacity - size - 1, size);
	} while (got > 0);
	text[size] = '\0';
	return keep(text);
}

const char *file_text(const char *path)
{
	AUTO_CLOSE int fd = open(path, O_RDONLY | O_CLOEXEC);

	if (fd < 0)
		fail_with("cannot read %s: %s", path, strerror(errno));
	return fd_text(fd);
}

void file_write(const char *path, const char *text)
{
	AUTO_CLOSE int fd = open(path, O_WRONLY | O_CREAT | O_TRUNC | O_CLOEXEC, 0644);

	if (fd < 0 || write(fd, text, strlen(text)) != (ssize_t)strlen(text))
		fail_with("cannot write %s: %s", path, strerror(errno));
}

bool file_exists(const char *path)
{
	struct stat status;

	return lstat(path, &status) == 0;
}

int64_t file_size(const char *path)
{
	struct stat status;

	if (stat(path, &status) < 0)
		fail_with("cannot examine %s: %s", path, strerror(errno));
	return status.st_size;
}

int64_t keyed_number(const char *text, const char *key)
{
	for (const char *line = text; line; line = strchr(line, '\n'), line += !!line) {
		const char *rest = after_prefix(line, key);

		if (rest && (*rest == ' ' || *rest == ':'))
			return strtoll(rest + 1, NULL, 10);
	}
	fail_with("no line starts with \"%s\" in:\n%s", key, text);
}
