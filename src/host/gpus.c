#include "host/gpus.h"

#include <stdio.h>

#include "base/error.h"

/* The driver's minor numbers above these are for its control nodes. */
#define NODES_MAX 248

int gpu_find_node(long number, char path[GPU_NODE_SIZE])
{
	int count = 0;

	for (int node = 0; node < NODES_MAX; node++) {
		snprintf(path, GPU_NODE_SIZE, "/dev/nvidia%d", node);
		if (access(path, F_OK) == 0 && count++ == number)
			return node;
	}
	return error_set(ENODEV,
			 "there is no GPU %ld: /dev has the nodes of %d. The first is GPU 0",
			 number, count);
}
