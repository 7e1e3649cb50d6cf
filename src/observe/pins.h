/*
 * Where the BPF programs stay between runs: a bpffs in the runtime directory, with the pins
 * BUILD-NAME. A build's table is pinned last and unpinned first, so it stands for the whole set.
 *
 * Each open watch holds a read lock on one byte of a lock file, within its build's range. That
 * byte names it as the owner of slots, and keeps its build's pins in place.
 */
#pragma once

#include <limits.h>

#include "base/common.h"

#define PIN_TABLE "table"
#define PIN_LEDGER "ledger"

const char *pins_path(const char *name, char path[PATH_MAX]);

/* A new descriptor of the lock file. */
int pins_open_lock(void);
/* Gives an owner that is not 0, and lives as long as the open file. */
int pins_hold(int lock, uint64_t *ret_owner);
/* Both overlook what `lock` itself holds. */
bool pins_held_by(int lock, uint64_t owner);
bool pins_held_by_any(int lock);

/* For the loader: mounts the bpffs, and excludes other loaders until `lock` is closed. */
int pins_prepare(int lock);
/* Unpins this build's programs, and those of other builds that nobody holds. */
int pins_clear(int lock);
/* Unpins everything and unmounts. -EBUSY if a watch is open. */
int pins_remove(int lock);
