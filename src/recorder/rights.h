/* The two steps by which the recorder gives up root. */
#pragma once

#include <sys/types.h>

/* Takes a uid that nobody else has, and keeps only this user's rights to open files. */
int rights_lower(uid_t uid, gid_t gid);

/* Gives those up too, and is left with what reading symbols and writing to open files takes. */
int rights_renounce(int proc);
