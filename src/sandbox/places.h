/* Kinds of the host's directories. Paths are absolute, and free of links. */
#pragma once

#include "base/common.h"

/* Where the host keeps its own secrets and sockets. Root's rights there are never lent to a box. */
bool place_is_system(const char *path);

/* Below /usr/src or /usr/local/src. */
bool place_is_a_source_tree(const char *path);

/* 1 if it is not the system's, not a home directory, and not shared between users. `home` may be
 * NULL. */
int place_is_a_project(const char *path, const char *home);
