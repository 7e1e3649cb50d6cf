/* What every box sees: the host's programs and libraries, a harmless /etc, /dev and /proc. */
#pragma once

#include "sandbox/identity.h"

#define SYSTEM_HOSTNAME "stint"

/* Whether the host's file of that absolute path is among them. */
bool system_shows(const char *path, bool net);

/* Each adds to the new root, which is the working directory. Neither makes anything read-only. */
int system_add_host_files(const struct identity *identity, bool net);
int system_add_kernel_files(const struct identity *identity);
