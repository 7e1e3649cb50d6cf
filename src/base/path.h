/* Paths as text. Nothing here looks at the file system. */
#pragma once

#include <limits.h>

#include "base/common.h"

/* What follows the directory in the path: "", or "/..."; NULL if it lies elsewhere. */
const char *path_beneath(const char *path, const char *directory);

/* Makes a path absolute, and takes out ".", ".." and extra slashes. `to` may be `base`. */
int path_join(const char *base, const char *path, char to[PATH_MAX]);

/* Copies the next component and moves past it. False at the end. */
bool path_next(const char **path, char name[PATH_MAX]);

/* In any letter case. */
bool path_has_ending(const char *path, const char *ending);

/* The link in /proc that stands for a descriptor. */
struct fd_path {
	char text[32];
};
struct fd_path path_of_fd(int fd);

/*
 * The descriptor that a path such as /dev/stdout or /dev/fd/3 names, `dash` for "-", or else -1.
 * Opening one by name would fail on a socket, and would lose a file's position and O_APPEND.
 */
int path_named_fd(const char *path, int dash);
