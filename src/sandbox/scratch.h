/* One file system is behind a box's /tmp, /dev/shm and working copy, so one size bounds all. */
#pragma once

#include <sys/stat.h>

#include "model/request.h"

/* Paths from its top, which the box does not see. */
#define SCRATCH_WORK "work"
/* In the box, these paths follow "/dev/". */
extern const char *const scratch_papers[PAPERS];

/* In the new root, as the working directory. */
int scratch_add_places(void);
/* Once that is the root. Gives its top. */
int scratch_mount(uint64_t bytes);

int scratch_put_papers(int scratch, const int papers[PAPERS]);

/* Opens a regular file that a box left below a directory, by no link. Else -ENOENT. */
int scratch_open_file(int directory, const char *path, struct stat *ret_status);
