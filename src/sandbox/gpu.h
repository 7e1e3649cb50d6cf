/* What CUDA needs to see of one NVIDIA GPU. */
#pragma once

#include "sandbox/view.h"

/* GPUs count from 0, in the order of the nodes that /dev has. Gives the node's number. */
int gpu_show(const char *number, struct view *view);
