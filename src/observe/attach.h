/* Reaching the table of the pinned BPF programs, or saying why this host or caller cannot. */
#pragma once

/* Fails where it is plain at little cost that BPF is not to be had. */
int attach_check(void);

/* A descriptor of the table. Has the helper load the programs if need be. Hold the pins first. */
int attach_table(void);
/* A descriptor of another pinned map, after that. */
int attach_map(const char *name);
