/* What every box sees: the host's programs and libraries, a harmless /etc, /dev and /proc. */
#pragma once

#include "sandbox/identity.h"

#define SYSTEM_HOSTNAME "stint"

/* Whether the host's file of that absolute path is among them. */
bool system_shows(const char *path, bool net);

/* Each adds to the new root, which is the working directory. None makes anything read-only. */

int system_add_host_files(const struct identity *identity, bool net);
/* A part of the above, which can be done again for another uid. */
int system_write_names(const struct identity *identity);
/* Also the places for the next. */
int system_add_devices(const struct identity *identity);
/* /proc and /dev/pts. */
int system_mount_kernel_files(void);
