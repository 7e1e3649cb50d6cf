/* What judges one program: its papers, its judges, and the pipes to its interactor. */
#pragma once

#include "judge/judge.h"

struct trial {
	int papers[PAPERS];
	char **secrets;
	struct judge checker, interactor;
	/*
	 * Copies of each side's ends of the pipes. Neither side notices that the other has ended
	 * before the supervisor does, so the order of their endings is never in doubt.
	 */
	int program_ends[2], interactor_ends[2];
};

/* What a trial starts as. It can be closed from then on. */
static inline struct trial trial_none(void)
{
	return (struct trial){.papers = {-1, -1, -1},
			      .checker.role = "checker",
			      .interactor.role = "interactor",
			      .program_ends = {-1, -1},
			      .interactor_ends = {-1, -1}};
}

/* Gives 1 if the answer is no regular file, and has an empty one take its place. */
int answer_divert(int *answer, int *ret_source);
/* Reads once, and gives 0 at the end. */
int answer_store_more(int source, int answer);

/* Before the program's box is planned, and with all of its answer stored: changes its request. */
int trial_open(struct trial *trial, struct request *program);
/* After that: makes the judges' requests. */
int trial_request_judges(struct trial *trial, const struct request *program,
			 const struct view *view);
void trial_close(struct trial *trial);

void trial_hang_up(int ends[2]);

/* Makes what the interactor wrote the output that the checker gets. */
int trial_take_output(struct trial *trial, int scratch);

/* Compares the output with the answer, and changes the verdict if they differ. */
void trial_compare(const struct trial *trial, struct stint_report *report);
