/* stintd's socket, whose permissions say who may be a tenant. */
#pragma once

/* Takes systemd's socket, or else makes one. Sets *ret_made to the path if it has to be removed. */
int listener_open(const char *path, const char *group, const char **ret_made);
