/* The files that a box has mapped as code, held from then until their symbols are read. */
#pragma once

#include <sys/stat.h>

#include "recorder/rings.h"

#define MAPPED_FILES_MAX 4096

enum {
	MAPPED_NOWHERE,   /* an address outside all known code */
	MAPPED_ANONYMOUS, /* as a just-in-time compiler makes */
	MAPPED_FIRST_FILE,
};

struct mapped_file {
	char *path; /* NULL in a free slot */
	uint64_t device, inode, generation;
	int fd;             /* -1 if it could not be had */
	struct stat status; /* when it was opened */
	bool copied;        /* `fd` is a copy in memory */
	bool sampled;
	size_t users;
};

struct mapped {
	int proc; /* the host's /proc */
	char **overlays;
	int64_t clock_offset; /* from CLOCK_MONOTONIC to the files' clock */
	int64_t began;        /* on the latter */
	uint64_t copied_bytes;
	bool overflowed;
	size_t count;
	struct mapped_file files[MAPPED_FILES_MAX];
};

/* On zeros, in the program's mount namespace. */
void mapped_begin(struct mapped *mapped, int proc);
void mapped_free(struct mapped *mapped);

/* Gives the index of the file in a SPACE_MAPPED, with one more user. */
uint16_t mapped_add(struct mapped *mapped, const struct space_change *change);
/* A file with no user is forgotten, unless it has been sampled. */
void mapped_release(struct mapped *mapped, uint16_t index);

/* Whether `fd` still has the contents that were mapped. */
bool mapped_is_intact(const struct mapped_file *file);
/* The last part of its path. */
const char *mapped_name(const struct mapped_file *file);
