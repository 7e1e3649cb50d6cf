/* Where each of a box's processes has its code. */
#pragma once

#include "recorder/mapped.h"

/* A position in code that means the same in every process. */
struct place {
	uint32_t offset;
	uint16_t file; /* in struct mapped */
	uint16_t word; /* if it was found at the top of a stack: in which word */
};

struct space;

/* Start with zeros, and mapped_begin. */
struct spaces {
	struct mapped mapped;
	struct space *by_pid[4096];
	size_t bytes;
	bool incomplete; /* a change was missed, or there was no room for it */
};

void spaces_change(struct spaces *spaces, const struct space_change *change);
/* NULL if it is not known. */
const struct space *spaces_find(struct spaces *spaces, uint32_t pid);
/* The space may be NULL. */
struct place space_locate(const struct space *space, uint64_t address);
void spaces_free(struct spaces *spaces);
