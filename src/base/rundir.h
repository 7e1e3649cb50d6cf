/* The user's runtime directory, which holds leases, the helper's cached results and BPF pins. */
#pragma once

/* A descriptor that stays open for the life of the process. Makes the directory, mode 0700. */
int rundir_fd(void);

/* Absolute and free of links. Valid once rundir_fd has succeeded. */
const char *rundir_path(void);
/* Likewise "NAME=PATH", for the environment of a private program. */
const char *rundir_assignment(void);
