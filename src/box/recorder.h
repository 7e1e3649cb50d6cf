/* Starting stint-recorder for a box. model/recording.h has the rest. */
#pragma once

#include "cgroup/group.h"

/* In this cgroup and on these CPUs, unless they are NULL. Gives init's end of the channel to it. */
int recorder_start(const struct group *lodging, const cpu_set_t *cpus, pid_t *ret);
