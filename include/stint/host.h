/* SPDX-License-Identifier: MIT */
/* The machine, the calling thread's place on it, and placed memory. See stint_host(3). */
#ifndef STINT_HOST_H
#define STINT_HOST_H

#include <stint/core.h>

#ifdef __cplusplus
extern "C" {
#endif

/* CPUs and NUMA nodes go by the kernel's numbers. Each int is a negative errno on failure. */
#define STINT_ANY_NODE (-1)

/* Both count the NUL. */
#define STINT_HOST_NAME_SIZE 65
#define STINT_THREAD_NAME_SIZE 16

STINT_API int stint_host_name(char *name, size_t size);

/* Online CPUs, whoever may use them. */
STINT_API int stint_host_cpus(void);
/* How many threads the caller can keep running, given its affinity and its cgroups' quotas. */
STINT_API int stint_host_schedulable_cpus(void);
STINT_API int stint_host_current_cpu(void);
/* The most that any core has. */
STINT_API int stint_host_threads_per_core(void);
STINT_API int stint_host_nodes(void);

/* The nominal frequency of the fastest kind of core, or -ENODATA. */
STINT_API int stint_host_frequency(uint64_t *ret_hz);

/* In bytes, within the limits of the caller's cgroups. Either pointer may be NULL. */
STINT_API int stint_host_memory(uint64_t *ret_total, uint64_t *ret_available);

/* Whether to write colour to this descriptor. */
STINT_API bool stint_host_colour(int fd);

/* These concern the calling thread. A name that is too long is cut short. */
STINT_API int stint_thread_get_name(char *name, size_t size);
STINT_API int stint_thread_set_name(const char *name);

/* Stores the first CPUs in ascending order, and returns how many there are in all. */
STINT_API int stint_thread_get_cpus(int *cpus, size_t capacity);
STINT_API int stint_thread_set_cpus(const int *cpus, size_t count);

/* The node that holds all the thread's CPUs, or STINT_ANY_NODE. */
STINT_API int stint_thread_get_node(int *ret);
/* Binds the thread's CPUs and its new memory to a node. STINT_ANY_NODE releases both. */
STINT_API int stint_thread_set_node(int node);

/* The alignment is a power of two, or 0 for 64. The node may be STINT_ANY_NODE. */
STINT_API int stint_memory_alloc(size_t size, size_t alignment, int node, void **ret);
/* Takes NULL. */
STINT_API void stint_memory_free(void *memory);

/* The node that holds any address of this process, or -ENOENT if its page is not in memory. */
STINT_API int stint_memory_node(const void *address);

#ifdef __cplusplus
}
#endif

#endif
