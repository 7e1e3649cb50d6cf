/* An output file that was made for a run which never began. */
#pragma once

#include <stint.h>

/* Gives `path`, or NULL if something has that name already. Both take NULL. */
const char *new_file_name(const char *path);
/* Removes the file if it is empty. */
void new_file_withdraw(const struct stint_spec *spec, const char *path);
