/* Memory that a caller shares with its workers. */
#pragma once

#include "model/calls.h"

/* Gives a file in memory that holds so many zeros. */
int shared_file(const char *name, size_t size);

/* What others may do with a file. */
enum shared_use {
	SHARED_READ_ONLY,
	SHARED_WRITABLE,
	SHARED_SPARSE, /* writable, and most of it is never touched */
};

/*
 * Makes a file in memory whose size is fixed, maps it at *ret, and gives it. The mapping is
 * writable, and a fork does not get it.
 */
int shared_map(size_t size, enum shared_use use, void *ret);

struct shared_buffer {
	_Atomic uint64_t id; /* never used again; 0 while the place is free */
	unsigned char *base;
	size_t size;
	int fd;
	bool writable;
};

/* The owner's lock guards it, but for the atomic fields. Place 0 stands for the mailbox. */
struct shared_table {
	_Atomic uint64_t epoch; /* counts changes */
	uint32_t last_used;
	struct shared_buffer places[CALL_BUFFERS_MAX + 1];
};

int shared_add(struct shared_table *table, size_t size, bool writable, void **ret);
void shared_remove(struct shared_table *table, const void *base);
void shared_clear(struct shared_table *table);

/* Gives whether the bytes lie in one buffer. */
bool shared_locate(const struct shared_table *table, const void *start, size_t size,
		   struct span *ret);
