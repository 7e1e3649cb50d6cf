/* Splitting a command line into words. */
#pragma once

/* Takes quotes and backslashes as a shell does, and expands nothing. Refuses an empty line. */
int words_split(const char *line, char ***ret);
