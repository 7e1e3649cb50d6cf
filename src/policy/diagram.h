/*
 * Decisions about a system call, as a graph in which equal parts are one node. Calls with the same
 * fate thus have the same node, however the policy spelled it.
 */
#pragma once

#include "model/filter.h"

/* Larger than any filter that the kernel takes, since not every node ends up in the filter. */
#define DIAGRAM_MAX (2 * BPF_MAXINSNS)

/* A word of struct seccomp_data, under a mask. */
struct word {
	uint32_t offset;
	uint32_t mask;
};

#define WORD_AT(at) ((struct word){.offset = (at), .mask = UINT32_MAX})

/* Either BPF_RET with its action as the operand, or a jump such as BPF_JEQ on a word. */
struct node {
	uint32_t operation;
	uint32_t operand;
	struct word word;
	/* Always below this node's own index. */
	int yes;
	int no;
};

/* Starts as zeros. Once it is full, new nodes are garbage and diagram_emit fails. */
struct diagram {
	struct node nodes[DIAGRAM_MAX];
	int count;
	bool full;
};

/* These give a node's index. */
int diagram_action(struct diagram *diagram, uint32_t action);
int diagram_test(struct diagram *diagram, struct word word, uint32_t operation, uint32_t operand,
		 int yes, int no);

/* Appends the length and the code of a program that decides as the root does. */
int diagram_emit(const struct diagram *diagram, int root, struct buffer *to);
