/* Opening a user's path without being misled by what a box left in a writable share. */
#pragma once

#include <stint/spec.h>
#include <sys/types.h>

#include "base/path.h"

/* Throughout, a directory of spec->distrust counts as one of spec->rw. */

/* Splits "PATH[:DEST]", and gives DEST or NULL. A path that exists may hold a colon. */
const char *share_split(const char *text, char path[PATH_MAX]);

/* As realpath(3), but -ELOOP for a link beneath a directory of spec->rw. */
int guarded_resolve(const struct stint_spec *spec, const char *path, char real[PATH_MAX]);

/*
 * As open(2) with O_CLOEXEC, O_NOCTTY and mode 0666. Beneath a directory of spec->rw it follows no
 * link, and opens only a regular file or a directory.
 */
int guarded_open(const struct stint_spec *spec, const char *path, int flags);
/* The same for the directory that holds a file. The name points into the path. */
int guarded_open_parent(const struct stint_spec *spec, const char *path, const char **ret_name);

/* `link` is the path of the entry that was looked up there, if that is a link. Negative stops. */
typedef int path_visitor(void *data, const char *directory, const char *link);

/*
 * Resolves a path, which need not exist, and visits the real directory of each step. Links in
 * /proc, such as /dev/stdout's, stay as they are.
 */
int path_walk(const char *path, char real[PATH_MAX], path_visitor *visit, void *data);
