/* What the files behind stint_tune share. */
#pragma once

#include "lib/tune/race.h"

struct tuning {
	stint_invoker *invoker;
	struct stint_tune_options options;
	struct stint_candidate *candidates; /* with their defaults filled in */
	const char **names;
	size_t count;
	struct race race;
};

/* recall.c. What the cache holds of a tuning. Each call takes NULL, which holds nothing. */

struct recall;

/* Waits while another caller measures the key. Marks absent those that need not run. */
int recall_open(struct tuning *tuning, struct recall **ret);
/* After a race: calls up those that no longer seem out of it, and gives whether there are any. */
bool recall_review(struct recall *recall);
/* These take the scores in the candidates' order. */
int recall_fill(const struct recall *recall, struct stint_ranking *ranking);
int recall_store(const struct recall *recall, const struct stint_ranking *ranking);
void recall_free(struct recall *recall);

/* identity.c */

/* A digest of all that a candidate's time depends on, but for the machine and the caller's key. */
int identity_of(const struct tuning *tuning, size_t index, char code[STINT_CODE_SIZE]);
