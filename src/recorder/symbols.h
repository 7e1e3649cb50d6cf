/* Names the places in the stacks. Each file is read by a process of its own, which may die of it.
 */
#pragma once

#include "recorder/inquiry.h"
#include "recorder/stacks.h"

struct symbols;

struct function {
	const char *name; /* the file's, in brackets, if it has none */
	bool named;
	uint16_t file;
	struct finding finding;
};

int symbols_read(const struct mapped *mapped, const struct stacks *stacks, struct symbols **ret);
void symbols_free(struct symbols **symbols);

/* For a place in those stacks. The texts last as long as the symbols, and may hold any bytes. */
struct function symbols_find(const struct symbols *symbols, struct place place);

/* Why a file gave no symbols, as in "FILE was changed during the run"; NULL if it gave some. */
const char *symbols_trouble(const struct symbols *symbols, uint16_t file);
