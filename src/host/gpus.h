/* GPUs go by their place among the nodes that /dev has, since a container may have only some. */
#pragma once

#define GPU_NODE_SIZE 32

/* Gives the minor number of that GPU's node, and its path; or -ENODEV. */
int gpu_find_node(long number, char path[GPU_NODE_SIZE]);
