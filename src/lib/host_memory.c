/*
 * stint/host.h: placed memory. This asks the kernel directly. Inside a box hwloc sees no node but
 * 0, and the default policy denies move_pages, by which it locates an address.
 */
#include <linux/mempolicy.h>
#include <stint/host.h>
#include <sys/mman.h>
#include <sys/syscall.h>

#include "base/error.h"
#include "host/caller.h"
#include "lib/host.h"

#define DEFAULT_ALIGNMENT 64
/* The kernel reads one bit fewer than it is told. */
#define NODE_BITS (CPU_SETSIZE + 1UL)

/* Lies just before the address that the caller gets. */
struct block {
	void *start;
	size_t mapped; /* 0 for a block from malloc */
};

/*
 * After a NUMA call has failed. A kernel may lack these calls, and container runtimes deny them,
 * but a caller with only one node has no need of them. Gives that node, or -1.
 */
static int only_node(void)
{
	int code = errno, node = -1;
	struct caller caller;

	if ((code == ENOSYS || code == EPERM) && caller_get(&caller) >= 0 &&
	    CPU_COUNT(&caller.nodes) == 1)
		node = cpus_next(&caller.nodes, 0);
	errno = code;
	return node;
}

/* A size of 0 stands for all that the calling thread touches from now on. */
static int bind_memory(void *start, size_t size, int node)
{
	cpu_set_t nodes;
	long r;

	if (node < 0 || node >= CPU_SETSIZE)
		return error_set(EINVAL, "there is no node %d", node);
	CPU_ZERO(&nodes);
	CPU_SET(node, &nodes);
	r = size ? syscall(SYS_mbind, start, size, MPOL_BIND, &nodes, NODE_BITS, 0)
		 : syscall(SYS_set_mempolicy, MPOL_BIND, &nodes, NODE_BITS);
	if (r == 0 || only_node() == node)
		return 0;
	if (errno == EINVAL)
		return error_set(EINVAL, "node %d has no memory that this process may use", node);
	return error_errno("cannot bind memory to node %d", node);
}

int host_bind_new_memory(int node)
{
	if (node != STINT_ANY_NODE)
		return bind_memory(NULL, 0, node);
	if (syscall(SYS_set_mempolicy, MPOL_DEFAULT, NULL, 0UL) == 0 || only_node() >= 0)
		return 0;
	return error_errno("cannot release the thread's memory from its node");
}

/* A policy covers whole pages, so a bound block cannot share the heap's. */
static int block_new(size_t size, int node, struct block *ret)
{
	void *start;
	int r;

	if (node == STINT_ANY_NODE) {
		start = malloc(size);
		if (!start)
			return error_no_memory();
		*ret = (struct block){.start = start};
		return 0;
	}
	start = mmap(NULL, size, PROT_READ | PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
	if (start == MAP_FAILED)
		return error_errno("cannot map %zu bytes", size);
	r = bind_memory(start, size, node);
	if (r < 0)
		munmap(start, size);
	else
		*ret = (struct block){start, size};
	return r;
}

int stint_memory_alloc(size_t size, size_t alignment, int node, void **ret)
{
	struct block block;
	size_t padded;
	char *memory;
	int r;

	if (!powerof2(alignment))
		return error_set(EINVAL, "the alignment %zu is not a power of two", alignment);
	alignment = alignment ? MAX(alignment, _Alignof(max_align_t)) : DEFAULT_ALIGNMENT;
	if (__builtin_add_overflow(size, alignment + sizeof block, &padded) || padded > PTRDIFF_MAX)
		return error_no_memory();
	r = block_new(padded, node, &block);
	if (r < 0)
		return r;
	memory = (char *)block.start + sizeof block;
	memory += -(uintptr_t)memory & (alignment - 1);
	memcpy(memory - sizeof block, &block, sizeof block);
	*ret = memory;
	return 0;
}

void stint_memory_free(void *memory)
{
	struct block block;

	if (!memory)
		return;
	memcpy(&block, (char *)memory - sizeof block, sizeof block);
	if (block.mapped)
		munmap(block.start, block.mapped);
	else
		free(block.start);
}

int stint_memory_node(const void *address)
{
	uintptr_t page = (uintptr_t)address & -(uintptr_t)getpagesize();
	unsigned char resident = 1;
	int node;

	/* For an untouched page the kernel would name the node of its shared page of zeros. */
	if (syscall(SYS_mincore, page, 1UL, &resident) < 0 && errno == ENOMEM)
		return error_set(EFAULT, "nothing is mapped at %p", address);
	if (!(resident & 1))
		return error_set(ENOENT, "the page at %p is on no node yet: write to it first",
				 address);
	if (syscall(SYS_get_mempolicy, &node, NULL, 0UL, page, MPOL_F_NODE | MPOL_F_ADDR) == 0 ||
	    (node = only_node()) >= 0)
		return node;
	return error_errno("cannot learn the node of %p", address);
}
