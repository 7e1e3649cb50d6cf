#include "base/path.h"

#include <stdio.h>

#include "base/error.h"

const char *path_beneath(const char *path, const char *directory)
{
	const char *rest;

	if (streq(directory, "/"))
		return streq(path, "/") ? "" : path;
	rest = after_prefix(path, directory);
	return rest && (*rest == '\0' || *rest == '/') ? rest : NULL;
}

bool path_next(const char **path, char name[PATH_MAX])
{
	const char *start = *path + strspn(*path, "/");
	size_t length = strcspn(start, "/");

	*(char *)mempcpy(name, start, MIN(length, PATH_MAX - 1)) = '\0';
	*path = start + length;
	return length > 0;
}

int path_join(const char *base, const char *path, char to[PATH_MAX])
{
	size_t length = *path == '/' || streq(base, "/") ? 0 : strnlen(base, PATH_MAX - 1);
	char name[PATH_MAX];

	memmove(to, base, length);
	while (path_next(&path, name)) {
		if (streq(name, "..")) {
			while (length > 0 && to[--length] != '/')
				;
		} else if (!streq(name, ".")) {
			if (length + strlen(name) + 2 > PATH_MAX) {
				errno = ENAMETOOLONG;
				return error_errno("cannot use a path");
			}
			to[length++] = '/';
			length = (size_t)(stpcpy(to + length, name) - to);
		}
	}
	if (length == 0)
		to[length++] = '/';
	to[length] = '\0';
	return 0;
}

struct fd_path path_of_fd(int fd)
{
	struct fd_path path;

	snprintf(path.text, sizeof path.text, "/proc/self/fd/%d", fd);
	return path;
}

int path_named_fd(const char *path, int dash)
{
	static const char *const streams[] = {"/dev/stdin", "/dev/stdout", "/dev/stderr"};
	const char *number = after_prefix(path, "/dev/fd/") ?: after_prefix(path, "/proc/self/fd/");
	const size_t digits = number ? strspn(number, "0123456789") : 0;

	for (size_t i = 0; i < LENGTH(streams); i++)
		if (streq(path, streams[i]))
			return (int)i;
	if (digits > 0 && digits < 10 && !number[digits])
		return (int)strtol(number, NULL, 10);
	return streq(path, "-") ? dash : -1;
}

bool path_has_ending(const char *path, const char *ending)
{
	const char *dot = strrchr(path, '.');

	return dot && strcasecmp(dot, ending) == 0;
}
